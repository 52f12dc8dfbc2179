"""A small lockstep netcode: players send inputs to a relay, which sends back frames.

The host hands each datagram to `receive`, and calls `tick` for the ones to send.
Times are in milliseconds. A datagram is a list of little-endian 32-bit words:

    JOIN user, or WATCH user  player or spectator to server, until it is answered
    WELCOME seat start        the answer: the player's first input is for frame `start`
    DATA ack first word...    both ways, in every tick
    LEAVE                     to the server, once. If it is lost, the timeout serves

Anyone may join at any time, and replays the match from frame 0. An empty seat plays 0.
A user who joins again from another address, within REJOIN_MS, gets its seat back.
"""

from __future__ import annotations

import struct
import zlib
from dataclasses import dataclass

JOIN, WATCH, WELCOME, DATA, LEAVE = range(5)
NAMES = ["JOIN", "WATCH", "WELCOME", "DATA", "LEAVE"]
NO_SEAT = 0xFFFFFFFF  # A spectator's seat.
RETRY_MS = 100
TIMEOUT_MS = 2000
CONNECT_TIMEOUT_MS = 5000
REJOIN_MS = 4000  # How long the server waits for a member who has fallen silent.
FRAME_MS = 16
MAX_WORDS = 64
MAX_DATAGRAM = 4 * (3 + MAX_WORDS)
MAX_AHEAD = 32  # How many inputs a player may give before the first comes back.

Address = tuple[int, int]  # A machine, and a port that is new for each connection.


def pack(*words: int) -> bytes:
    return struct.pack(f"<{len(words)}I", *words)


def unpack(datagram: bytes) -> tuple[int, ...]:
    if len(datagram) % 4:
        return ()
    return struct.unpack(f"<{len(datagram) // 4}I", datagram)


class Stream:
    """One end of a link that delivers words once and in order."""

    def __init__(self, outgoing: list[int]) -> None:
        self.outgoing = outgoing
        self.sent = self.acked = 0  # Counts of outgoing words.
        self.incoming: list[int] = []
        self.early: dict[int, int] = {}  # Words that wait behind a gap, by index.
        self.heard_at = self.resend_at = 0

    def receive(self, now: int, words: tuple[int, ...]) -> None:
        self.heard_at = now
        if len(words) < 3 or words[0] != DATA:
            return
        ack, first, payload = words[1], words[2], words[3:]
        self.acked = max(self.acked, ack)
        if first <= len(self.incoming):
            self.incoming += payload[len(self.incoming) - first :]
        else:
            self.early.update(enumerate(payload, first))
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


@dataclass
class Member:
    """What the server knows of a player or spectator."""

    user: int
    stream: Stream
    seat: int
    start: int
    wants_welcome: bool = False


class Server:
    def __init__(self, seats: int) -> None:
        self.seats = seats
        self.free_seats = list(range(seats))
        self.members: dict[Address, Member] = {}
        self.gone: set[int] = set()  # Users, so that a delayed JOIN brings nobody back.
        self.history: list[int] = []  # Every frame, as a word for each seat.
        self.frames = 0

    def receive(self, now: int, address: Address, datagram: bytes) -> None:
        words = unpack(datagram)
        is_greeting = len(words) == 2 and words[0] in (JOIN, WATCH)
        if is_greeting and address not in self.members and words[1] not in self.gone:
            self.admit(address, user=words[1], is_player=words[0] == JOIN)
        member = self.members.get(address)
        if member is None:
            return
        member.stream.receive(now, words)
        member.wants_welcome |= is_greeting
        if words == (LEAVE,):
            self.drop(address)

    def admit(self, address: Address, user: int, is_player: bool) -> None:
        old = [at for at, member in self.members.items() if member.user == user]
        if old:  # stack.rejoin.recover: the seat stays, and all else begins anew.
            seat = self.members.pop(old[0]).seat
        elif not is_player:
            seat = NO_SEAT
        elif self.free_seats:
            seat = self.free_seats.pop(0)
        else:
            return
        self.members[address] = Member(user, Stream(self.history), seat, self.frames)

    def drop(self, address: Address) -> None:
        self.gone.add(self.members.pop(address).user)

    def make_frame(self) -> bool:
        """Return False if there is no player, or some player's input has yet to come."""
        inputs = {}
        for member in self.members.values():
            if member.seat != NO_SEAT:
                index = self.frames - member.start
                if index >= len(member.stream.incoming):
                    return False
                inputs[member.seat] = member.stream.incoming[index]
        if not inputs:
            return False
        self.history += [inputs.get(seat, 0) for seat in range(self.seats)]
        self.frames += 1
        return True

    def tick(self, now: int) -> list[tuple[Address, bytes]]:
        """Return each datagram to send, with its address."""
        while self.make_frame():
            pass
        sends = []
        for address, member in list(self.members.items()):
            if now - member.stream.heard_at > REJOIN_MS:
                self.drop(address)
            elif member.wants_welcome:
                member.wants_welcome = False
                sends.append((address, pack(WELCOME, member.seat, member.start)))
            else:
                sends.append((address, member.stream.datagram(now)))
        return sends


class Client:
    """A player, or a spectator, who gets the frames and gives no input."""

    def __init__(self, user: int, seats: int, server: Address, spectator: bool) -> None:
        self.user = user
        self.seats = seats
        self.server = server
        self.spectator = spectator
        self.stream = Stream([])
        self.max_ahead = MAX_AHEAD
        self.seat = self.start = self.frames = self.join_at = self.input_at = 0
        self.give_up_at: int | None = None
        self.connected = self.timed_out = self.leaving = False
        self.checksum = 0  # Stands for the game's state, which every frame changes.

    def receive(self, now: int, address: Address, datagram: bytes) -> None:
        if address == self.server:
            words = unpack(datagram)
            self.stream.receive(now, words)
            if len(words) == 3 and words[0] == WELCOME:
                self.seat, self.start, self.connected = words[1], words[2], True

    def give_input(self, now: int, word: int) -> bool:
        """Return False if the player must wait, and give it again later."""
        frame = self.start + len(self.stream.outgoing)
        has_room = self.connected and frame < self.frames + self.max_ahead
        if not has_room or now < self.input_at:
            return False
        # A faster screen must not make a faster game.
        self.input_at = max(self.input_at + FRAME_MS, now)
        self.stream.outgoing.append(word)
        return True

    def next_frame(self) -> tuple[int, list[int]] | None:
        """Play the next frame if it has arrived. Return its number and its inputs."""
        first = self.frames * self.seats
        inputs = self.stream.incoming[first : first + self.seats]
        if len(inputs) < self.seats:
            return None
        self.checksum = zlib.crc32(pack(*inputs), self.checksum)
        self.frames += 1
        return self.frames - 1, inputs

    def tick(self, now: int) -> list[tuple[Address, bytes]]:
        """Return each datagram to send, with its address."""
        if self.leaving:
            return [(self.server, pack(LEAVE))]
        if self.connected:
            self.timed_out |= now - self.stream.heard_at > TIMEOUT_MS
            return [] if self.timed_out else [(self.server, self.stream.datagram(now))]
        if self.give_up_at is None:
            self.give_up_at = now + CONNECT_TIMEOUT_MS
        self.timed_out |= now > self.give_up_at
        if self.timed_out or now < self.join_at:
            return []
        self.join_at = now + RETRY_MS
        return [(self.server, pack(WATCH if self.spectator else JOIN, self.user))]
