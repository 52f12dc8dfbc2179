// A small state server over WebSocket, to stand in for yours: node dist/server.js PORT.

import { randomUUID } from "node:crypto";
import { WebSocket, WebSocketServer } from "ws";
import type { Avatar, ToClient, ToServer } from "./messages.js";

const PLAYERS = 3;
const TICK_MS = 50;
const PING_MS = 500;
const TIMEOUT_MS = 4000;
const MAX_MESSAGE = 2000;
// A player that is this many bytes behind is dropped.
const MAX_BACKLOG = 16 << 20;

interface Player {
  id: string;
  key: string;
  avatar: Avatar;
  socket: WebSocket;
  heardAt: number;
}

function send(player: Player, message: ToClient): void {
  if (player.socket.bufferedAmount > MAX_BACKLOG) player.socket.terminate();
  if (player.socket.readyState === WebSocket.OPEN) player.socket.send(JSON.stringify(message));
}

class Room {
  readonly players = new Set<Player>();
  private changes: Record<string, Avatar | null> = {};
  private joins = 0;

  // With a key, it is a player who comes back.
  admit(socket: WebSocket, key: string | null): void {
    const player = key === null ? this.add(socket) : [...this.players].find((own) => own.key === key);
    if (!player) return socket.close(4000, "there is no seat");
    if (player.socket !== socket) player.socket.terminate();
    player.socket = socket;
    player.heardAt = Date.now();
    socket.on("pong", () => (player.heardAt = Date.now()));
    socket.on("message", (data) => this.take(player, String(data)));
    const avatars = Object.fromEntries([...this.players].map((own) => [own.id, own.avatar]));
    send(player, { type: "welcome", id: player.id, key: player.key, avatars });
  }

  private add(socket: WebSocket): Player | undefined {
    if (this.players.size === PLAYERS) return undefined;
    const avatar = { token: 0, emote: "" };
    const player = { id: `p${this.joins++}`, key: randomUUID(), avatar, socket, heardAt: Date.now() };
    this.players.add(player);
    this.changes[player.id] = avatar;
    return player;
  }

  private take(player: Player, text: string): void {
    if (!this.players.has(player)) return;
    try {
      const message = JSON.parse(text) as ToServer;
      if (message.type === "leave") return this.remove(player);
      player.avatar = { token: Number(message.token), emote: String(message.emote) };
      this.changes[player.id] = player.avatar;
    } catch (error) {
      console.log(`a bad message is ignored: ${error}`);
    }
  }

  private remove(player: Player): void {
    this.players.delete(player);
    this.changes[player.id] = null;
    player.socket.close();
  }

  tick(): void {
    // A player whose connection has ended keeps its seat until then.
    for (const player of this.players) {
      if (Date.now() - player.heardAt > TIMEOUT_MS) this.remove(player);
    }
    if (Object.keys(this.changes).length === 0) return;
    for (const player of this.players) send(player, { type: "patch", avatars: this.changes });
    this.changes = {};
  }
}

const rooms = new Map<string, Room>();
const server = new WebSocketServer({ host: "127.0.0.1", port: Number(process.argv[2]), maxPayload: MAX_MESSAGE });

server.on("listening", () => console.log("tickspec ready"));
server.on("connection", (socket, request) => {
  // Without a listener, one client's bad frame would end the process.
  socket.on("error", (error) => console.log(`a connection fails: ${error}`));
  const query = new URLSearchParams(request.url?.split("?")[1]);
  const name = query.get("room") ?? "";
  const room = rooms.get(name) ?? new Room();
  rooms.set(name, room);
  room.admit(socket, query.get("key"));
});

setInterval(() => {
  for (const [name, room] of rooms) {
    room.tick();
    if (room.players.size === 0) rooms.delete(name);
  }
}, TICK_MS);
setInterval(() => server.clients.forEach((socket) => socket.ping()), PING_MS);
