"""A small lockstep netcode: players send inputs to a relay, which sends back frames.

The host hands each datagram to `receive`, and calls `tick` for the ones to send.
Times are in milliseconds. A datagram is a list of little-endian 32-bit words:

    JOIN                      player to server, repeated until it is answered
    WELCOME seat              server to player
    DATA ack first word...    both ways, in every tick
"""

from __future__ import annotations

import struct

JOIN, WELCOME, DATA = 1, 2, 3
RETRY_MS = 100
TIMEOUT_MS = 2000
MAX_WORDS = 64
MAX_DATAGRAM = 4 * (3 + MAX_WORDS)
MAX_AHEAD = 32  # How many inputs a player may give before the first comes back.


def pack(*words: int) -> bytes:
    return struct.pack(f"<{len(words)}I", *words)


def unpack(datagram: bytes) -> list[int]:
    if len(datagram) % 4:
        return []
    return [word for (word,) in struct.iter_unpack("<I", datagram)]


class Stream:
    """One end of a link that delivers words once and in order."""

    def __init__(self) -> None:
        self.outgoing: list[int] = []
        self.sent = self.acked = 0  # Counts of outgoing words.
        self.incoming: list[int] = []
        self.early: dict[int, int] = {}  # Words that wait behind a gap, by index.
        self.heard_at = self.resend_at = 0

    def receive(self, now: int, words: list[int]) -> None:
        self.heard_at = now
        if len(words) < 3 or words[0] != DATA:
            return
        _, ack, first, *payload = words
        self.acked = max(self.acked, ack)
        for index, word in enumerate(payload, first):
            if index >= len(self.incoming):
                self.early[index] = word
        while len(self.incoming) in self.early:
            self.incoming.append(self.early.pop(len(self.incoming)))

    def datagram(self, now: int) -> bytes:
        if now >= self.resend_at:
            self.resend_at = now + RETRY_MS
            self.sent = self.acked  # Resend whatever has not been acknowledged.
        first = max(self.sent, self.acked)
        payload = self.outgoing[first : first + MAX_WORDS]
        self.sent = first + len(payload)
        return pack(DATA, len(self.incoming), first, *payload)


class Server:
    def __init__(self, players: int) -> None:
        self.players = players
        self.streams: dict[int, Stream] = {}  # By address, in the order of the seats.
        self.replies: list[tuple[int, bytes]] = []
        self.frames = 0
        self.connected = self.timed_out = False

    def receive(self, now: int, address: int, datagram: bytes) -> None:
        words = unpack(datagram)
        if words == [JOIN] and not self.connected:
            self.streams.setdefault(address, Stream())
            self.connected = len(self.streams) == self.players
        if address in self.streams:
            self.streams[address].receive(now, words)
            if words == [JOIN]:
                seat = list(self.streams).index(address)
                self.replies.append((address, pack(WELCOME, seat)))

    def tick(self, now: int) -> list[tuple[int, bytes]]:
        """Return each datagram to send, with its address."""
        streams = self.streams.values()
        self.timed_out |= any(now - s.heard_at > TIMEOUT_MS for s in streams)
        # Frame n is every player's input n, so it waits for the slowest.
        while self.connected and all(len(s.incoming) > self.frames for s in streams):
            frame = [stream.incoming[self.frames] for stream in streams]
            self.frames += 1
            for stream in streams:
                stream.outgoing += frame
        sends, self.replies = self.replies, []
        sends += [(address, s.datagram(now)) for address, s in self.streams.items()]
        return [] if self.timed_out else sends


class Player:
    def __init__(self, players: int, server: int) -> None:
        self.players = players
        self.server = server
        self.stream = Stream()
        self.seat = self.frames = self.join_at = 0
        self.connected = self.timed_out = False

    def receive(self, now: int, address: int, datagram: bytes) -> None:
        if address == self.server:
            words = unpack(datagram)
            self.stream.receive(now, words)
            if len(words) == 2 and words[0] == WELCOME:
                self.seat, self.connected = words[1], True

    def give_input(self, word: int) -> bool:
        """Return False if the player must wait, and give it again later."""
        ready = self.connected and len(self.stream.outgoing) < self.frames + MAX_AHEAD
        if ready:
            self.stream.outgoing.append(word)
        return ready

    def next_frame(self) -> tuple[int, list[int]] | None:
        """Return the next frame's number and every seat's input, if it has arrived."""
        start = self.frames * self.players
        inputs = self.stream.incoming[start : start + self.players]
        if len(inputs) < self.players:
            return None
        self.frames += 1
        return self.frames - 1, inputs

    def tick(self, now: int) -> list[tuple[int, bytes]]:
        """Return each datagram to send, with its address."""
        if self.connected:
            self.timed_out |= now - self.stream.heard_at > TIMEOUT_MS
            return [] if self.timed_out else [(self.server, self.stream.datagram(now))]
        if now < self.join_at:
            return []
        self.join_at = now + RETRY_MS
        return [(self.server, pack(JOIN))]
