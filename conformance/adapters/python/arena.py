"""The game that the authority and the predictor play: spec/arena.md."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from protobuf import Field, Message

# State

MAX_PLAYERS = 4
MAX_UNITS = 4  # For each player.
MAX_COORDINATE = 1024
STARTING_GOLD = 100
MAX_GOLD = 1000
BOUNTY = 10


class Position(NamedTuple):
    x: float
    y: float

    @classmethod
    def from_message(cls, message: Message | None) -> Position:
        """An absent position is (0, 0)."""
        return cls(message["x"], message["y"]) if message else cls(0.0, 0.0)

    def to_message(self) -> Message:
        return {"x": self.x, "y": self.y}

    def is_valid(self) -> bool:
        # NaN fails every comparison.
        return abs(self.x) <= MAX_COORDINATE and abs(self.y) <= MAX_COORDINATE


class Kind(NamedTuple):
    name: str
    speed: float
    health: int
    damage: int
    cost: int


SCOUT, TANK = 0, 1
KINDS = {
    SCOUT: Kind("scout", speed=5, health=30, damage=10, cost=20),
    TANK: Kind("tank", speed=2, health=100, damage=25, cost=50),
}


@dataclass
class Unit:
    id: int
    owner: int
    team: int
    kind: int
    position: Position
    health: int
    target: Position | None = None

    @classmethod
    def from_message(cls, message: Message) -> Unit:
        target = message.get("target")
        return cls(
            id=message["id"],
            owner=message["owner"],
            team=message["team"],
            kind=message["kind"],
            position=Position.from_message(message.get("position")),
            health=message["health"],
            target=None if target is None else Position.from_message(target),
        )

    def to_message(self) -> Message:
        message = {
            "id": self.id,
            "owner": self.owner,
            "team": self.team,
            "kind": self.kind,
            "position": self.position.to_message(),
            "health": self.health,
        }
        if self.target is not None:
            message["target"] = self.target.to_message()
        return message


# Commands


def move_target(command: Message) -> Position:
    return Position.from_message(command["move"].get("target"))


def steer(units: Iterable[Unit], command: Message) -> None:
    """The part of a command that a client predicts: set the targets, and take a step."""
    target = move_target(command) if "move" in command else None
    for unit in units:
        if target is not None and target.is_valid():  # arena.move.target
            unit.target = target
        elif "attack" in command:  # arena.attack.damage
            unit.target = None
        _step(unit)


def _step(unit: Unit) -> None:
    # arena.move.step
    if unit.target is None:
        return
    x, y = unit.position
    dx, dy = unit.target.x - x, unit.target.y - y
    distance = math.hypot(dx, dy)
    speed = KINDS[unit.kind].speed
    if distance <= speed:
        unit.position = unit.target
    else:
        unit.position = Position(x + dx * speed / distance, y + dy * speed / distance)


class Arena:
    def __init__(self, players: int) -> None:
        self.gold = [STARTING_GOLD] * players
        self.units: dict[int, Unit] = {}  # By id.
        self.last_id = 0
        for player in range(players):
            self._create(player, SCOUT)

    def apply(self, player: int, command: Message) -> None:
        if "attack" in command:
            self._attack(player, command["attack"]["entity_id"])
        elif "train" in command:
            self._train(player, command["train"]["kind"])
        steer(self._units_of(player), command)

    def earn(self, player: int, gold: int) -> None:
        self.gold[player] = min(self.gold[player] + gold, MAX_GOLD)

    def _attack(self, player: int, entity_id: int) -> None:
        # arena.attack.damage
        victim = self.units.get(entity_id)
        if victim is None or victim.team == player % 2:
            return
        victim.health -= sum(KINDS[unit.kind].damage for unit in self._units_of(player))
        if victim.health <= 0:  # arena.attack.death
            del self.units[entity_id]
            self.earn(player, BOUNTY)

    def _train(self, player: int, kind: int) -> None:
        # arena.train.unit
        if (
            kind in KINDS
            and self.gold[player] >= KINDS[kind].cost
            and len(self._units_of(player)) < MAX_UNITS
        ):
            self.gold[player] -= KINDS[kind].cost
            self._create(player, kind)

    def _create(self, player: int, kind: int) -> None:
        self.last_id += 1
        self.units[self.last_id] = Unit(
            id=self.last_id,
            owner=player,
            team=player % 2,
            kind=kind,
            position=Position(100.0 * player, 0.0),
            health=KINDS[kind].health,
        )

    def _units_of(self, player: int) -> list[Unit]:
        return [unit for unit in self.units.values() if unit.owner == player]


# Packets

POSITION = {1: Field("x", "float"), 2: Field("y", "float")}
MOVE = {1: Field("target", POSITION)}
ATTACK = {1: Field("entity_id", "uint64")}
TRAIN = {1: Field("kind", "uint32")}
COMMAND = {
    1: Field("move", MOVE, oneof=True),
    2: Field("attack", ATTACK, oneof=True),
    3: Field("train", TRAIN, oneof=True),
}
COMMANDS = {1: Field("first", "uint32"), 2: Field("commands", COMMAND, repeated=True)}

UNIT = {
    1: Field("id", "uint64"),
    2: Field("owner", "uint32"),
    3: Field("team", "uint32"),
    4: Field("kind", "uint32"),
    5: Field("position", POSITION),
    6: Field("health", "uint32"),
    7: Field("target", POSITION),
}
RESOURCES = {1: Field("player", "uint32"), 2: Field("gold", "uint32")}
SNAPSHOT = {
    1: Field("tick", "uint32"),
    2: Field("ack", "uint32"),
    3: Field("queued", "uint32"),
    4: Field("units", UNIT, repeated=True),
    5: Field("resources", RESOURCES, repeated=True),
}

# The snapshot roles implement none of the lockstep members.
CLIENT_PACKET = {5: Field("commands", COMMANDS, oneof=True)}
SERVER_PACKET = {6: Field("snapshot", SNAPSHOT, oneof=True)}
