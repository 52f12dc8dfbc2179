"""Has tickspec, which must be on PATH, check netcode that keeps its own time."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

TESTS = Path(__file__).resolve().parent


class Matches(unittest.TestCase):
    def setUp(self) -> None:
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)
        for source in TESTS.parent.glob("*.py"):
            shutil.copy(source, self.folder)
        shutil.copy(TESTS / "retrying.py", self.folder / "stack.py")
        self.adapter = self.folder / "adapter.py"
        # Only the stack is left, since `doctor` tries every role.
        text = re.sub(r".*# role: (?!stack).*", "", self.adapter.read_text())
        self.adapter.write_text(text)

    def tickspec(self, command: str, retry_with: str) -> str:
        ran = subprocess.run(
            ["tickspec", *command.split(), "--", sys.executable, "adapter.py"],
            cwd=self.folder,
            env={**os.environ, "RETRY_WITH": retry_with},
            capture_output=True,
            encoding="utf-8",
            check=False,
        )
        return ran.stdout + ran.stderr

    def test_retries_pass_on_the_virtual_clock(self) -> None:
        for retry_with in ("monotonic", "asyncio", "sleep"):
            with self.subTest(retry_with):
                report = self.tickspec("doctor", retry_with)
                self.assertRegex(report, "ok .* take their time from `now`")
                report = self.tickspec("check --case stack/outage/total", retry_with)
                self.assertIn("PASS: 1 passed", report)

    def test_retries_are_found_out_on_the_real_clock(self) -> None:
        text = self.adapter.read_text().replace("import virtual_clock", "")
        self.adapter.write_text(text.replace("virtual_clock.wrap", "host.wrap"))
        for retry_with in ("monotonic", "asyncio"):
            with self.subTest(retry_with):
                # On a busy machine, even two matches at full speed differ.
                report = self.tickspec("doctor", retry_with)
                self.assertRegex(report, "follow the real clock|act differently")
