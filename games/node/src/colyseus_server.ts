// A minimal Colyseus room. The transport, the encoder and the patch rate keep their defaults.

import { type Client, Room, Server } from "@colyseus/core";
import { MapSchema, schema, type SchemaType } from "@colyseus/schema";
import { WebSocketTransport } from "@colyseus/ws-transport";

const PLAYERS = 3;
const MAX_EMOTE = 4000;
const RECONNECT_SECONDS = 6;

const Player = schema({ x: "uint32", emote: "string" });
const State = schema({ players: { map: Player } });

interface Move {
  x: number;
  emote: string;
}

/** A message may decode to anything, and the encoder throws on a value of the wrong type. */
function isMove(message: unknown): message is Move {
  if (typeof message !== "object" || message === null) return false;
  const { x, emote } = message as Record<string, unknown>;
  if (typeof x !== "number" || !Number.isInteger(x) || x < 0 || x >= 2 ** 32) return false;
  return typeof emote === "string" && emote.length <= MAX_EMOTE && /^[ -~]*$/.test(emote);
}

// When a room is full, `joinOrCreate` opens another, which would part players who are to meet.
const numbersInUse = new Set<number>();

class Arena extends Room<SchemaType<typeof State>> {
  maxClients = PLAYERS;
  state = new State({ players: new MapSchema() });
  private number?: number;
  private begun = false;

  onCreate(options: { number?: unknown }): void {
    const { number } = options;
    if (typeof number !== "number") throw new Error("a room needs a number");
    if (numbersInUse.has(number)) throw new Error("the room is full");
    numbersInUse.add(number);
    this.number = number;
    this.onMessage("move", (client, message: unknown) => this.move(client, message));
  }

  onJoin(client: Client): void {
    this.state.players.set(client.sessionId, new Player({ x: 0, emote: "" }));
    if (this.state.players.size === PLAYERS) this.begun = true;
  }

  async onLeave(client: Client, consented: boolean): Promise<void> {
    // A seat is held only in a match, so that one who drops out of the lobby makes way at once.
    if (this.begun && !consented) {
      try {
        await this.allowReconnection(client, RECONNECT_SECONDS);
        return;
      } catch {
        // The player did not come back in time.
      }
    }
    this.state.players.delete(client.sessionId);
  }

  onDispose(): void {
    if (this.number !== undefined) numbersInUse.delete(this.number);
  }

  private move(client: Client, message: unknown): void {
    const player = this.state.players.get(client.sessionId);
    if (player === undefined || !isMove(message)) return;
    player.x = message.x;
    player.emote = message.emote;
  }
}

const server = new Server({ transport: new WebSocketTransport(), greet: false });
server.define("arena", Arena).filterBy(["number"]);
await server.listen(Number(process.argv[2]), "127.0.0.1");
console.log("tickspec ready");
