"""The JSON-lines loop of spec/stdio.md. It holds no netcode."""

from __future__ import annotations

import contextlib
import json
import sys
import traceback
from collections.abc import Callable
from typing import Any

Json = dict[str, Any]

_loads = json.JSONDecoder().raw_decode
_dumps = json.JSONEncoder(
    separators=(",", ":"), allow_nan=False, check_circular=False
).encode


def serve(handle: Callable[[Json], Json]) -> None:
    """Answer each request on stdin with `handle(request)`, until the input ends."""
    # Binary streams keep newlines and encoding the same on every platform. A stray
    # print() goes to stderr, where it cannot be taken for a reply.
    with contextlib.ExitStack() as stack:
        source = stack.enter_context(open(sys.stdin.fileno(), "rb", closefd=False))
        sink = stack.enter_context(open(sys.stdout.fileno(), "wb", closefd=False))
        stack.enter_context(contextlib.redirect_stdout(sys.stderr))
        partial = b""
        while chunk := source.read1(1 << 16):
            *lines, partial = (partial + chunk).split(b"\n")
            for line in lines:
                sink.write(_answer(handle, line))
            sink.flush()  # stdio.reply.line: the next read may wait
        sink.write(_answer(handle, partial))


def _answer(handle: Callable[[Json], Json], line: bytes) -> bytes:
    if not line.strip():
        return b""
    request_id = None
    try:
        request, _ = _loads(line.decode())
        request_id = request["id"]
        reply = _encode({"id": request_id, **handle(request)})
    except Exception as error:  # noqa: BLE001 (stdio.reply.alive)
        traceback.print_exc()
        reply = _dumps({"id": request_id, "error": f"{type(error).__name__}: {error}"})
    return reply.encode() + b"\n"


def _encode(reply: Json) -> str:
    try:
        return _dumps(reply)
    except ValueError:
        # JSON has no NaN or infinity, so the protocol takes their names as strings.
        return _dumps(json.loads(json.dumps(reply), parse_constant=str))
