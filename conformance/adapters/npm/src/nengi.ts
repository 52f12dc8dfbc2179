// A game on nengi. A player sends a command in every frame, predicts its own avatar, and interpolates the others.

import { EventEmitter } from "node:events";
import type Nengi from "nengi";
import { connect, nengi, Socket } from "./nengi-socket.js";
import { serveReplica, type Config, type Node, type Packet, type Reply, type Step } from "./replica.js";

const TICK_MS = 25;
const TICKS_PER_SNAPSHOT = 2;
const INTERPOLATION_MS = 100;
/** How far a command moves an avatar. */
const STRIDE = 0.25;
const PUSH = 5;

class Avatar {
  static protocol = { x: { type: nengi.Float32, interp: true }, y: nengi.Float32, actions: nengi.UInt32 };
  nid = -1;
  /** nengi culls by `x` and `y`. */
  y = 0;
  actions = 0;
  constructor(public x: number) {}
}

/** Tells a player which avatar is its own. */
class Welcome {
  static protocol = { avatar: nengi.UInt16 };
  constructor(public avatar: number) {}
}

class Input {
  static protocol = { move: nengi.Int8, action: nengi.Boolean };
  constructor(
    public move: number,
    public action: boolean,
  ) {}
}

const nengiConfig: Nengi.Config = {
  UPDATE_RATE: 1000 / (TICK_MS * TICKS_PER_SNAPSHOT),
  HIDE_LOGO: true,
  protocols: {
    entities: [["Avatar", Avatar]],
    messages: [["Welcome", Welcome]],
    commands: [["Input", Input]],
    localMessages: [],
    basics: [],
  },
};

const show = (avatars: Iterable<Avatar>) => [...avatars].map(({ nid, x, actions }) => ({ id: nid, x, actions }));

class Server implements Node {
  private readonly listener = new EventEmitter();
  private readonly instance = new nengi.Instance(nengiConfig, { mock: this.listener });
  private readonly outbox: Packet[] = [];
  private readonly sockets = new Map<number, Socket>();
  private readonly avatars = new Map<Socket, Avatar>();
  private tick = 0;

  constructor() {
    // For `reuse`. Every Instance shares the first one's protocols, which go stale once this process has made a Client.
    Object.assign(this.instance, { protocols: new nengi.ProtocolMap(nengiConfig, nengi.metaConfig) });
    this.instance.onConnect((client, _handshake, answer) => {
      const avatar = new Avatar(100 + 10 * this.avatars.size);
      this.instance.addEntity(avatar);
      this.avatars.set(client.connection, avatar);
      this.instance.message(new Welcome(avatar.nid), client);
      client.view = { x: 0, y: 0, halfWidth: 1e6, halfHeight: 1e6 };
      answer({ accepted: true, text: "" });
    });
    this.instance.onDisconnect((client) => {
      const avatar = this.avatars.get(client.connection);
      if (avatar) this.instance.removeEntity(avatar);
      this.avatars.delete(client.connection);
    });
  }

  step({ receive = [], push = [], leave = [] }: Step): Reply {
    for (const { from, packet } of receive) this.socket(from).deliver(packet);
    for (const node of leave) this.socket(node).close();
    for (const node of push) {
      const avatar = this.avatars.get(this.socket(node));
      if (avatar) avatar.x += PUSH;
    }
    if (this.tick++ % TICKS_PER_SNAPSHOT === 0) this.update();
    return { send: this.outbox.splice(0), entities: show(this.avatars.values()) };
  }

  private update(): void {
    for (let frame; (frame = this.instance.getNextCommand()); ) {
      const avatar = this.avatars.get(frame.client.connection);
      if (!avatar) continue;
      for (const input of frame.commands as Input[]) {
        avatar.x += input.move * STRIDE;
        if (input.action) avatar.actions++;
      }
    }
    this.instance.update();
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
  private readonly client = new nengi.Client(nengiConfig, INTERPOLATION_MS);
  private readonly outbox: Packet[] = [];
  private readonly socket: Socket;
  private readonly avatars = new Map<number, Avatar>();
  private ownId = -1;

  constructor(config: Config) {
    this.socket = new Socket(config.players, this.outbox);
    this.client.onConnect(() => {}); // nengi calls it without checking that there is one.
    connect(this.client, this.socket);
  }

  step({ receive = [], move = 0, action = false }: Step): Reply {
    for (const { packet } of receive) this.socket.deliver(packet);
    const network = this.client.readNetwork();
    for (const welcome of network.messages as Welcome[]) this.ownId = welcome.avatar;
    for (const changes of network.entities) this.apply(changes);

    const own = this.avatars.get(this.ownId);
    if (own) {
      for (const frame of network.predictionErrors) this.reconcile(own, frame);
      const input = new Input(move, action);
      this.client.addCommand(input);
      this.predict(own, this.client.tick, input);
    }
    this.client.update();
    return { send: this.outbox.splice(0), entities: show(this.avatars.values()), own: own?.nid, took: own && action };
  }

  private apply({ createEntities, updateEntities, deleteEntities }: Nengi.EntityStateSnapshot): void {
    for (const avatar of createEntities as Avatar[]) this.avatars.set(avatar.nid, { ...avatar });
    for (const { nid, prop, value } of updateEntities) {
      const avatar = this.avatars.get(nid);
      const predicted = nid === this.ownId && prop === "x";
      if (avatar && !predicted) Object.assign(avatar, { [prop]: value });
    }
    for (const nid of deleteEntities) this.avatars.delete(nid);
  }

  private predict(own: Avatar, tick: number, input: Input): void {
    own.x += input.move * STRIDE;
    this.client.addCustomPrediction(tick, own, ["x"]);
  }

  /** Takes the server's position, and plays again the commands that it has not yet seen. */
  private reconcile(own: Avatar, frame: Nengi.PredictionErrorFrame): void {
    for (const error of frame.entities.get(own.nid)?.errors ?? []) own.x = error.actualValue;
    for (const [tick, inputs] of this.client.getUnconfirmedCommands() as Map<number, Input[]>) {
      for (const input of inputs) this.predict(own, tick, input);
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
  },
  (config) => (config.node === config.players ? new Server() : new Player(config)),
);
