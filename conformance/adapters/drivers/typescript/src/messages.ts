// What the server and its clients say to each other, as JSON over a WebSocket.

export interface Avatar {
  token: number;
  emote: string;
}

export type ToServer = { type: "input"; token: number; emote: string } | { type: "leave" };

export type ToClient =
  | { type: "welcome"; id: string; key: string; avatars: Record<string, Avatar> }
  // An avatar that is null has gone.
  | { type: "patch"; avatars: Record<string, Avatar | null> };
