"""The lockstep server: spec/room.md.

`Room` takes and returns decoded packets, such as `{"input_cmd": {"input": 7}}`, and
knows no wire format or transport. Only `Steps` uses the codec.
"""

from __future__ import annotations

import enum
from collections import Counter
from typing import Any

import codec

Json = dict[str, Any]
Packet = dict[str, Any]
Sends = list[tuple[int, Packet]]  # Each packet with the seat that it goes to.

# room.send.size: 16 frames of 16 seats take at most 1,097 bytes.
FRAMES_PER_PACKET = 16
END_ANNOUNCEMENTS = 30
HASH_WINDOW = 256


class State(enum.Enum):
    WAITING = enum.auto()
    RUNNING = enum.auto()
    ENDED = enum.auto()


class Room:
    def __init__(
        self, seats: int, redundant_frames: int = 3, repair_budget: int = 256
    ) -> None:
        self.seats = seats
        self.redundant_frames = max(redundant_frames, 1)
        self.repair_budget = repair_budget
        self.state = State.WAITING
        self.pending = [0] * seats
        self.history: list[tuple[int, ...]] = []
        self.budgets = [repair_budget] * seats
        self.remaining = list(range(seats))  # The seats that are not kicked.
        self.announcements_left = END_ANNOUNCEMENTS
        self.reports: dict[int, dict[int, int]] = {}  # Hashes by frame, then by seat.

    # Starting

    def start(self) -> None:
        if self.state is State.WAITING:  # room.start.once
            self.state = State.RUNNING

    # Receiving

    def receive(self, seat: int, packet: Packet) -> Sends:
        """Act on a `ClientPacket`. A number that is zero may be absent."""
        if seat not in self.remaining:  # room.kick.ignore
            return []
        if "input_cmd" in packet:
            if self.state is State.RUNNING:  # room.input.running
                # room.input.latest, room.input.seat, room.input.frame_index
                self.pending[seat] = packet["input_cmd"].get("input", 0)
        elif "frame_request" in packet:
            body = packet["frame_request"]
            return self._repair(seat, body.get("from", 0), body.get("to", 0))
        elif "state_hash" in packet:
            body = packet["state_hash"]
            return self._report(seat, body.get("frame", 0), int(body.get("hash", 0)))
        return []

    # Ticking

    def tick(self) -> Sends:
        self.budgets = [self.repair_budget] * self.seats  # room.budget.refill
        if self.state is State.WAITING:  # room.start.waiting
            return []
        if self.state is State.ENDED:  # room.end.final
            return self._announce_end()
        # room.tick.frame, room.input.held, room.history.immutable
        self.history.append(tuple(self.pending))
        count = len(self.history)
        self.reports.pop(count - HASH_WINDOW - 1, None)
        # room.tail.everyone, room.tail.length
        first = max(count - self.redundant_frames, 0)
        return self._to_everyone(self._frames(first, count))

    # Repair

    def _repair(self, seat: int, first: int, last: int) -> Sends:
        # room.repair.answer, room.budget.limit, room.budget.full
        stop = min(last + 1, len(self.history), first + self.budgets[seat])
        if stop <= first:  # room.repair.nothing
            return []
        self.budgets[seat] -= stop - first
        # room.repair.range, room.repair.private
        return [
            (seat, self._frames(start, min(start + FRAMES_PER_PACKET, stop)))
            for start in range(first, stop, FRAMES_PER_PACKET)
        ]

    # Sending

    def _frames(self, start: int, stop: int) -> Packet:
        return {"frames": {"first_frame": start, "frames": self.history[start:stop]}}

    def _to_everyone(self, packet: Packet) -> Sends:
        return [(seat, packet) for seat in self.remaining]

    # Kicking

    def kick(self, seat: int) -> Sends:
        return self._kick([seat] if seat in self.remaining else [])

    def _kick(self, seats: list[int]) -> Sends:
        for seat in seats:
            self.pending[seat] = 0  # room.kick.zero
            self.remaining.remove(seat)
        sends: Sends = []
        for seat in seats:
            sends += self._to_everyone({"kick_notice": {"seat": seat}})
        return sends

    # Ending

    def end(self) -> None:
        if self.state is State.RUNNING:  # room.end.final
            self.state = State.ENDED

    def _announce_end(self) -> Sends:
        # room.end.announce
        if self.announcements_left == 0:
            return []
        self.announcements_left -= 1
        return self._to_everyone({"match_end": {"frame_count": len(self.history)}})

    # The arbiter

    def _report(self, seat: int, frame: int, state_hash: int) -> Sends:
        # room.arbiter.report
        age = len(self.history) - frame
        if self.state is not State.RUNNING or not 1 <= age <= HASH_WINDOW:
            return []
        reports = self.reports.setdefault(frame, {})
        if seat in reports:
            return []
        reports[seat] = state_hash

        votes = {voter: reports[voter] for voter in self.remaining if voter in reports}
        leader, count = Counter(votes.values()).most_common(1)[0]
        if 2 * count > len(self.remaining):  # room.arbiter.majority
            return self._kick([voter for voter in votes if votes[voter] != leader])
        if len(votes) == len(self.remaining):  # room.arbiter.desync
            return self._to_everyone({"desync": {"frame": frame}})
        return []


# Steps


class Steps:
    def __init__(self, config: Json, messages: bool) -> None:
        self.room = Room(
            config["seats"], config["redundant_frames"], config["repair_budget"]
        )
        self.incoming = codec.Wire(codec.CLIENT_PACKET, messages)
        self.outgoing = codec.Wire(codec.SERVER_PACKET, messages)

    def step(self, request: Json) -> Json:
        op = request["op"]
        sends: Sends = []
        if op == "start":
            self.room.start()
        elif op == "tick":
            sends = self.room.tick()
        elif op == "end":
            self.room.end()
        elif op == "kick":
            sends = self.room.kick(request["seat"])
        elif op == "receive":
            packet = self.incoming.read(request["packet"])  # room.packet.accept
            if packet is not None:  # room.packet.drop
                sends = self.room.receive(request["seat"], packet)
        else:
            raise ValueError(f"unknown op {op!r}")

        send: list[Json] = []
        previous = written = None
        for seat, packet in sends:
            if packet is not previous:  # Encode a packet for everyone only once.
                previous, written = packet, self.outgoing.write(packet)
            send.append({"seat": seat, "packet": written})
        return {"send": send}
