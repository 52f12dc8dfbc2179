"""Wraps the netcode in relay.py as the `stack` role: spec/stack.md."""

from __future__ import annotations

from typing import Any

import relay

Json = dict[str, Any]

HELLO = {
    "server": True,
    "max_players": 4,
    "timeout_ms": relay.TIMEOUT_MS,
    "max_datagram": relay.MAX_DATAGRAM,
    "reuse": True,
}


class Steps:
    def __init__(self, config: Json, _messages: bool) -> None:
        players = config["players"]
        self.node: relay.Server | relay.Player
        if config["node"] == players:  # The server's number follows the players'.
            self.node = relay.Server(players)
        else:
            self.node = relay.Player(players, server=players)

    def step(self, request: Json) -> Json:
        node, now = self.node, request["now"]
        for arrival in request["receive"]:
            node.receive(now, arrival["from"], bytes.fromhex(arrival["packet"]))

        reply: Json = {"state": "playing" if node.connected else "connecting"}
        if isinstance(node, relay.Player) and node.connected:
            reply["seat"] = node.seat
            reply["took"] = node.give_input(request["input"])
            reply["confirmed"] = [
                {"frame": frame, "inputs": [[word] for word in inputs]}
                for frame, inputs in iter(node.next_frame, None)
            ]

        reply["send"] = [{"to": to, "packet": p.hex()} for to, p in node.tick(now)]
        if node.timed_out:
            reply["state"] = "disconnected"
        return reply
