// Loads the chosen version of @colyseus/schema, and defines a room's state with it.

import { parseArgs } from "node:util";
import type * as Library from "colyseus-schema-5";

export const { values: flags } = parseArgs({
  options: {
    schema: { type: "string", default: "5" },
    "avoid-bugs": { type: "boolean", default: false },
  },
});

if (flags.schema !== "4" && flags.schema !== "5") throw new Error("--schema takes 4 or 5");

/** The two versions have the same API, as far as it is used here. */
export const library: typeof Library = await import(`colyseus-schema-${flags.schema}`);

const { ArraySchema, MapSchema, Schema, type, view } = library;

export class Item extends Schema {
  @type("number") value = 0;
}

export class Monster extends Schema {
  @type("number") hp = 100;
  @type("string") name = "orc";
  @type("boolean") angry = false;
  @type(Item) weapon?: Item;
  @type(["number"]) numbers = new ArraySchema<number>();
  @type([Item]) items = new ArraySchema<Item>();
  @type({ map: "number" }) scores = new MapSchema<number>();
  @type({ map: Item }) slots = new MapSchema<Item>();
}

export class State extends Schema {
  /** Every player gets these. */
  @type({ map: Monster }) open = new MapSchema<Monster>();
  /** A player gets those that are in its `StateView`. */
  @view() @type({ map: Monster }) filtered = new MapSchema<Monster>();
}
