// What the nengi game sends, and what can happen to its monsters.

import type Nengi from "nengi";
import { nengi } from "./nengi-socket.js";
import { choose, type Change } from "./replica.js";

export const TICK_MS = 25;
export const TICKS_PER_SNAPSHOT = 2;
/** How far every player sees. */
export const SIGHT = 1e6;

const MOST_MONSTERS = 300;
const HIT_POINTS = [0, 1, 100, 255];
const NAMES = ["", "orc", "trøll"];

/** What an `Instance` has, but nengi leaves out of its types. */
interface Undeclared {
  addLocalMessage(message: object): void;
}

export class Avatar {
  static protocol = { x: { type: nengi.Float32, interp: true }, y: nengi.Float32, actions: nengi.UInt32 };
  nid = -1;
  /** nengi culls by `x` and `y`. */
  y = 0;
  actions = 0;
  constructor(public x: number) {}
}

export class Monster {
  static protocol = {
    x: { type: nengi.Float32, interp: true },
    y: nengi.Float32,
    hp: nengi.UInt8,
    name: nengi.UTF8String,
    angry: nengi.Boolean,
  };
  nid = -1;
  x = 0;
  y = 0;
  hp = 100;
  name = "orc";
  angry = false;
}

/** Tells a player which avatar is its own. */
export class Welcome {
  static protocol = { avatar: nengi.UInt16 };
  constructor(public avatar: number) {}
}

/** An event that is sent to every player. */
export class Notice {
  static protocol = { serial: nengi.UInt32 };
  constructor(public serial: number) {}
}

/** An event that is sent to the players who can see its place. */
export class Blast {
  static protocol = { serial: nengi.UInt32, x: nengi.Float32, y: nengi.Float32 };
  x = 0;
  y = 0;
  constructor(public serial: number) {}
}

export class Input {
  static protocol = { move: nengi.Int8, action: nengi.Boolean };
  constructor(
    public move: number,
    public action: boolean,
  ) {}
}

export class Strike {
  static protocol = { id: nengi.UTF8String, pick: nengi.UInt32 };
  constructor(
    public id: string,
    public pick: number,
  ) {}
}

export const nengiConfig: Nengi.Config = {
  UPDATE_RATE: 1000 / (TICK_MS * TICKS_PER_SNAPSHOT),
  HIDE_LOGO: true,
  protocols: {
    entities: [
      ["Avatar", Avatar],
      ["Monster", Monster],
    ],
    messages: [
      ["Welcome", Welcome],
      ["Notice", Notice],
    ],
    commands: [
      ["Input", Input],
      ["Strike", Strike],
    ],
    localMessages: [["Blast", Blast]],
    basics: [],
  },
};

export function worldOf(monsters: Iterable<Monster>): Record<string, object> {
  return Object.fromEntries([...monsters].map(({ nid, x, hp, name, angry }) => [nid, { x, hp, name, angry }]));
}

/** Changes that undo each other are side by side, since the search pairs neighbours. */
export const CHANGES = [
  ...["spawn", "remove", "spawn-secret", "hide", "show", "exile", "recall"],
  ...["walk", "hp", "name", "angry", "notice", "blast"],
];

/** The server's monsters. One is either culled by its place, or is a secret that only channels carry. */
export class Monsters {
  readonly all: Monster[] = [];
  /** The ids of the events raised since the last reply. */
  readonly events: string[] = [];
  /** One for each player, connected or not. */
  readonly channels: Nengi.Channel[];
  /** The channels that each secret is in. One is always `vault`, since nengi frees the id of an entity in none. */
  private readonly secrets = new Map<Monster, Set<Nengi.Channel>>();
  private readonly vault: Nengi.Channel;
  private serial = 0;

  constructor(
    private readonly instance: Nengi.Instance,
    players: number,
  ) {
    this.vault = instance.createChannel();
    this.channels = Array.from({ length: players }, () => instance.createChannel());
  }

  hidden(): Record<number, string[]> {
    const hiddenFrom = (channel: Nengi.Channel) =>
      this.all.filter((monster) => !this.isShown(monster, channel)).map(({ nid }) => String(nid));
    return Object.fromEntries(this.channels.map((channel, player) => [player, hiddenFrom(channel)]));
  }

  apply({ what, pick }: Change): void {
    switch (what) {
      case "spawn":
      case "spawn-secret":
        return this.spawn(what === "spawn-secret", pick);
      case "notice":
        this.instance.messageAll(new Notice(this.raise()));
        return;
      case "blast":
        (this.instance as Nengi.Instance & Undeclared).addLocalMessage(new Blast(this.raise()));
        return;
    }
    const monster = choose(this.all, pick);
    if (monster) this.change(monster, what, Math.floor(pick / this.all.length));
  }

  strike(pick: number): void {
    const monster = choose(this.all, pick);
    if (monster) monster.hp = Math.max(monster.hp - 1, 0);
  }

  private change(monster: Monster, what: string, pick: number): void {
    switch (what) {
      case "remove":
        return this.remove(monster);
      case "hide":
      case "show":
        return this.setShown(monster, pick, what === "show");
      case "exile":
        monster.y = 2 * SIGHT;
        return;
      case "recall":
        monster.y = 0;
        return;
      // These take the next value in turn, so that one pick both changes a field and brings an old value back.
      case "walk":
        monster.x = (monster.x + 2.5) % 10;
        return;
      case "hp":
        monster.hp = choose(HIT_POINTS, HIT_POINTS.indexOf(monster.hp) + 1) ?? 0;
        return;
      case "name":
        monster.name = choose(NAMES, NAMES.indexOf(monster.name) + 1) ?? "";
        return;
      case "angry":
        monster.angry = !monster.angry;
        return;
    }
  }

  private raise(): number {
    this.serial++;
    this.events.push(String(this.serial));
    return this.serial;
  }

  private spawn(secret: boolean, pick: number): void {
    if (this.all.length >= MOST_MONSTERS) return;
    const monster = new Monster();
    this.all.push(monster);
    if (secret) {
      this.vault.addEntity(monster);
      this.secrets.set(monster, new Set([this.vault]));
      this.setShown(monster, pick, true);
    } else {
      this.instance.addEntity(monster);
    }
  }

  private remove(monster: Monster): void {
    this.all.splice(this.all.indexOf(monster), 1);
    const channels = this.secrets.get(monster);
    if (!channels) this.instance.removeEntity(monster);
    for (const channel of channels ?? []) channel.removeEntity(monster);
    this.secrets.delete(monster);
  }

  private isShown(monster: Monster, channel: Nengi.Channel): boolean {
    return this.secrets.get(monster)?.has(channel) ?? monster.y <= SIGHT;
  }

  private setShown(monster: Monster, pick: number, shown: boolean): void {
    const channels = this.secrets.get(monster);
    const channel = choose(this.channels, pick);
    if (!channels || !channel || channels.has(channel) === shown) return;
    if (shown) {
      channels.add(channel);
      channel.addEntity(monster);
    } else {
      channels.delete(channel);
      channel.removeEntity(monster);
    }
  }
}
