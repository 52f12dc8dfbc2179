// Lockstep input words, frames and packets (spec/codec.md).

import { packetType } from "./protobuf.js";
import { fromHex, toHex, type Steps } from "./role.js";

// Input words

export interface WordFields {
  buttons: number;
  angle: number;
  strength: number;
  aim: number;
}

/** codec.word.layout */
export function packWord({ buttons, angle, strength, aim }: WordFields): number {
  return (buttons | (angle << 8) | (strength << 16) | (aim << 24)) >>> 0;
}

export function unpackWord(word: number): WordFields {
  return { buttons: word & 0xff, angle: (word >>> 8) & 0xff, strength: (word >>> 16) & 0xff, aim: word >>> 24 };
}

// Frames

/** codec.frame.encode */
export function encodeFrame(inputs: number[]): Buffer {
  const words = inputs.filter((word) => word !== 0);
  const bytes = Buffer.alloc(2 + 4 * words.length);
  bytes.writeUInt16LE(inputs.reduce((mask, word, seat) => (word === 0 ? mask : mask | (1 << seat)), 0));
  words.forEach((word, i) => bytes.writeUInt32LE(word, 2 + 4 * i));
  return bytes;
}

/** codec.frame.decode, or null for codec.frame.reject. */
export function decodeFrame(bytes: Uint8Array, seats: number): number[] | null {
  if (bytes.length < 2) return null;
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  const mask = view.getUint16(0, true);
  if (mask >>> seats !== 0) return null;

  const inputs = new Array<number>(seats).fill(0);
  let at = 2;
  for (let seat = 0; seat < seats; seat++) {
    if ((mask & (1 << seat)) === 0) continue;
    if (at + 4 > bytes.length) return null;
    inputs[seat] = view.getUint32(at, true);
    if (inputs[seat] === 0) return null;
    at += 4;
  }
  return at === bytes.length ? inputs : null;
}

// Packets

export const MAX_DATAGRAM = 1200;

const SCHEMA = `
syntax = "proto3";
package tickspec.v1;

message ClientPacket {
  oneof msg { InputCmd input_cmd = 1; FrameRequest frame_request = 2; StateHash state_hash = 3; }
}
message ServerPacket {
  oneof msg { Frames frames = 1; MatchEnd match_end = 2; KickNotice kick_notice = 3; Desync desync = 4; }
}

message InputCmd     { uint32 frame_index = 1; fixed32 input = 2; }
message FrameRequest { uint32 from = 1; uint32 to = 2; }
message StateHash    { uint32 frame = 1; fixed64 hash = 2; }

message Frames       { uint32 first_frame = 1; repeated bytes frames = 2; }
message MatchEnd     { uint32 frame_count = 1; }
message KickNotice   { uint32 seat = 1; }
message Desync       { uint32 frame = 1; }
`;

export interface ClientPacket {
  input_cmd?: { frame_index: number; input: number };
  frame_request?: { from: number; to: number };
  state_hash?: { frame: number; hash: string };
}

/** A frame is bytes on the wire, and a word for each seat once decoded. */
export interface ServerPacket<Frame = Uint8Array> {
  frames?: { first_frame: number; frames: Frame[] };
  match_end?: { frame_count: number };
  kick_notice?: { seat: number };
  desync?: { frame: number };
}

export const clientPacket = packetType<ClientPacket>(SCHEMA, "ClientPacket");
export const serverPacket = packetType<ServerPacket>(SCHEMA, "ServerPacket");

/** Decodes a packet and its frames. One that is dropped has no member. */
export function decodeServer(datagram: Uint8Array, seats: number): ServerPacket<number[]> {
  const { frames: member, ...others } = serverPacket.decode(datagram);
  if (!member) return others;

  // codec.packet.frames
  const frames = member.frames.map((bytes) => decodeFrame(bytes, seats));
  if (!frames.every((frame) => frame !== null) || member.first_frame + frames.length > 2 ** 32) return {};
  return { frames: { first_frame: member.first_frame, frames } };
}

// Steps

export function codecSteps({ seats }: { seats: number }): Steps {
  const rejected = { rejected: true };
  return {
    pack_word: ({ fields }: { fields: WordFields }) => ({ word: packWord(fields) }),
    unpack_word: ({ word }: { word: number }) => ({ fields: unpackWord(word) }),
    encode_frame: ({ inputs }: { inputs: number[] }) => ({ bytes: toHex(encodeFrame(inputs)) }),
    decode_frame({ bytes }: { bytes: string }) {
      const inputs = decodeFrame(fromHex(bytes), seats);
      return inputs ? { inputs } : rejected;
    },
    encode_client: ({ message }: { message: ClientPacket }) => ({ bytes: toHex(clientPacket.encode(message)) }),
    encode_server({ message: { frames, ...others } }: { message: ServerPacket<number[]> }) {
      const packet = frames ? { frames: { ...frames, frames: frames.frames.map(encodeFrame) } } : others;
      return { bytes: toHex(serverPacket.encode(packet)) };
    },
    decode_client({ bytes }: { bytes: string }) {
      const message = clientPacket.decode(fromHex(bytes));
      return message.input_cmd || message.frame_request ? { message } : rejected;
    },
    decode_server({ bytes }: { bytes: string }) {
      const message = decodeServer(fromHex(bytes), seats);
      return message.frames || message.match_end ? { message } : rejected;
    },
  };
}
