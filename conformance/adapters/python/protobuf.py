"""A small protobuf codec, driven by a schema, for the types that the spec uses.

A message is a dict keyed by field name. A decoded one has every scalar and every
repeated field, and has a sub-message only if it was present.
"""

from __future__ import annotations

import math
import struct
from dataclasses import dataclass
from functools import cached_property
from typing import Any

Message = dict[str, Any]


@dataclass(frozen=True)
class Field:
    name: str
    # "uint32", "uint64", "fixed32", "fixed64", "float", "bytes", or a sub-message.
    type: str | Schema
    repeated: bool = False  # For bytes and sub-messages only: nothing is packed.
    oneof: bool = False  # For sub-messages only. A message has at most one oneof.

    @cached_property
    def wire_type(self) -> int:
        return _WIRE_TYPES[self.type] if isinstance(self.type, str) else LEN


Schema = dict[int, Field]  # By field number.


class DecodeError(ValueError):
    """The bytes are malformed, or ambiguous in a way that this codec refuses."""


VARINT, I64, LEN, I32 = 0, 1, 2, 5

_VARINT_MASKS = {"uint32": 2**32 - 1, "uint64": 2**64 - 1}
_FIXED_FORMATS = {"fixed32": "<I", "fixed64": "<Q", "float": "<f"}
_WIRE_TYPES = {
    "uint32": VARINT,
    "uint64": VARINT,
    "fixed32": I32,
    "fixed64": I64,
    "float": I32,
    "bytes": LEN,
}


def _empty(schema: Schema) -> Message:
    message: Message = {}
    for field in schema.values():
        if field.repeated:
            message[field.name] = []
        elif isinstance(field.type, str):
            message[field.name] = b"" if field.type == "bytes" else 0
    return message


# Encoding


def encode(
    schema: Schema, message: Message, shared: dict[int, bytes] | None = None
) -> bytes:
    """Leave out scalars that are zero, but write a sub-message even if it is empty.

    Messages that are encoded with one `shared` dict write a list that they share once.
    It goes by identity, so they must all outlive the dict, unchanged.
    """
    out = bytearray()
    for number, field in schema.items():
        value: Any = message.get(field.name)
        if not value and value != {}:
            continue
        kind, wire_type = field.type, field.wire_type
        tag = number << 3 | wire_type  # Every field number is below 16.
        if wire_type == VARINT:
            out.append(tag)
            _write_varint(out, value)
        elif wire_type != LEN and isinstance(kind, str):
            out.append(tag)
            out += struct.pack(_FIXED_FORMATS[kind], value)
        elif shared is not None and id(value) in shared:
            out += shared[id(value)]
        else:
            start = len(out)
            for item in value if field.repeated else (value,):
                body = item if isinstance(kind, str) else encode(kind, item, shared)
                out.append(tag)
                _write_varint(out, len(body))
                out += body
            if shared is not None and field.repeated:
                shared[id(value)] = bytes(out[start:])
    return bytes(out)


def _write_varint(out: bytearray, value: int) -> None:
    while value > 0x7F:
        out.append(value & 0x7F | 0x80)
        value >>= 7
    out.append(value)


# Decoding


def decode(schema: Schema, data: bytes) -> Message:
    """Skip unknown fields, and keep the last of repeated values. Raises DecodeError."""
    message = _empty(schema)
    chosen = None  # The field of the oneof that is set.
    at = 0
    while at < len(data):
        tag, at = _read_varint(data, at)
        number, wire_type = tag >> 3, tag & 7
        if number == 0:
            raise DecodeError("field number 0")
        value, at = _read_value(data, at, wire_type)
        field = schema.get(number)
        if field is None:
            continue
        if wire_type != field.wire_type:
            raise DecodeError(f"{field.name} has wire type {wire_type}")

        if isinstance(field.type, dict):
            value = decode(field.type, value)
        elif field.type in _VARINT_MASKS:
            value &= _VARINT_MASKS[field.type]
        elif field.type in _FIXED_FORMATS:
            (value,) = struct.unpack(_FIXED_FORMATS[field.type], value)

        if field.oneof:
            if chosen is not None:
                del message[chosen]
            chosen = field.name
        if field.repeated:
            message[field.name].append(value)
        else:
            message[field.name] = value
    return message


def _read_value(data: bytes, at: int, wire_type: int) -> tuple[Any, int]:
    """Return a varint's number or any other value's bytes, and where the value ends."""
    if wire_type == VARINT:
        return _read_varint(data, at)
    if wire_type == LEN:
        size, at = _read_varint(data, at)
    elif wire_type in (I32, I64):
        size = 4 if wire_type == I32 else 8
    else:
        raise DecodeError(f"wire type {wire_type}")
    if at + size > len(data):
        raise DecodeError("a value is cut short")
    return data[at : at + size], at + size


def _read_varint(data: bytes, at: int) -> tuple[int, int]:
    value = shift = 0
    for byte in data[at : at + 10]:
        at += 1
        value |= (byte & 0x7F) << shift
        if byte < 0x80:
            return value, at
        shift += 7
    raise DecodeError("a varint is cut short, or longer than 10 bytes")


# Decoded JSON, as in spec/stdio.md. Values of type "bytes" pass through unchanged.


def from_json(schema: Schema, source: dict[str, Any]) -> Message:
    """Give the message that `decode` would: zeros filled in, and floats of 32 bits."""
    message = _empty(schema)
    for field in schema.values():
        value = source.get(field.name)
        if value is None:
            continue
        if field.repeated:
            message[field.name] = [_value_from_json(field, item) for item in value]
        else:
            message[field.name] = _value_from_json(field, value)
    return message


def _value_from_json(field: Field, value: Any) -> Any:
    if isinstance(field.type, dict):
        return from_json(field.type, value)
    if field.type == "float":
        return _float32(float(value))  # float() reads "NaN" and "Infinity" too.
    return value if field.type == "bytes" else int(value)


def to_json(schema: Schema, message: Message) -> dict[str, Any]:
    result: dict[str, Any] = {}
    for field in schema.values():
        value = message.get(field.name)
        if value is None:
            continue
        if field.repeated:
            result[field.name] = [_value_to_json(field, item) for item in value]
        else:
            result[field.name] = _value_to_json(field, value)
    return result


def _value_to_json(field: Field, value: Any) -> Any:
    if isinstance(field.type, dict):
        return to_json(field.type, value)
    if field.type in ("uint64", "fixed64"):
        return str(value)
    if field.type == "float":
        value = _float32(value)
        if math.isnan(value):
            return "NaN"
        if math.isinf(value):
            return "Infinity" if value > 0 else "-Infinity"
    return value


def _float32(value: float) -> float:
    try:
        return float(struct.unpack("<f", struct.pack("<f", value))[0])
    except OverflowError:
        return math.copysign(math.inf, value)
