"""The JSON report on stdin must have a failure that has shrunk to at most 10 changes."""

import json
import sys
from pathlib import Path

MOST_CHANGES = 10


def has_few_changes(saved: str) -> bool:
    changes = [line for line in saved.splitlines() if "- change:" in line]
    has_runs = any("ticks:" in line or "count:" in line for line in changes)
    return 0 < len(changes) <= MOST_CHANGES and not has_runs


failures = json.load(sys.stdin)["failures"]
assert any(has_few_changes(Path(each["repro"]).read_text()) for each in failures)
print("found and shrunk:", ", ".join(each["rule"] for each in failures))
