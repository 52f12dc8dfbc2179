"""A message is JSON, after its length in four bytes."""

import json
from typing import Any

HEADER = 4
Message = dict[str, Any]


def encode(message: Message) -> bytes:
    return json.dumps(message, separators=(",", ":")).encode()


def with_length(body: bytes) -> bytes:
    return len(body).to_bytes(HEADER, "big") + body


def length_in(header: bytes) -> int:
    return int.from_bytes(header, "big")
