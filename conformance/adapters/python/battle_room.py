"""The room behind another game's packets, ../battle/battle.proto, on Google's protobuf.

With no flag it is an adapter. With the flags of udp_room.py it is a server.
"""

from __future__ import annotations

import importlib
import struct
import sys
import tempfile
from pathlib import Path
from typing import Any

from google.protobuf import message  # type: ignore[import, unused-ignore]

import stdio_loop
import udp_room
from google_room import Adapter
from room import Packet

VERSION = 3
MAX_DATAGRAM = 1200


def compile_schema() -> Any:
    """Run protoc, which a real game does in its build."""
    protoc = importlib.import_module("grpc_tools.protoc")
    source = Path(__file__).resolve().parent.parent / "battle"
    with tempfile.TemporaryDirectory() as folder:
        protoc.main(["protoc", f"-I{source}", f"--python_out={folder}", "battle.proto"])
        sys.path.append(folder)
        return importlib.import_module("battle_pb2")


battle = compile_schema()


def decode(datagram: bytes) -> Packet | None:
    try:
        packet = battle.C2s.FromString(datagram)
    except (message.DecodeError, UnicodeDecodeError, RecursionError):
        return None
    member = packet.WhichOneof("body") if packet.version == VERSION else None
    if member == "move":
        return {"input_cmd": {"input": packet.move.bits}}
    if member == "resend" and packet.resend.first >= 0:
        return {
            "frame_request": {"from": packet.resend.first, "to": packet.resend.last}
        }
    if member == "checksum":
        return {
            "state_hash": {
                "frame": packet.checksum.frame,
                "hash": packet.checksum.value,
            }
        }
    return None


def encode_frame(inputs: list[int]) -> bytes:
    mask = sum(1 << seat for seat, word in enumerate(inputs) if word)
    words = [word for word in inputs if word]
    return struct.pack(f">H{len(words)}I", mask, *words)


def encode_turns(start: int, data: list[bytes]) -> list[bytes]:
    packet = battle.S2c(server_time=1_800_000_000, turns={"start": start, "data": data})
    if packet.ByteSize() <= MAX_DATAGRAM:
        return [packet.SerializeToString()]
    half = len(data) // 2
    return encode_turns(start, data[:half]) + encode_turns(start + half, data[half:])


def encode(packet: Packet) -> list[bytes]:
    ((member, body),) = packet.items()
    if member == "frames":
        data = [encode_frame(frame) for frame in body["frames"]]
        return encode_turns(body["first_frame"], data)
    if member == "match_end":
        member, body = "game_over", {"turn_count": body["frame_count"]}
    result = battle.S2c(**{member: body})
    getattr(result, member).SetInParent()
    return [result.SerializeToString()]


if __name__ == "__main__":
    if sys.argv[1:]:
        udp_room.main(decode, encode)
    else:
        stdio_loop.serve(Adapter(decode, encode).handle)
