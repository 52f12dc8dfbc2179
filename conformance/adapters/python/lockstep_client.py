"""The lockstep client: spec/lockstep_client.md.

`LockstepClient` takes and returns decoded packets. Only `Steps` uses the codec.
"""

from __future__ import annotations

from typing import Any

import codec

Json = dict[str, Any]
Packet = dict[str, Any]

MAX_REQUESTS = 4
MAX_REQUESTED_FRAMES = 256


class LockstepClient:
    def __init__(self, window: int = 4096, retry_ms: int = 200) -> None:
        self.window = window
        self.retry_ms = retry_ms
        self.clock = 0
        self.next = 0
        self.horizon = 0
        self.end_known = False
        self.held: dict[int, list[int]] = {}
        # When each missing frame may next be asked for. Frames only ever join above
        # all the others, so the keys stay in ascending order.
        self.missing: dict[int, int] = {}
        self.surveyed = 0  # Each frame below this is consumed, held or in `missing`.

    # Inputs

    def tick(self, elapsed_ms: int, word: int) -> list[Packet]:
        self.clock += elapsed_ms
        # lockstep_client.input.every_tick, lockstep_client.input.frame_index
        command = {"input_cmd": {"frame_index": self.next, "input": word}}
        return [command, *self._repair()]

    # Frames

    def receive(self, packet: Packet) -> None:
        if "frames" in packet:
            self._store(packet["frames"]["first_frame"], packet["frames"]["frames"])
        elif "match_end" in packet:
            self._end(packet["match_end"]["frame_count"])

    def _store(self, first: int, frames: list[list[int]]) -> None:
        # lockstep_client.window.bound
        if frames and not self.end_known:
            self.horizon = max(self.horizon, first + len(frames))
        stop = self._stop()
        for frame, inputs in enumerate(frames, first):
            if self.next <= frame < stop:  # lockstep_client.window.store
                self.held.setdefault(frame, inputs)  # lockstep_client.frames.content
                self.missing.pop(frame, None)

    def _stop(self) -> int:
        """The first frame that is beyond the window, or not below the horizon."""
        return min(self.next + self.window, self.horizon)

    def consume(self, limit: int) -> list[tuple[int, list[int]]]:
        """Return the number and inputs of each frame that is ready, up to `limit`."""
        ready: list[tuple[int, list[int]]] = []
        while len(ready) < limit and self.next in self.held:
            # lockstep_client.frames.order
            ready.append((self.next, self.held.pop(self.next)))
            self.next += 1
        return ready

    # Repair

    def _repair(self) -> list[Packet]:
        # lockstep_client.repair.ask, lockstep_client.repair.late_join
        stop = self._stop()
        for frame in range(max(self.surveyed, self.next), stop):
            if frame not in self.held:
                self.missing[frame] = self.clock
        self.surveyed = stop

        # lockstep_client.repair.every_gap, lockstep_client.repair.needed,
        # lockstep_client.repair.exact
        ranges: list[dict[str, int]] = []
        asked = 0
        for frame, due in self.missing.items():
            if due > self.clock:  # lockstep_client.repair.pace
                continue
            if ranges and ranges[-1]["to"] == frame - 1:
                ranges[-1]["to"] = frame
            elif len(ranges) < MAX_REQUESTS:  # lockstep_client.repair.limit
                ranges.append({"from": frame, "to": frame})
            else:
                break
            # lockstep_client.repair.retry
            self.missing[frame] = self.clock + self.retry_ms
            asked += 1
            if asked == MAX_REQUESTED_FRAMES:  # lockstep_client.repair.limit
                break
        return [{"frame_request": request} for request in ranges]

    # The end of the match

    def _end(self, count: int) -> None:
        # lockstep_client.end.count
        if self.end_known or count < self.next:
            return
        self.end_known = True
        self.horizon = count
        self.held = {n: inputs for n, inputs in self.held.items() if n < count}
        self.missing = {n: due for n, due in self.missing.items() if n < count}

    @property
    def finished(self) -> bool:
        # lockstep_client.end.finished
        return self.end_known and self.next == self.horizon

    # State hashes

    def report_hash(self, frame: int, state_hash: int) -> list[Packet]:
        if frame >= self.next:  # lockstep_client.hash.consumed
            return []
        # lockstep_client.hash.report
        return [{"state_hash": {"frame": frame, "hash": state_hash}}]


# Steps


class Steps:
    def __init__(self, config: Json, messages: bool) -> None:
        self.client = LockstepClient(config["window"], config["retry_ms"])
        self.incoming = codec.Wire(codec.SERVER_PACKET, messages, config["seats"])
        self.outgoing = codec.Wire(codec.CLIENT_PACKET, messages)

    def step(self, request: Json) -> Json:
        op = request["op"]
        reply: Json = {}
        sends: list[Packet] = []
        if op == "tick":
            sends = self.client.tick(request["elapsed_ms"], request["input"])
        elif op == "receive":
            packet = self.incoming.read(request["packet"])
            if packet is not None:  # lockstep_client.packet.drop
                self.client.receive(packet)
        elif op == "consume":
            ready = self.client.consume(request["limit"])
            reply["frames"] = [{"frame": n, "inputs": inputs} for n, inputs in ready]
        elif op == "report_hash":
            sends = self.client.report_hash(request["frame"], int(request["hash"]))
        else:
            raise ValueError(f"unknown op {op!r}")
        reply["send"] = [{"packet": self.outgoing.write(packet)} for packet in sends]
        reply["finished"] = self.client.finished
        return reply
