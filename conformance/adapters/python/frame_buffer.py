"""Ordering, duplicates and gap reports: spec/frame_buffer.md."""

from __future__ import annotations

import heapq
from collections.abc import Callable
from typing import Any

Json = dict[str, Any]
Gap = tuple[int, int]  # Both ends are included.


class FrameBuffer:
    def __init__(self, on_gap: Callable[[Gap], None]) -> None:
        self.on_gap = on_gap
        self.next = 0
        self.held: dict[int, list[int]] = {}
        self.numbers: list[int] = []  # The keys of `held`, as a heap.
        self.last_gap: Gap | None = None

    # Adding

    def add(self, frame: int, inputs: list[int]) -> bool:
        """Return whether the frame was accepted."""
        if frame < self.next:  # frame_buffer.add.old
            return False
        if frame in self.held:  # frame_buffer.add.duplicate
            return False
        # frame_buffer.add.accept
        self.held[frame] = inputs
        heapq.heappush(self.numbers, frame)
        self._look_for_gap()
        return True

    # Consuming

    def consume(self) -> tuple[int, list[int]] | None:
        """Return the next frame's number and inputs, if it is ready."""
        if self.next not in self.held:  # frame_buffer.consume.wait
            return None
        # frame_buffer.consume.next
        frame = heapq.heappop(self.numbers)
        inputs = self.held.pop(frame)
        self.next += 1
        self.last_gap = None
        self._look_for_gap()
        return frame, inputs

    # Gaps

    def _look_for_gap(self) -> None:
        if not self.held or self.next in self.held:  # frame_buffer.gap.quiet
            return
        gap = (self.next, self.numbers[0] - 1)
        if gap != self.last_gap:  # frame_buffer.gap.report
            self.last_gap = gap
            self.on_gap(gap)


# Steps


class Steps:
    def __init__(self, _config: Json, _messages: bool) -> None:
        self.gaps: list[Gap] = []
        self.buffer = FrameBuffer(self.gaps.append)

    def step(self, request: Json) -> Json:
        op = request["op"]
        self.gaps.clear()
        reply: Json = {}
        if op == "add":
            inputs = request.get("inputs") or []
            reply["accepted"] = self.buffer.add(request["frame"], inputs)
        elif op == "consume":
            ready = self.buffer.consume()
            if ready is not None:
                reply["frame"], reply["inputs"] = ready
        else:
            raise ValueError(f"unknown op {op!r}")
        reply["gaps"] = list(self.gaps)
        # frame_buffer.state.counts
        reply["next"] = self.buffer.next
        reply["buffered"] = len(self.buffer.held)
        return reply
