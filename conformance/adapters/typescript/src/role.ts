// What the steps of every role share.

/** One instance of a role, from one `reset` to the next: a function for each `op`, from request to reply. */
export type Steps = Record<string, (request: never) => object>;

export const fromHex = (hex: string): Buffer => Buffer.from(hex, "hex");

export const toHex = (bytes: Uint8Array): string => Buffer.from(bytes).toString("hex");
