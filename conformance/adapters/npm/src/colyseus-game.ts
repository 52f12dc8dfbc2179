// What can happen to the state of a Colyseus room, with the calls that a game would use.

import type { ArraySchema, MapSchema, StateView } from "colyseus-schema-5";
import { flags, Item, library, Monster, State } from "./colyseus-state.js";
import { choose } from "./replica.js";

/** How many keys each of the state's two maps has. */
const KEYS = 150;
const LONGEST_LIST = 40;
/** These cover each width in which a `number` is encoded. */
const NUMBERS = [0, 1, -1, 127, 128, 255, 256, -129, 70_000, 2.5];
const NAMES = ["", "orc", "trøll", "a name of more than thirty-one bytes"];

/** Whether to keep clear of the known bugs of version 5, each of which has a file in `failures/`. */
export const AVOID_BUGS = flags["avoid-bugs"];

export class Game {
  readonly state = new State();
  /** The view of each player that is in the room. */
  readonly views = new Map<number, StateView>();
  /** For each player, in the room or not, the keys of `state.filtered` that it may not see. */
  readonly hidden: Set<string>[];
  /** The last thing that was done to each list, or to each key of the state's maps, since the last patch. */
  readonly pending = new Map<object | string, string>();
  private made = 0;

  constructor(
    players: number,
    private readonly sendPatches: () => void,
  ) {
    this.hidden = Array.from({ length: players }, () => new Set());
    // With these, a case needs no spawn before it can change a field.
    this.state.open.set("open-0", this.monster());
    this.state.filtered.set("filtered-0", this.monster());
  }

  /** Neighbours in a list differ, so that one in the wrong place shows, but values do repeat. */
  number(): number {
    return this.made++ % 11;
  }

  item(): Item {
    return new Item().assign({ value: this.number() });
  }

  monster(): Monster {
    const monster = new Monster();
    monster.weapon = this.item();
    monster.numbers.push(this.number(), this.number(), this.number());
    monster.items.push(this.item(), this.item(), this.item());
    return monster;
  }

  isFiltered(monster: Monster): boolean {
    return [...this.state.filtered.values()].includes(monster);
  }

  /** Call it before a list or a key is edited. Of all the ways to edit one twice in a patch, few are safe. */
  prepare(target: object | string, edit: string): void {
    const last = this.pending.get(target);
    const safe = last === undefined || (last === edit && ["push", "pop", "shift"].includes(edit));
    if (AVOID_BUGS && !safe) this.sendPatches();
    this.pending.set(target, edit);
  }

  join(player: number): StateView {
    const view = new library.StateView();
    for (const [key, monster] of this.state.filtered) {
      if (!this.hidden[player]?.has(key)) view.add(monster);
    }
    this.views.set(player, view);
    return view;
  }

  /** Adds a filtered monster, or replaces the one with its key. */
  spawnFiltered(pick: number, mayView: (player: number) => boolean): void {
    const key = `filtered-${pick % KEYS}`;
    // colyseus-5-replaced-secret.yaml
    if (AVOID_BUGS && this.state.filtered.has(key)) this.delete(key);
    this.prepare(key, "spawn");
    const monster = this.monster();
    this.state.filtered.set(key, monster);
    for (const [player, hidden] of this.hidden.entries()) {
      if (mayView(player)) {
        hidden.delete(key);
        this.views.get(player)?.add(monster);
      } else {
        hidden.add(key);
      }
    }
  }

  remove(pick: number): void {
    const { open, filtered } = this.state;
    const key = choose([...open.keys(), ...filtered.keys()], pick);
    if (key !== undefined) this.delete(key);
  }

  private delete(key: string): void {
    const { open, filtered } = this.state;
    this.pending.set(key, "delete");
    const map = open.has(key) ? open : filtered;
    map.delete(key);
    for (const hidden of this.hidden) hidden.delete(key);
  }

  setVisible(pick: number, visible: boolean): void {
    const player = (pick >> 1) % this.hidden.length;
    const hidden = this.hidden[player];
    const entry = choose([...this.state.filtered], pick);
    if (!hidden || !entry) return;
    const [key, monster] = entry;
    if (visible && hidden.has(key)) {
      // colyseus-5-shown-again.yaml
      this.prepare(monster.numbers, "show");
      this.prepare(monster.items, "show");
      hidden.delete(key);
      this.views.get(player)?.add(monster);
    } else if (!visible && !hidden.has(key)) {
      hidden.add(key);
      this.views.get(player)?.remove(monster);
    }
  }
}

type Change = (game: Game, pick: number) => void;

/** A change to one monster. It gets what is left of the pick, so that its choices do not follow the monster's. */
function toMonster(change: (monster: Monster, pick: number, game: Game) => void): Change {
  return (game, pick) => {
    const monsters = [...game.state.open.values(), ...game.state.filtered.values()];
    const monster = choose(monsters, pick);
    if (monster) change(monster, Math.floor(pick / monsters.length), game);
  };
}

function listChanges<T>(
  name: string,
  listOf: (monster: Monster) => ArraySchema<T>,
  make: (game: Game) => T,
  rank: (element: T) => number,
): Record<string, Change> {
  /** `at` is the index of an element, or 0 in an empty list. */
  type Edit = (list: ArraySchema<T>, at: number, game: Game) => unknown;
  const insert = (list: ArraySchema<T>, at: number, game: Game, put: (element: T) => unknown) => {
    const element = make(game);
    // colyseus-5-equal-insert.yaml
    if (!AVOID_BUGS || element !== list[at]) put(element);
  };
  const edits: Record<string, Edit> = {
    push: (list, _, game) => list.push(make(game)),
    pop: (list) => list.pop(),
    unshift: (list, _, game) => insert(list, 0, game, (element) => list.unshift(element)),
    shift: (list) => list.shift(),
    insert: (list, at, game) => insert(list, at, game, (element) => list.splice(at, 0, element)),
    cut: (list, at) => list.splice(at, 1),
    splice: (list, at, game) => list.splice(at, 1, make(game)),
    set: (list, at, game) => (list[at] = make(game)),
    reverse: (list) => list.reverse(),
    sort: (list) => list.sort((a, b) => rank(a) - rank(b)),
    clear: (list) => list.clear(),
  };
  // Version 4 says by an exception that `splice` cannot make a list longer.
  if (flags.schema === "4") delete edits.insert;

  const changes: Record<string, Change> = {};
  for (const [verb, edit] of Object.entries(edits)) {
    const grows = ["push", "unshift", "insert"].includes(verb);
    const replacesItems = name === "items" && ["splice", "set", "sort"].includes(verb);
    changes[`${name}-${verb}`] = toMonster((monster, pick, game) => {
      const list = listOf(monster);
      if (grows ? list.length >= LONGEST_LIST : list.length === 0) return;
      // colyseus-5-filtered-set.yaml and colyseus-5-filtered-sort.yaml
      if (AVOID_BUGS && replacesItems && game.isFiltered(monster)) return;
      game.prepare(list, verb);
      edit(list, pick % Math.max(list.length, 1), game);
    });
  }
  return changes;
}

function mapChanges<T>(
  name: string,
  mapOf: (monster: Monster) => MapSchema<T>,
  make: (game: Game) => T,
): Record<string, Change> {
  const keyOf = (pick: number) => `k${pick % 3}`;
  return {
    [`${name}-set`]: toMonster((monster, pick, game) => mapOf(monster).set(keyOf(pick), make(game))),
    [`${name}-delete`]: toMonster((monster, pick) => mapOf(monster).delete(keyOf(pick))),
    [`${name}-clear`]: toMonster((monster) => mapOf(monster).clear()),
  };
}

const makeNumber = (game: Game) => game.number();
const makeItem = (game: Game) => game.item();

/** Changes that undo each other are side by side, since the search pairs neighbours. */
export const CHANGES: Record<string, Change> = {
  spawn: (game, pick) => game.state.open.set(`open-${pick % KEYS}`, game.monster()),
  remove: (game, pick) => game.remove(pick),
  "spawn-filtered": (game, pick) => game.spawnFiltered(pick, () => true),
  "spawn-secret": (game, pick) => game.spawnFiltered(pick, (player) => player === pick % game.hidden.length),
  hide: (game, pick) => game.setVisible(pick, false),
  show: (game, pick) => game.setVisible(pick, true),
  hp: toMonster((monster, pick) => (monster.hp = choose(NUMBERS, pick) ?? 0)),
  name: toMonster((monster, pick) => (monster.name = choose(NAMES, pick) ?? "")),
  angry: toMonster((monster) => (monster.angry = !monster.angry)),
  "weapon-set": toMonster((monster, _, game) => (monster.weapon = game.item())),
  "weapon-unset": toMonster((monster) => (monster.weapon = undefined)),
  "weapon-edit": toMonster((monster, _, game) => monster.weapon?.assign({ value: game.number() })),
  ...listChanges("numbers", (monster) => monster.numbers, makeNumber, Number),
  "numbers-assign": toMonster((monster, _, game) => {
    // colyseus-5-filtered-assign.yaml
    if (AVOID_BUGS && game.isFiltered(monster)) return;
    monster.numbers = new library.ArraySchema(game.number());
  }),
  ...listChanges("items", (monster) => monster.items, makeItem, (item) => item.value),
  "items-assign": toMonster((monster, _, game) => (monster.items = new library.ArraySchema(game.item()))),
  "items-edit": toMonster((monster, pick, game) => choose([...monster.items], pick)?.assign({ value: game.number() })),
  ...mapChanges("scores", (monster) => monster.scores, makeNumber),
  ...mapChanges("slots", (monster) => monster.slots, makeItem),
};
