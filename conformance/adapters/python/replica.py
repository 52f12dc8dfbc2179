"""Wraps the game in track_game.py as the `replica` role: spec/replica.md.

The world in world.py runs beside it. To begin with avatars alone, take `world` out of
HELLO, and have adapter.py use `AvatarSteps`.
"""

from __future__ import annotations

from typing import Any

import track_game as game
import world

Json = dict[str, Any]

HELLO = {
    "tick_ms": game.TICK_MS,
    "max_players": game.MAX_PLAYERS,
    "reuse": True,
    "many_nodes": True,
    # Declare only those of the rest that your game has.
    "predict_ms": 1000,  # MAX_PENDING ticks, less the wait for a snapshot.
    "coast_ms": (game.TOP_SPEED - 1) * game.TICK_MS,
    "smooth": True,
    "actions": "exactly_once",
    "max_speed": game.TOP_SPEED * 1000 / game.TICK_MS,
    "max_datagram": game.MAX_DATAGRAM + 1,  # With the byte for its channel.
    "pushes": True,
    "leaves": True,
    "rejoins": ["resume", "restart"],
    "fuzz": True,
    "world": world.WORLD,
}
BUTTONS = {-1: game.LEFT, 0: 0, 1: game.RIGHT}


class AvatarSteps:
    def __init__(self, config: Json, _messages: bool) -> None:
        node, self.server_node = config["node"], config["players"]
        self.node = game.Server() if node == self.server_node else game.Client(node)

    def step(self, request: Json) -> Json:
        if isinstance(self.node, game.Server):
            return self.server_step(self.node, request)
        if request.get("rejoin"):  # A restart needs nothing, since it is a new Steps.
            self.node = game.Client(self.node.player)
        return self.client_step(self.node, request)

    def server_step(self, server: game.Server, request: Json) -> Json:
        for arrival in request["receive"]:
            connection = arrival.get("connection", 0)
            server.receive(
                arrival["from"], connection, bytes.fromhex(arrival["packet"])
            )
        for player in request.get("push") or []:
            server.push(player)
        for player in request.get("leave") or []:
            server.remove(player)
        sends = server.tick(request["now"])
        return {
            "send": [
                {"to": to, "connection": connection, "packet": packet.hex()}
                for to, connection, packet in sends
            ],
            "entities": [
                {"id": player, "x": avatar.x, "actions": avatar.shots}
                for player, avatar in server.avatars().items()
            ],
        }

    def client_step(self, client: game.Client, request: Json) -> Json:
        for arrival in request["receive"]:
            client.receive(bytes.fromhex(arrival["packet"]))
        fire = game.FIRE if request.get("action") else 0
        accepted = client.give_input(BUTTONS[request["move"]] | fire)
        reply: Json = {
            "took": accepted and bool(fire),
            "send": [{"to": self.server_node, "packet": client.tick().hex()}],
            "entities": [
                {"id": player, "x": x, "actions": shots}
                for player, (x, shots) in client.draw().items()
            ],
        }
        if client.predicted is not None:
            reply["own"] = client.player
        return reply


class Steps:
    """Both on one connection. The first byte of a packet says whose it is."""

    def __init__(self, config: Json, messages: bool) -> None:
        avatars = AvatarSteps(config, messages)
        self.channels = {"00": avatars.step, "01": world.Steps(config, messages).step}

    def step(self, request: Json) -> Json:
        reply: Json = {}
        sends = []
        for channel, step in self.channels.items():
            receive = [
                arrival | {"packet": arrival["packet"][2:]}
                for arrival in request["receive"]
                if arrival["packet"].startswith(channel)
            ]
            reply |= step(request | {"receive": receive})
            for send in reply["send"]:
                send["packet"] = channel + send["packet"]
                sends.append(send)
        return reply | {"send": sends}
