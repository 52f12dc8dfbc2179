"""A tickspec adapter for the room, with Google's `protobuf` package as its codec.

It shows that a mainstream library conforms as it is: see spec/codec.md.
"""

from __future__ import annotations

from typing import Any

from google.protobuf import (  # type: ignore[import, unused-ignore]
    descriptor_pb2,
    descriptor_pool,
    message,
    message_factory,
)

import codec
import stdio_loop
from room import Packet, Room, Sends
from udp_room import Decode, Encode

Json = dict[str, Any]

# The messages of spec/codec.md. Fields are numbered from 1, in this order.
MESSAGES = {
    "ClientPacket": [
        "InputCmd input_cmd",
        "FrameRequest frame_request",
        "StateHash state_hash",
    ],
    "ServerPacket": [
        "Frames frames",
        "MatchEnd match_end",
        "KickNotice kick_notice",
        "Desync desync",
    ],
    "InputCmd": ["uint32 frame_index", "fixed32 input"],
    "FrameRequest": ["uint32 from", "uint32 to"],
    "StateHash": ["uint32 frame", "fixed64 hash"],
    "Frames": ["uint32 first_frame", "repeated bytes frames"],
    "MatchEnd": ["uint32 frame_count"],
    "KickNotice": ["uint32 seat"],
    "Desync": ["uint32 frame"],
}


def build_classes() -> dict[str, Any]:
    """Do what protoc would, and return each message's class by name."""
    package = "tickspec.v1"
    file = descriptor_pb2.FileDescriptorProto(
        name="lockstep.proto", package=package, syntax="proto3"
    )
    for name, fields in MESSAGES.items():
        proto = file.message_type.add(name=name)
        if name.endswith("Packet"):
            proto.oneof_decl.add(name="msg")
        for number, declaration in enumerate(fields, 1):
            *repeated, kind, field_name = declaration.split()
            field = proto.field.add(name=field_name, number=number)
            field.label = field.LABEL_REPEATED if repeated else field.LABEL_OPTIONAL
            if kind in MESSAGES:  # Every sub-message here is a member of the oneof.
                field.type = field.TYPE_MESSAGE
                field.type_name = f".{package}.{kind}"
                field.oneof_index = 0
            else:
                field.type = getattr(field, f"TYPE_{kind.upper()}")
    pool = descriptor_pool.DescriptorPool()
    pool.AddSerializedFile(file.SerializeToString())
    return {
        name: message_factory.GetMessageClass(
            pool.FindMessageTypeByName(f"{package}.{name}")
        )
        for name in MESSAGES
    }


CLASSES = build_classes()


def decode(datagram: bytes) -> Packet | None:
    """Return None if the datagram is dropped."""
    try:
        packet = CLASSES["ClientPacket"].FromString(datagram)
    except message.DecodeError:
        return None  # room.packet.drop
    member = packet.WhichOneof("msg")
    if member is None:
        return None  # room.packet.drop
    fields = getattr(packet, member).ListFields()
    return {member: {field.name: value for field, value in fields}}


def encode(packet: Packet) -> list[bytes]:
    ((member, body),) = packet.items()
    if member == "frames":  # A frame is opaque bytes to protobuf.
        frames = [codec.encode_frame(tuple(frame)) for frame in body["frames"]]
        body = {**body, "frames": frames}
    result = CLASSES["ServerPacket"](**{member: body})
    getattr(result, member).SetInParent()  # codec.packet.encode: even if all is zero
    return [bytes(result.SerializeToString())]


class Adapter:
    def __init__(self, decode: Decode, encode: Encode) -> None:
        self.decode, self.encode = decode, encode
        self.room: Room | None = None

    def handle(self, request: Json) -> Json:
        op = request["op"]
        if op == "hello":
            return {
                "protocol": 1,
                "name": "python-google-protobuf",
                "roles": ["room"],
                "features": ["repair_budget", "kick", "end", "arbiter"],
            }
        if op == "reset":
            self.room = None  # A reset that fails must not leave the old case running.
            config = request["config"]
            self.room = Room(
                config["seats"], config["redundant_frames"], config["repair_budget"]
            )
            return {}
        if self.room is None:
            raise ValueError("no case has begun: send reset first")

        sends: Sends = []
        if op == "start":
            self.room.start()
        elif op == "tick":
            sends = self.room.tick()
        elif op == "end":
            self.room.end()
        elif op == "kick":
            sends = self.room.kick(request["seat"])
        elif op == "receive":
            packet = self.decode(bytes.fromhex(request["packet"]))
            if packet is not None:
                sends = self.room.receive(request["seat"], packet)
        else:
            raise ValueError(f"unknown op {op!r}")
        datagrams = [(seat, part) for seat, p in sends for part in self.encode(p)]
        return {"send": [{"seat": s, "packet": d.hex()} for s, d in datagrams]}


if __name__ == "__main__":
    stdio_loop.serve(Adapter(decode, encode).handle)
