"""A small replicated world: monsters with hit points, which players shoot at.

It needs a transport that delivers every message once, in order. The server tells each
player how its view differs from the last that it was sent. A message is a list of
records, each of a u8 kind and two u32, little-endian:

    to a player:    SET monster hp, GONE monster, DEATH event, DONE shots
    to the server:  SHOOT shot monster

Even an empty message lets a player in, and the first answer tells it so.
"""

from __future__ import annotations

import struct
from dataclasses import dataclass, field

SET, GONE, DEATH, DONE, SHOOT = range(5)
RECORD = struct.Struct("<BII")
MAX_MONSTERS = 40
FULL_HEALTH = 3

Record = tuple[int, int, int]


def encode(records: list[Record]) -> bytes:
    return b"".join(RECORD.pack(*record) for record in records)


def decode(message: bytes) -> list[Record]:
    return [] if len(message) % RECORD.size else list(RECORD.iter_unpack(message))


@dataclass
class Link:
    """What the server knows of a player's connection."""

    connection: int
    known: dict[int, int] = field(default_factory=dict)  # What it has been sent.
    outbox: list[Record] = field(default_factory=lambda: [(DONE, 0, 0)])


class Server:
    def __init__(self) -> None:
        self.monsters: dict[int, int] = {}  # The hit points of each, by its number.
        self.hidden: set[tuple[int, int]] = set()  # A monster, and a player.
        self.links: dict[int, Link] = {}
        self.gone: set[int] = set()
        self.deaths = 0

    def spawn(self) -> int | None:
        """Return the new monster's number. A dead one's is used again."""
        free = (each for each in range(MAX_MONSTERS) if each not in self.monsters)
        number = next(free, None)
        if number is not None:
            self.monsters[number] = FULL_HEALTH
        return number

    def hurt(self, number: int) -> None:
        if number not in self.monsters:
            return
        self.monsters[number] -= 1
        if self.monsters[number] == 0:
            self.kill(number)

    def kill(self, number: int) -> None:
        del self.monsters[number]
        self.hidden = {pair for pair in self.hidden if pair[0] != number}
        self.deaths += 1
        for link in self.links.values():
            link.outbox.append((DEATH, self.deaths, 0))

    def remove(self, player: int) -> None:
        self.links.pop(player, None)
        self.gone.add(player)

    def receive(self, player: int, connection: int, message: bytes) -> list[int]:
        """Return the number of each shot that it has taken up."""
        if player in self.gone:
            return []
        if player not in self.links or connection > self.links[player].connection:
            self.links[player] = Link(connection)  # A rejoiner knows nothing.
        shots = []
        for kind, shot, number in decode(message):
            if kind == SHOOT:
                self.hurt(number)
                self.links[player].outbox.append((DONE, shot, 0))
                shots.append(shot)
        return shots

    def tick(self) -> list[tuple[int, int, bytes]]:
        """Return each message to send, with its player and connection."""
        sends = []
        for player, link in self.links.items():
            view = {
                number: hp
                for number, hp in self.monsters.items()
                if (number, player) not in self.hidden
            }
            records = [(GONE, number, 0) for number in link.known if number not in view]
            for number, hp in view.items():
                if link.known.get(number) != hp:
                    records.append((SET, number, hp))
            if records or link.outbox:
                sends.append((player, link.connection, encode(records + link.outbox)))
            link.known = view
            link.outbox = []
        return sends


class Client:
    def __init__(self) -> None:
        self.is_in = False
        self.monsters: dict[int, int] = {}
        self.shots = 0
        self.flying: list[int] = []  # The shots that the server has not answered.
        self.outbox = [b""]

    def shoot(self, number: int) -> int:
        """Return the shot's number."""
        self.shots += 1
        self.flying.append(self.shots)
        self.outbox.append(encode([(SHOOT, self.shots, number)]))
        return self.shots

    def receive(self, message: bytes) -> list[int]:
        """Return the number of each death to show."""
        self.is_in = True
        deaths = []
        for kind, number, hp in decode(message):
            if kind == SET:
                self.monsters[number] = hp
            elif kind == GONE:
                self.monsters.pop(number, None)
            elif kind == DEATH:
                deaths.append(number)
            elif kind == DONE:
                self.flying = [shot for shot in self.flying if shot > number]
        return deaths

    def tick(self) -> list[bytes]:
        """Return the messages for the server."""
        messages = self.outbox
        self.outbox = []
        return messages
