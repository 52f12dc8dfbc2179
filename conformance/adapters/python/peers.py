"""A small peer-to-peer rollback library, and a tiny game to play on it.

Each peer simulates a frame without waiting for the others' inputs, and guesses that
they are unchanged. When a guess proves wrong, it loads the state from before that frame
and simulates again. Times are in milliseconds.

There is one kind of datagram, which goes to every peer in every update. It is a list
of little-endian 32-bit words:

    ack       how many of the receiver's inputs the sender has
    checked   how many frames the sender has simulated with no guess
    checksum  of its state after those frames
    first     the frame of the first input
    input...  the sender's inputs that the receiver has not acknowledged

The match ends for everyone when a peer falls silent. A session trusts its peers and the
UDP checksum, and keeps every input in memory.
"""

from __future__ import annotations

import struct
import zlib
from dataclasses import dataclass

FRAME_MS = 16
TIMEOUT_MS = 2000
MAX_PREDICTION = 8  # How many frames a session may simulate on guesses.
MAX_INPUT_DELAY = 6
HEADER_WORDS = 4
# Each of two peers can get only so far ahead of what it has heard from the other.
MAX_DATAGRAM = 4 * (HEADER_WORDS + 2 * (MAX_PREDICTION + MAX_INPUT_DELAY + 1))


def pack(words: list[int]) -> bytes:
    return struct.pack(f"<{len(words)}I", *words)


def unpack(data: bytes) -> list[int]:
    return list(struct.unpack_from(f"<{len(data) // 4}I", data))


class Game:
    """Stands for your game. A session calls `save`, `load` and `advance`."""

    def __init__(self, players: int) -> None:
        self.positions = [0] * players
        self.wind = 1

    def save(self) -> bytes:
        return pack(self.positions)

    def load(self, state: bytes) -> None:
        self.positions = unpack(state)

    def advance(self, frame: int, inputs: list[int]) -> None:
        for seat, buttons in enumerate(inputs):
            moved = 31 * self.positions[seat] + buttons + self.wind
            self.positions[seat] = moved % 2**32


@dataclass
class Peer:
    acked: int  # How many of our inputs it has.
    lead: int = 0  # How many frames it thinks that it is ahead of us.
    heard_at: int | None = None


class Session:
    """One player's end of a match. Every player must give the same `input_delay`."""

    def __init__(self, game: Game, seat: int, players: int, input_delay: int) -> None:
        if not 0 <= input_delay <= MAX_INPUT_DELAY:
            raise ValueError(f"input_delay must be from 0 to {MAX_INPUT_DELAY}")
        self.frame = 0  # The next to simulate.
        self.running = False  # Whether every peer has been heard from.
        self.timed_out = False
        self.desynced = False

        self._game = game
        self._seat = seat
        self._input_delay = input_delay
        self._peers = {n: Peer(input_delay) for n in range(players) if n != seat}
        # The real inputs, by seat and then by frame. The first few frames have none.
        self._inputs = [[0] * input_delay for _ in range(players)]
        # For each frame that may yet be rolled back: the state before it, and the
        # inputs that it was simulated with.
        self._states = {0: game.save()}
        self._used: dict[int, list[int]] = {}
        self._checked = 0  # How many frames are known to be right.
        self._checksums = [zlib.crc32(self._states[0])]  # By that count.
        self._started_at: int | None = None
        self._next_frame_at = 0

    def add_local_input(self, buttons: int) -> None:
        """Only the first call in each frame counts, since its input may have been sent."""
        mine = self._inputs[self._seat]
        if len(mine) == self.frame + self._input_delay:
            mine.append(buttons)

    def receive(self, now: int, sender: int, datagram: bytes) -> None:
        if sender not in self._peers or len(datagram) < 4 * HEADER_WORDS:
            return
        ack, checked, checksum, first, *inputs = unpack(datagram)
        peer = self._peers[sender]
        peer.heard_at = now
        peer.acked = max(peer.acked, ack)
        theirs = self._inputs[sender]
        if first <= len(theirs) <= first + len(inputs):
            theirs += inputs[len(theirs) - first :]
            peer.lead = len(theirs) - ack
        if checked <= self._checked and checksum != self._checksums[checked]:
            self.desynced = True

    def update(self, now: int) -> list[tuple[int, bytes]]:
        """Simulate at most one new frame. Return the datagrams to send, by seat."""
        self._watch_peers(now)
        if self.timed_out:
            return []
        self._correct_guesses()
        if self._may_advance(now):
            self._simulate(self.frame)
            self.frame += 1
            # Time sync: a peer that is ahead has all the rollbacks, so it slows down.
            length = FRAME_MS * 5 // 4 if self._frames_ahead() > 1 else FRAME_MS
            self._next_frame_at = max(self._next_frame_at, now - FRAME_MS) + length
        return [(seat, self._datagram(seat)) for seat in self._peers]

    def _watch_peers(self, now: int) -> None:
        if self._started_at is None:
            self._started_at = now
        self.running = all(peer.heard_at is not None for peer in self._peers.values())
        for peer in self._peers.values():
            silent_since = self._started_at if peer.heard_at is None else peer.heard_at
            if now - silent_since >= TIMEOUT_MS:
                self.timed_out = True

    def _correct_guesses(self) -> None:
        for frame in range(self._checked, self.frame):
            if self._used[frame] != self._inputs_for(frame):
                self._roll_back(frame)
                break
        known = min(len(inputs) for inputs in self._inputs)
        while self._checked < min(known, self.frame):
            del self._states[self._checked], self._used[self._checked]
            self._checked += 1
            self._checksums.append(zlib.crc32(self._states[self._checked]))

    def _roll_back(self, first_wrong: int) -> None:
        self._game.load(self._states[first_wrong])
        for frame in range(first_wrong, self.frame):
            self._simulate(frame)

    def _may_advance(self, now: int) -> bool:
        has_input = len(self._inputs[self._seat]) > self.frame + self._input_delay
        may_guess = self.frame - self._checked < MAX_PREDICTION
        return self.running and has_input and may_guess and now >= self._next_frame_at

    def _inputs_for(self, frame: int) -> list[int]:
        """Each seat's real input, or else a guess: the last that it gave."""
        return [
            inputs[min(frame, len(inputs) - 1)] if inputs else 0
            for inputs in self._inputs
        ]

    def _simulate(self, frame: int) -> None:
        self._used[frame] = self._inputs_for(frame)
        self._game.advance(frame, self._used[frame])
        self._states[frame + 1] = self._game.save()

    def _frames_ahead(self) -> float:
        """Latency adds to the lead that each end sees, so the difference is free of it."""
        mine = len(self._inputs[self._seat])
        return max(
            (mine - len(self._inputs[seat]) - peer.lead) / 2
            for seat, peer in self._peers.items()
        )

    def _datagram(self, seat: int) -> bytes:
        mine = self._inputs[self._seat]
        peer = self._peers[seat]
        first = peer.acked  # Resend every input that has not been acknowledged.
        ack = len(self._inputs[seat])
        return pack([ack, self._checked, self._checksums[-1], first, *mine[first:]])
