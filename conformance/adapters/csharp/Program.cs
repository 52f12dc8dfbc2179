#nullable enable
using System;
using System.Collections.Generic;
using System.Linq;

namespace Tickspec
{
    static class Program
    {
        /// <summary>How to make each role from its configuration.</summary>
        static readonly Dictionary<string, Func<JsonNode, IRole>> Roles = new()
        {
            ["codec"] = config => new CodecSteps(config), // role: codec
            ["room"] = config => new RoomSteps(config), // role: room
            ["frame_buffer"] = _ => new FrameBufferSteps(), // role: frame_buffer
            ["lockstep_client"] = config => new LockstepClientSteps(config), // role: lockstep_client
            ["authority"] = config => new AuthoritySteps(config), // role: authority
            ["predictor"] = config => new PredictorSteps(config), // role: predictor
            ["stack"] = config => new Clocked(() => new StackSteps(config)), // role: stack
            ["replica"] = config => new Clocked(() => new ReplicaSteps(config)), // role: replica
            // only for rollback: ["stack"] = config => new Clocked(() => new RollbackSteps(config)),
            // only for world: ["replica"] = config => new Clocked(() => new WorldSteps(config)),
        };

        static readonly string[] Features =
        {
            "repair_budget", "kick", "end", "arbiter", // role: room
            "arbiter", // role: lockstep_client
        };

        /// <summary>By the `node` of their requests, which only `many_nodes` brings.</summary>
        static readonly Dictionary<int, (StepContext Context, IRole Role)> Running = new();

        static void Main() => Stdio.Serve(Handle);

        static JsonObject Handle(JsonNode request)
        {
            var op = request.Text("op");
            var node = request.Int("node");
            switch (op)
            {
                case "hello":
                    return Hello();
                case "reset":
                    Running.Remove(node);
                    var make = Roles[request.Text("role")];
                    var context = new StepContext();
                    Running[node] = (context, context.Run(() => make(request["config"] ?? new JsonObject())));
                    return new JsonObject();
                default:
                    if (!Running.TryGetValue(node, out var running))
                        throw new InvalidOperationException($"{op} before reset");
                    return running.Context.Run(() => running.Role.Step(op, request));
            }
        }

        static JsonObject Hello() => new()
        {
            ["protocol"] = 1,
            ["name"] = "csharp",
            ["roles"] = Json.List(Roles.Keys, name => name),
            ["packets"] = "bytes",
            ["features"] = Json.List(Features.Distinct(), name => name),
            ["stack"] = StackSteps.Hello(), // role: stack
            ["replica"] = ReplicaSteps.Hello(), // role: replica
            // only for rollback: ["stack"] = RollbackSteps.Hello(),
            // only for world: ["replica"] = WorldSteps.Hello(),
        };
    }
}
