"""A small snapshot game: players run along a track, and fire shots.

The host hands each datagram to `receive`, and calls `tick` every TICK_MS for the ones
to send. Players are numbered from 0. Datagrams are little-endian:

    to the server, in every tick:  u32 number of the first command, u8 buttons of each
    to a player, every third tick: u32 time, u32 number of its last command that ran,
                                   and for each avatar u8 player, i32 x, i8 speed,
                                   u32 shots

A player joins with its first datagram. One who comes back on a new connection keeps its
avatar, and numbers its commands from 1 again.
"""

from __future__ import annotations

import struct
from dataclasses import dataclass
from typing import NamedTuple

TICK_MS = 20
MAX_PLAYERS = 4
LEFT, RIGHT, FIRE = 1, 2, 4
TOP_SPEED = 3  # Units in a tick. Speed changes by 1 in a tick.
PUSH_DISTANCE = 50
SNAPSHOT_TICKS = 3
PLAYBACK_DELAY_MS = 100  # How far behind the newest snapshot other players are drawn.
MAX_PENDING = 64  # A player with this many unacknowledged commands must wait.
MAX_CREDIT = MAX_PENDING  # Enough to run a whole backlog at once after an outage.

COMMANDS_HEADER = struct.Struct("<I")
SNAPSHOT_HEADER = struct.Struct("<II")
AVATAR = struct.Struct("<BibI")
MAX_DATAGRAM = COMMANDS_HEADER.size + MAX_PENDING


class Avatar(NamedTuple):
    x: int
    speed: int
    shots: int


class Command(NamedTuple):
    number: int
    buttons: int


class Snapshot(NamedTuple):
    time: int
    ack: int
    avatars: dict[int, Avatar]  # By player.


def simulate(avatar: Avatar, buttons: int) -> Avatar:
    """Run one command. The server and the prediction share this."""
    x, speed, shots = avatar
    wanted = TOP_SPEED * (bool(buttons & RIGHT) - bool(buttons & LEFT))
    if speed < wanted:
        speed += 1
    elif speed > wanted:
        speed -= 1
    return Avatar(x + speed, speed, shots + bool(buttons & FIRE))


def encode_snapshot(snapshot: Snapshot) -> bytes:
    datagram = SNAPSHOT_HEADER.pack(snapshot.time, snapshot.ack)
    for player, avatar in snapshot.avatars.items():
        datagram += AVATAR.pack(player, *avatar)
    return datagram


def decode_snapshot(datagram: bytes) -> Snapshot | None:
    header, body = datagram[: SNAPSHOT_HEADER.size], datagram[SNAPSHOT_HEADER.size :]
    if len(header) < SNAPSHOT_HEADER.size or len(body) % AVATAR.size:
        return None
    time, ack = SNAPSHOT_HEADER.unpack(header)
    avatars = {player: Avatar(*rest) for player, *rest in AVATAR.iter_unpack(body)}
    return Snapshot(time, ack, avatars)


@dataclass
class Member:
    """What the server knows of a player."""

    avatar: Avatar
    connection: int = 0
    ack: int = 0  # The number of the last command that ran.
    credit: int = MAX_CREDIT  # Each command costs 1, and each tick earns 1.


class Server:
    def __init__(self) -> None:
        self.members: dict[int, Member] = {}
        self.gone: set[int] = set()  # So that a delayed datagram brings nobody back.
        self.ticks = 0

    def receive(self, player: int, connection: int, datagram: bytes) -> None:
        if player >= MAX_PLAYERS or player in self.gone:
            return
        if len(datagram) < COMMANDS_HEADER.size:
            return
        if player not in self.members:
            self.members[player] = Member(Avatar(100 * (player + 1), 0, 0))
        member = self.members[player]
        if connection > member.connection:  # replica.rejoin.recover
            member.connection, member.ack = connection, 0
        (first,) = COMMANDS_HEADER.unpack_from(datagram)
        for number, buttons in enumerate(datagram[COMMANDS_HEADER.size :], first):
            # Commands run once and in order. One that must wait will be sent again.
            if number == member.ack + 1 and member.credit > 0:
                member.avatar = simulate(member.avatar, buttons)
                member.ack = number
                member.credit -= 1

    def push(self, player: int) -> None:
        if member := self.members.get(player):
            member.avatar = member.avatar._replace(x=member.avatar.x + PUSH_DISTANCE)

    def remove(self, player: int) -> None:
        self.members.pop(player, None)
        self.gone.add(player)

    def avatars(self) -> dict[int, Avatar]:
        return {player: member.avatar for player, member in self.members.items()}

    def tick(self, now: int) -> list[tuple[int, int, bytes]]:
        """Return each datagram to send, with its player and connection."""
        for member in self.members.values():
            member.credit = min(member.credit + 1, MAX_CREDIT)
        self.ticks += 1
        if self.ticks % SNAPSHOT_TICKS:
            return []
        avatars = self.avatars()
        return [
            (player, each.connection, encode_snapshot(Snapshot(now, each.ack, avatars)))
            for player, each in self.members.items()
        ]


class Client:
    def __init__(self, player: int) -> None:
        self.player = player
        self.predicted: Avatar | None = None  # None until the first snapshot.
        self.pending: list[Command] = []  # Those that the server has not acknowledged.
        self.next_number = 1
        self.snapshots: list[Snapshot] = []  # Oldest first.
        self.playback = 0  # The server's time at which other players are drawn.

    def receive(self, datagram: bytes) -> None:
        snapshot = decode_snapshot(datagram)
        if snapshot is None or self.player not in snapshot.avatars:
            return
        if self.snapshots and snapshot.time <= self.snapshots[-1].time:
            return
        self.snapshots.append(snapshot)

        # Start again from the server's avatar, and replay what it has yet to run.
        self.pending = [each for each in self.pending if each.number > snapshot.ack]
        self.predicted = snapshot.avatars[self.player]
        for command in self.pending:
            self.predicted = simulate(self.predicted, command.buttons)

    def give_input(self, buttons: int) -> bool:
        """Call once in a tick. Return False if the player must wait."""
        if self.predicted is None or len(self.pending) >= MAX_PENDING:
            return False
        self.pending.append(Command(self.next_number, buttons))
        self.next_number += 1
        self.predicted = simulate(self.predicted, buttons)
        return True

    def tick(self) -> bytes:
        """Return the datagram for the server, which repeats every pending command."""
        if self.snapshots:
            self.advance_playback()
        header = COMMANDS_HEADER.pack(self.next_number - len(self.pending))
        return header + bytes([command.buttons for command in self.pending])

    def advance_playback(self) -> None:
        """Wait at the newest snapshot in an outage, and catch up after it."""
        newest = self.snapshots[-1].time
        self.playback = min(self.playback + TICK_MS, newest)
        self.playback = max(self.playback, newest - PLAYBACK_DELAY_MS)
        while len(self.snapshots) > 1 and self.snapshots[1].time <= self.playback:
            del self.snapshots[0]

    def draw(self) -> dict[int, tuple[float, int]]:
        """Return the x and the shots to show for each player."""
        if self.predicted is None:
            return {}
        before = self.snapshots[0]
        after = self.snapshots[1] if len(self.snapshots) > 1 else before
        part = 0.0
        if before.time < self.playback < after.time:
            part = (self.playback - before.time) / (after.time - before.time)
        shown = {}
        for player, end in after.avatars.items():
            start = before.avatars.get(player, end)
            shown[player] = (start.x + part * (end.x - start.x), start.shots)
        shown[self.player] = (self.predicted.x, self.predicted.shots)
        return shown
