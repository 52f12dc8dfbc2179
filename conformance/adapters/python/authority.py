"""The snapshot server: spec/authority.md.

`Authority` takes and returns decoded packets. Only `Steps` uses the codec.
"""

from __future__ import annotations

from collections import deque
from dataclasses import dataclass, field
from typing import Any

import arena
import codec

Json = dict[str, Any]
Packet = dict[str, Any]
Command = dict[str, Any]
Sends = list[tuple[int, Packet]]  # Each packet with the player that it goes to.

MAX_COMMANDS_PER_PACKET = 64
MAX_QUEUE = 128
MAX_CREDIT = 128
MAX_COMMANDS_PER_TICK = 4


@dataclass
class Link:
    """What the authority keeps for one player."""

    ack: int = 0
    queue: deque[Command] = field(default_factory=deque)
    credit: int = 0


class Authority:
    def __init__(self, players: int) -> None:
        self.arena = arena.Arena(players)
        self.links = [Link() for _ in range(players)]
        self.ticks = 0

    # Receiving

    def receive(self, player: int, packet: Packet) -> None:
        if "commands" not in packet:
            return
        first, commands = packet["commands"]["first"], packet["commands"]["commands"]
        # authority.packet.drop
        if first == 0 or len(commands) > MAX_COMMANDS_PER_PACKET:
            return
        link = self.links[player]
        for number, command in enumerate(commands, first):
            # authority.queue.order, authority.queue.bound
            if number == link.ack + len(link.queue) + 1 and len(link.queue) < MAX_QUEUE:
                link.queue.append(command)

    # Ticking

    def tick(self) -> Sends:
        self.ticks += 1
        for player, link in enumerate(self.links):
            link.credit = min(link.credit + 1, MAX_CREDIT)  # authority.credit.earn
            # authority.credit.limit
            for _ in range(min(len(link.queue), link.credit, MAX_COMMANDS_PER_TICK)):
                # authority.command.owner
                self.arena.apply(player, link.queue.popleft())
                link.ack += 1
                link.credit -= 1
        for player in range(len(self.links)):
            self.arena.earn(player, 1)  # authority.tick.income
        return self._snapshots()

    # Snapshots

    def _snapshots(self) -> Sends:
        # authority.snapshot.state
        units = [unit.to_message() for unit in self.arena.units.values()]
        resources = [{"player": p, "gold": g} for p, g in enumerate(self.arena.gold)]
        sends: Sends = []
        for player, link in enumerate(self.links):  # authority.snapshot.everyone
            snapshot = {
                "tick": self.ticks,
                "ack": link.ack,  # authority.snapshot.ack
                "queued": len(link.queue),
                "units": units,
                "resources": resources,
            }
            sends.append((player, {"snapshot": snapshot}))
        return sends


# Steps


class Steps:
    def __init__(self, config: Json, messages: bool) -> None:
        self.authority = Authority(config["players"])
        self.incoming = codec.Wire(arena.CLIENT_PACKET, messages)
        self.outgoing = codec.Wire(arena.SERVER_PACKET, messages)

    def step(self, request: Json) -> Json:
        op = request["op"]
        sends: Sends = []
        if op == "tick":
            sends = self.authority.tick()
        elif op == "receive":
            packet = self.incoming.read(request["packet"])
            if packet is not None:  # authority.packet.drop
                self.authority.receive(request["player"], packet)
        else:
            raise ValueError(f"unknown op {op!r}")
        shared: dict[int, bytes] = {}  # Everyone is sent the same units.
        return {
            "send": [
                {"player": player, "packet": self.outgoing.write(packet, shared)}
                for player, packet in sends
            ]
        }
