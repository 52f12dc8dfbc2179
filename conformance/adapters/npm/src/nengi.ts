// A game on nengi. A player sends a command in every frame, predicts its own avatar, and interpolates the others.

import { EventEmitter } from "node:events";
import type Nengi from "nengi";
import { Avatar, CHANGES, Input, Monsters, nengiConfig, Strike, worldOf } from "./nengi-game.js";
import { SIGHT, TICK_MS, TICKS_PER_SNAPSHOT, Welcome, type Monster, type Notice } from "./nengi-game.js";
import { connect, nengi, Socket } from "./nengi-socket.js";
import { serveReplica, type Config, type Node, type Packet, type Reply, type Step } from "./replica.js";

const INTERPOLATION_MS = 100;
/** How far a command moves an avatar. */
const STRIDE = 0.25;
const PUSH = 5;

/**
 * Each Client puts protocols of its own on the classes, and knows no others. So where a process makes more than one
 * node, they must all share one set, and the classes must get it back.
 */
const { protocols } = new nengi.Client(nengiConfig, INTERPOLATION_MS) as Nengi.Client & { protocols: object };
const prototypes = Object.values(nengiConfig.protocols).flatMap((list) => list.map(([, kind]) => kind.prototype));
const shared = prototypes.map(({ protocol }) => protocol);

function withSharedProtocols<T extends object>(node: T): T {
  for (const [index, prototype] of prototypes.entries()) prototype.protocol = shared[index];
  return Object.assign(node, { protocols });
}

/** The name under which a message, a command or an entity is in `nengiConfig`. */
const kindOf = (received: object) => (received as { protocol: { name: string } }).protocol.name;

const show = (avatars: Iterable<Avatar>) => [...avatars].map(({ nid, x, actions }) => ({ id: nid, x, actions }));

class Server implements Node {
  private readonly listener = new EventEmitter();
  private readonly instance = withSharedProtocols(new nengi.Instance(nengiConfig, { mock: this.listener }));
  private readonly outbox: Packet[] = [];
  private readonly sockets = new Map<number, Socket>();
  private readonly avatars = new Map<Socket, Avatar>();
  private readonly monsters: Monsters;
  private tick = 0;

  constructor(config: Config) {
    this.monsters = new Monsters(this.instance, config.players);
    this.instance.onConnect((client, _handshake, answer) => {
      const avatar = new Avatar(100 + 10 * this.avatars.size);
      this.instance.addEntity(avatar);
      this.avatars.set(client.connection, avatar);
      this.instance.message(new Welcome(avatar.nid), client);
      client.view = { x: 0, y: 0, halfWidth: SIGHT, halfHeight: SIGHT };
      this.monsters.channels[client.connection.peer]?.subscribe(client);
      answer({ accepted: true, text: "" });
    });
    this.instance.onDisconnect((client) => {
      const avatar = this.avatars.get(client.connection);
      if (avatar) this.instance.removeEntity(avatar);
      this.avatars.delete(client.connection);
    });
  }

  step({ receive = [], push = [], leave = [], changes = [] }: Step): Reply {
    for (const change of changes) this.monsters.apply(change);
    for (const { from, packet } of receive) this.socket(from).deliver(packet);
    for (const node of leave) this.socket(node).close();
    for (const node of push) {
      const avatar = this.avatars.get(this.socket(node));
      if (avatar) avatar.x += PUSH;
    }
    const commands = this.tick % TICKS_PER_SNAPSHOT === 0 ? this.update() : [];

    const events = this.monsters.events.splice(0);
    const reply: Reply = { send: this.outbox.splice(0), entities: show(this.avatars.values()), events, commands };
    if (this.tick === 0 || changes.length > 0 || commands.length > 0) {
      reply.world = worldOf(this.monsters.all);
      reply.hidden = this.monsters.hidden();
    }
    this.tick++;
    return reply;
  }

  /** Plays the commands and sends a snapshot. It returns the ids of the strikes. */
  private update(): string[] {
    const strikes: string[] = [];
    for (let frame; (frame = this.instance.getNextCommand()); ) {
      const avatar = this.avatars.get(frame.client.connection);
      if (!avatar) continue;
      for (const command of frame.commands as object[]) {
        if (kindOf(command) === "Strike") {
          const { id, pick } = command as Strike;
          this.monsters.strike(pick);
          strikes.push(id);
        } else {
          const { move, action } = command as Input;
          avatar.x += move * STRIDE;
          if (action) avatar.actions++;
        }
      }
    }
    this.instance.update();
    return strikes;
  }

  /** A player's connection, which opens when it is first used. */
  private socket(node: number): Socket {
    let socket = this.sockets.get(node);
    if (!socket) {
      socket = new Socket(node, this.outbox);
      this.sockets.set(node, socket);
      this.listener.emit("connection", socket);
    }
    return socket;
  }
}

class Player implements Node {
  private readonly client = withSharedProtocols(new nengi.Client(nengiConfig, INTERPOLATION_MS));
  private readonly outbox: Packet[] = [];
  private readonly socket: Socket;
  private readonly avatars = new Map<number, Avatar>();
  private readonly monsters = new Map<number, Monster>();
  private monstersChanged = true;
  private ownId = -1;
  private strikes = 0;

  constructor(private readonly config: Config) {
    this.socket = new Socket(config.players, this.outbox);
    this.client.onConnect(() => {}); // nengi calls it without checking that there is one.
    connect(this.client, this.socket);
  }

  step({ receive = [], move = 0, action = false, changes = [] }: Step): Reply {
    for (const { packet } of receive) this.socket.deliver(packet);
    const network = this.client.readNetwork();
    const events: string[] = [];
    for (const message of [...network.messages, ...network.localMessages]) {
      if (kindOf(message) === "Welcome") this.ownId = (message as Welcome).avatar;
      else events.push(String((message as Notice).serial));
    }
    for (const snapshot of network.entities) this.apply(snapshot);
    const commands = changes.map(({ pick }) => this.strike(pick));

    const own = this.avatars.get(this.ownId);
    if (own) {
      for (const frame of network.predictionErrors) this.reconcile(own, frame);
      const input = new Input(move, action);
      this.client.addCommand(input);
      this.predict(own, this.client.tick, input);
    }
    this.client.update();

    // A player has joined once it shows its own avatar.
    const world = own && this.monstersChanged ? worldOf(this.monsters.values()) : undefined;
    if (world) this.monstersChanged = false;
    const entities = show(this.avatars.values());
    return { send: this.outbox.splice(0), entities, own: own?.nid, took: own && action, world, events, commands };
  }

  private strike(pick: number): string {
    const id = `${this.config.node}-${this.strikes++}`;
    this.client.addCommand(new Strike(id, pick));
    return id;
  }

  private apply({ createEntities, updateEntities, deleteEntities }: Nengi.EntityStateSnapshot): void {
    for (const entity of createEntities as (Avatar & Monster)[]) {
      const table = kindOf(entity) === "Avatar" ? this.avatars : this.monsters;
      table.set(entity.nid, { ...entity });
      if (table === this.monsters) this.monstersChanged = true;
    }
    for (const { nid, prop, value } of updateEntities) {
      const entity = this.avatars.get(nid) ?? this.monsters.get(nid);
      const predicted = nid === this.ownId && prop === "x";
      if (entity && !predicted) Object.assign(entity, { [prop]: value });
      if (this.monsters.has(nid)) this.monstersChanged = true;
    }
    for (const nid of deleteEntities) {
      this.avatars.delete(nid);
      if (this.monsters.delete(nid)) this.monstersChanged = true;
    }
  }

  private predict(own: Avatar, tick: number, input: Input): void {
    own.x += input.move * STRIDE;
    this.client.addCustomPrediction(tick, own, ["x"]);
  }

  /** Takes the server's position, and plays again the commands that it has not yet seen. */
  private reconcile(own: Avatar, frame: Nengi.PredictionErrorFrame): void {
    for (const error of frame.entities.get(own.nid)?.errors ?? []) own.x = error.actualValue;
    for (const [tick, commands] of this.client.getUnconfirmedCommands() as Map<number, object[]>) {
      for (const input of commands.filter((command) => command instanceof Input)) this.predict(own, tick, input);
    }
  }
}

await serveReplica(
  "nengi",
  {
    tick_ms: TICK_MS,
    max_players: 8,
    predict_ms: 10_000, // nengi keeps every unconfirmed command.
    smooth: true,
    actions: "exactly_once",
    pushes: true,
    leaves: true,
    reuse: true,
    many_nodes: true,
    world: {
      changes: CHANGES,
      commands: ["strike"],
      fields: { x: { tolerance: 0.01 } },
      // A command waits for the next frame and the next snapshot, and interpolation needs the snapshot after that.
      settle_ms: INTERPOLATION_MS + 4 * TICK_MS * TICKS_PER_SNAPSHOT,
      events: "exactly_once",
      delivery: "exactly_once",
    },
  },
  (config) => (config.node === config.players ? new Server(config) : new Player(config)),
);
