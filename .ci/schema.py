"""Checks the exported JSON Schema against the real lines of every role, in both packet forms."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from jsonschema import Draft202012Validator

ADAPTER = (
    Path(__file__).resolve().parent.parent / "conformance/adapters/python/adapter.py"
)


def shape(value: Any) -> object:
    """What the schema can tell of a value. The validator is slow, so it gets each shape once."""
    match value:
        case dict():
            return frozenset((key, shape(item)) for key, item in value.items())
        case list():
            return min(len(value), 3), frozenset(map(shape, value))
        case str():
            is_hex = set(value) <= set("0123456789abcdef")
            return (value.isdigit(), len(value) % 2) if is_hex else value
        case int() | float():
            return type(value), value < 0, int(abs(value)).bit_length() // 8
    return value


def record(folder: Path, adapter: list[str]) -> None:
    """Be an adapter that saves both sides of the exchange."""
    with tempfile.NamedTemporaryFile(dir=folder, suffix=".log", delete=False) as log:
        pipe = subprocess.PIPE
        inner = subprocess.Popen(adapter, stdin=pipe, stdout=pipe)
        assert inner.stdin and inner.stdout
        for request in sys.stdin.buffer:
            inner.stdin.write(request)
            inner.stdin.flush()
            reply = inner.stdout.readline()
            log.write(request + reply)
            log.flush()
            sys.stdout.buffer.write(reply)
            sys.stdout.buffer.flush()


def check(folder: Path, adapter: list[str]) -> None:
    subprocess.run(["tickspec", "export", folder], check=True, capture_output=True)
    definitions = json.loads((folder / "stdio.schema.json").read_text())["$defs"]

    def validator(name: str) -> Any:
        return Draft202012Validator({"$ref": f"#/$defs/{name}", "$defs": definitions})

    words = [
        "check",
        "--case",
        "*/*/2?",
        "--cases",
        "22",
        "--",
        sys.executable,
        __file__,
    ]
    subprocess.run(
        ["tickspec", *words, folder, *adapter], check=True, capture_output=True
    )
    seen: set[tuple[str, str]] = set()
    shapes = set()
    for log in folder.glob("*.log"):
        lines, role = map(json.loads, log.read_bytes().splitlines()), "hello"
        for request, reply in zip(lines, lines):
            role = request.get("role", role)
            seen.add((role, request["op"]))
            for side, line in (("request", request), ("reply", reply)):
                if (form := (role, side, shape(line))) not in shapes:
                    shapes.add(form)
                    validator(f"{role}.{side}").validate(line)
    assert len({role for role, _ in seen}) == 9, seen
    for wrong in (
        {"id": 1, "op": "kick"},
        {"id": 1, "op": "dance"},
        {"id": 1, "op": "receive", "seat": 0, "packet": "xyz"},
    ):
        assert not validator("room.request").is_valid(wrong), wrong
    chapter = (folder / "spec/server.md").read_text().splitlines()
    for mark, side in (("    < ", "event"), ("    > ", "request")):
        examples = [
            line.removeprefix(mark) for line in chapter if line.startswith(mark)
        ]
        assert examples
        for example in examples:
            validator(f"driver.{side}").validate(json.loads(example))
    assert not validator("driver.event").is_valid({"ev": "frame", "inputs": [7]})
    print(f"the schema describes {len(seen)} kinds of step")


def main() -> None:
    if len(sys.argv) > 1:
        return record(Path(sys.argv[1]), sys.argv[2:])
    for adapter in (
        ["tickspec", "adapter"],
        [sys.executable, str(ADAPTER), "--messages"],
    ):
        with tempfile.TemporaryDirectory() as folder:
            check(Path(folder), adapter)


if __name__ == "__main__":
    main()
