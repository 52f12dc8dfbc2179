"""Input words, frames and lockstep packets: spec/codec.md.

A packet is a message with one key, its member. Its frames are lists of words.
"""

from __future__ import annotations

import struct
from functools import lru_cache
from typing import Any

import protobuf
from protobuf import DecodeError, Field, Message, Schema

Json = dict[str, Any]

# Input words

WORD_FIELDS = ("buttons", "angle", "strength", "aim")  # codec.word.layout


def pack_word(fields: dict[str, int]) -> int:
    return int.from_bytes(bytes(fields.get(name, 0) for name in WORD_FIELDS), "little")


def unpack_word(word: int) -> dict[str, int]:
    return dict(zip(WORD_FIELDS, word.to_bytes(4, "little")))


# Frames


@lru_cache  # A frame is sent in several tails.
def encode_frame(inputs: tuple[int, ...]) -> bytes:
    # codec.frame.encode
    mask = sum(1 << seat for seat, word in enumerate(inputs) if word)
    words = [word for word in inputs if word]
    return struct.pack(f"<H{len(words)}I", mask, *words)


def decode_frame(data: bytes, seats: int) -> list[int]:
    """Raises DecodeError if the frame is rejected."""
    mask = int.from_bytes(data[:2], "little")
    active = [seat for seat in range(seats) if mask >> seat & 1]
    # codec.frame.reject
    if mask >> seats:
        raise DecodeError("the mask names a seat that the match lacks")
    if len(data) != 2 + 4 * len(active):
        raise DecodeError("the frame's length does not fit its mask")
    words = struct.unpack_from(f"<{len(active)}I", data, 2)
    if 0 in words:
        raise DecodeError("the frame holds a word of zero")
    # codec.frame.decode
    inputs = [0] * seats
    for seat, word in zip(active, words):
        inputs[seat] = word
    return inputs


# Packets

INPUT_CMD = {1: Field("frame_index", "uint32"), 2: Field("input", "fixed32")}
FRAME_REQUEST = {1: Field("from", "uint32"), 2: Field("to", "uint32")}
STATE_HASH = {1: Field("frame", "uint32"), 2: Field("hash", "fixed64")}

FRAMES = {1: Field("first_frame", "uint32"), 2: Field("frames", "bytes", repeated=True)}
MATCH_END = {1: Field("frame_count", "uint32")}
KICK_NOTICE = {1: Field("seat", "uint32")}
DESYNC = {1: Field("frame", "uint32")}

CLIENT_PACKET = {
    1: Field("input_cmd", INPUT_CMD, oneof=True),
    2: Field("frame_request", FRAME_REQUEST, oneof=True),
    3: Field("state_hash", STATE_HASH, oneof=True),
}
SERVER_PACKET = {
    1: Field("frames", FRAMES, oneof=True),
    2: Field("match_end", MATCH_END, oneof=True),
    3: Field("kick_notice", KICK_NOTICE, oneof=True),
    4: Field("desync", DESYNC, oneof=True),
}


def encode_packet(
    schema: Schema, packet: Message, shared: dict[int, bytes] | None = None
) -> bytes:
    # codec.packet.encode
    if "frames" in packet:
        body = packet["frames"]
        frames = [encode_frame(tuple(inputs)) for inputs in body["frames"]]
        packet = {"frames": {**body, "frames": frames}}
    return protobuf.encode(schema, packet, shared)


def decode_packet(schema: Schema, datagram: bytes, seats: int = 0) -> Message | None:
    """Return None if the datagram is dropped. Only `Frames` needs `seats`."""
    try:
        packet = protobuf.decode(schema, datagram)  # codec.packet.decode
        if "frames" in packet:
            body = packet["frames"]
            body["frames"] = [decode_frame(data, seats) for data in body["frames"]]
    except DecodeError:
        return None  # codec.packet.reject, codec.packet.frames
    return packet if _is_acceptable(packet, seats) else None


def _is_acceptable(packet: Message, seats: int) -> bool:
    if "frames" in packet:  # codec.packet.frames
        first, frames = packet["frames"]["first_frame"], packet["frames"]["frames"]
        return first + len(frames) <= 2**32 and all(len(f) == seats for f in frames)
    return bool(packet)  # codec.packet.reject: no member, or none in the schema


class Wire:
    """Converts one direction's packets to and from a step's `packet` field.

    That is a hex datagram, or decoded JSON if `messages` is set: see spec/stdio.md.
    """

    def __init__(self, schema: Schema, messages: bool, seats: int = 0) -> None:
        self.schema = schema
        self.messages = messages
        self.seats = seats

    def read(self, value: Any) -> Message | None:
        """Return None if the packet is dropped."""
        if not self.messages:
            return decode_packet(self.schema, bytes.fromhex(value), self.seats)
        packet = protobuf.from_json(self.schema, value)
        return packet if _is_acceptable(packet, self.seats) else None

    def write(
        self, packet: Message, shared: dict[int, bytes] | None = None
    ) -> str | Json:
        if self.messages:
            return protobuf.to_json(self.schema, packet)
        return encode_packet(self.schema, packet, shared).hex()


# Steps


class Steps:
    def __init__(self, config: Json, _messages: bool) -> None:
        self.seats: int = config["seats"]
        # The role covers only the first two members in each direction.
        self.client = {number: CLIENT_PACKET[number] for number in (1, 2)}
        self.server = {number: SERVER_PACKET[number] for number in (1, 2)}

    def step(self, request: Json) -> Json:
        op = request["op"]
        if op == "pack_word":
            return {"word": pack_word(request["fields"])}
        if op == "unpack_word":
            return {"fields": unpack_word(request["word"])}
        if op == "encode_frame":
            return {"bytes": encode_frame(tuple(request["inputs"])).hex()}
        if op == "decode_frame":
            data = bytes.fromhex(request["bytes"])
            try:
                return {"inputs": decode_frame(data, self.seats)}
            except DecodeError:
                return {"rejected": True}

        schema = self.client if op.endswith("_client") else self.server
        if op in ("encode_client", "encode_server"):
            message = protobuf.from_json(schema, request["message"])
            return {"bytes": encode_packet(schema, message).hex()}
        if op in ("decode_client", "decode_server"):
            packet = decode_packet(schema, bytes.fromhex(request["bytes"]), self.seats)
            if packet is None:
                return {"rejected": True}
            return {"message": protobuf.to_json(schema, packet)}
        raise ValueError(f"unknown op {op!r}")
