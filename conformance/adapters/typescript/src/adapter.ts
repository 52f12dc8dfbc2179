import type { MakeSteps, Steps } from "./role.js";
import { serve } from "./stdio.js"; // Before the netcode, which may log as it loads.
import { onVirtualClock } from "./virtual_clock.js"; // Before the netcode too. // role: stack replica world
import { codecSteps } from "./codec.js"; // role: codec
import { roomSteps } from "./room.js"; // role: room
import { frameBufferSteps } from "./frame_buffer.js"; // role: frame_buffer
import { lockstepClientSteps } from "./lockstep_client.js"; // role: lockstep_client
import { authoritySteps } from "./authority.js"; // role: authority
import { predictorSteps } from "./predictor.js"; // role: predictor
import { stackHello, stackSteps } from "./stack.js"; // role: stack
import { replicaHello, replicaSteps } from "./replica.js"; // role: replica
// only for world: import { worldHello, worldSteps } from "./world.js";

/** How to make each role from its configuration. */
const roles: Record<string, MakeSteps> = {
  codec: codecSteps, // role: codec
  room: roomSteps, // role: room
  frame_buffer: frameBufferSteps, // role: frame_buffer
  lockstep_client: lockstepClientSteps, // role: lockstep_client
  authority: authoritySteps, // role: authority
  predictor: predictorSteps, // role: predictor
  stack: onVirtualClock(stackSteps), // role: stack
  replica: onVirtualClock(replicaSteps), // role: replica
  // only for world: replica: onVirtualClock(worldSteps),
};

const features: string[] = [
  "repair_budget", "kick", "end", "arbiter", // role: room
  "arbiter", // role: lockstep_client
];

/** By the `node` of their requests, which only `many_nodes` brings. */
const running = new Map<number | undefined, Steps>();

const control: Steps = {
  hello: () => ({
    protocol: 1,
    name: "typescript",
    roles: Object.keys(roles),
    packets: "bytes",
    features: [...new Set(features)],
    stack: stackHello, // role: stack
    replica: replicaHello, // role: replica
    // only for world: replica: worldHello,
  }),
  reset: async ({ node, role, config }: { node?: number; role: string; config: never }) => {
    running.delete(node);
    const make = roles[role];
    if (!make) throw new Error(`unknown role: ${role}`);
    running.set(node, await make(config));
    return {};
  },
};

await serve((request) => {
  const { node } = request as { node?: number };
  const step = control[request.op] ?? running.get(node)?.[request.op];
  if (!step) throw new Error(`unknown op: ${request.op}`);
  // Each step declares the fields of its own request, and the runner writes them all.
  return step(request as never);
});
