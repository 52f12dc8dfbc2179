// What the steps of every role share.

/** One instance of a role, from one `reset` to the next: a function for each `op`, from request to reply. */
export type Steps = Record<string, (request: never) => object | Promise<object>>;

/** Makes an instance from its configuration. This may be `async`, and so may each step. */
export type MakeSteps = (config: never) => Steps | Promise<Steps>;

export const fromHex = (hex: string): Buffer => Buffer.from(hex, "hex");

export const toHex = (bytes: Uint8Array): string => Buffer.from(bytes).toString("hex");
