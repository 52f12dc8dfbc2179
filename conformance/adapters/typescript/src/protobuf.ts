// Packets as plain objects, on protobufjs. Fields keep their protobuf names, and 64-bit numbers are decimal strings.

import protobuf from "protobufjs";

export interface PacketType<Packet> {
  /** codec.packet.encode */
  encode(packet: Packet): Uint8Array;
  /** codec.packet.decode. For codec.packet.reject, a datagram that is dropped gives a packet with no member. */
  decode(datagram: Uint8Array): Partial<Packet>;
}

export function packetType<Packet extends object>(schema: string, name: string): PacketType<Packet> {
  const type = protobuf.parse(schema, { keepCase: true }).root.lookupType(name);
  return {
    encode: (packet) => type.encode(type.fromObject(packet)).finish(),
    decode(datagram) {
      try {
        return type.toObject(type.decode(datagram), { defaults: true, longs: String }) as Partial<Packet>;
      } catch {
        return {};
      }
    },
  };
}
