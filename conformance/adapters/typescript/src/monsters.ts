// A small replicated world: monsters with hit points, which players shoot at.
//
// It needs a transport that delivers every message once, in order. The server tells each player how its view differs
// from the last that it was sent. A message is a list of records, each of a u8 kind and two u32, little-endian:
//
//     to a player:    SET monster hp, GONE monster, DEATH event, DONE shots
//     to the server:  SHOOT shot monster
//
// Even an empty message lets a player in, and the first answer tells it so.

const SET = 0;
const GONE = 1;
const DEATH = 2;
const DONE = 3;
const SHOOT = 4;
const RECORD_BYTES = 9;
const MAX_MONSTERS = 40;
const FULL_HEALTH = 3;

type Entry = [kind: number, first: number, second: number];

function encode(records: Entry[]): Buffer {
  const message = Buffer.alloc(records.length * RECORD_BYTES);
  let at = 0;
  for (const [kind, first, second] of records) {
    at = message.writeUInt8(kind, at);
    at = message.writeUInt32LE(first, at);
    at = message.writeUInt32LE(second, at);
  }
  return message;
}

function decode(message: Buffer): Entry[] {
  const records: Entry[] = [];
  for (let at = 0; at + RECORD_BYTES <= message.length; at += RECORD_BYTES) {
    records.push([message.readUInt8(at), message.readUInt32LE(at + 1), message.readUInt32LE(at + 5)]);
  }
  return records;
}

export interface Monster {
  hp: number;
  hiddenFrom: Set<number>;
}

/** What the server knows of a player's connection. */
interface Link {
  connection: number;
  /** The hit points that it has been sent, by monster. */
  known: Map<number, number>;
  outbox: Entry[];
}

export class Server {
  readonly monsters = new Map<number, Monster>();
  deaths = 0;
  private readonly links = new Map<number, Link>();
  private readonly gone = new Set<number>();

  /** A dead monster's number is used again. */
  spawn(hiddenFrom: number[]): void {
    let number = 0;
    while (this.monsters.has(number)) number++;
    if (number < MAX_MONSTERS) this.monsters.set(number, { hp: FULL_HEALTH, hiddenFrom: new Set(hiddenFrom) });
  }

  hurt(number: number): void {
    const monster = this.monsters.get(number);
    if (!monster) return;
    monster.hp--;
    if (monster.hp === 0) this.kill(number);
  }

  kill(number: number): void {
    this.monsters.delete(number);
    this.deaths++;
    for (const link of this.links.values()) link.outbox.push([DEATH, this.deaths, 0]);
  }

  remove(player: number): void {
    this.links.delete(player);
    this.gone.add(player);
  }

  /** Returns the number of each shot that it has taken up. */
  receive(player: number, connection: number, message: Buffer): number[] {
    if (this.gone.has(player)) return [];
    let link = this.links.get(player);
    if (!link || connection > link.connection) {
      link = { connection, known: new Map(), outbox: [[DONE, 0, 0]] }; // A rejoiner knows nothing.
      this.links.set(player, link);
    }
    const shots = [];
    for (const [kind, shot, number] of decode(message)) {
      if (kind !== SHOOT) continue;
      this.hurt(number);
      link.outbox.push([DONE, shot, 0]);
      shots.push(shot);
    }
    return shots;
  }

  tick(): { player: number; connection: number; message: Buffer }[] {
    const sends = [];
    for (const [player, link] of this.links) {
      const view = new Map<number, number>();
      for (const [number, { hp, hiddenFrom }] of this.monsters) if (!hiddenFrom.has(player)) view.set(number, hp);
      const records: Entry[] = [];
      for (const number of link.known.keys()) if (!view.has(number)) records.push([GONE, number, 0]);
      for (const [number, hp] of view) if (link.known.get(number) !== hp) records.push([SET, number, hp]);
      records.push(...link.outbox.splice(0));
      if (records.length > 0) sends.push({ player, connection: link.connection, message: encode(records) });
      link.known = view;
    }
    return sends;
  }
}

export class Client {
  isIn = false;
  /** The hit points of each, by its number. */
  readonly monsters = new Map<number, number>();
  /** The shots that the server has not answered. */
  flying: number[] = [];
  private shots = 0;
  private readonly outbox = [encode([])];

  /** Returns the shot's number. */
  shoot(number: number): number {
    this.shots++;
    this.flying.push(this.shots);
    this.outbox.push(encode([[SHOOT, this.shots, number]]));
    return this.shots;
  }

  /** Returns the number of each death to show. */
  receive(message: Buffer): number[] {
    this.isIn = true;
    const deaths = [];
    for (const [kind, number, hp] of decode(message)) {
      if (kind === SET) this.monsters.set(number, hp);
      if (kind === GONE) this.monsters.delete(number);
      if (kind === DEATH) deaths.push(number);
      if (kind === DONE) this.flying = this.flying.filter((shot) => shot > number);
    }
    return deaths;
  }

  /** Returns the messages for the server. */
  tick(): Buffer[] {
    return this.outbox.splice(0);
  }
}
