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
    "many_nodes": True,
    # The rest are optional. Declare only those that your netcode has.
    "connect_timeout_ms": relay.CONNECT_TIMEOUT_MS,
    "idles": True,
    "pauses": True,
    "leaves": True,
    "joins": True,
    "spectators": 2,
    # "fuzz": True would add damaged packets to a default check.
    "recovery_ms": 3000,
    "max_bytes_per_second": 63 * relay.MAX_DATAGRAM,  # One datagram in each 16 ms tick.
}
HASH_EVERY = 8  # stack.state.agree: a hash for some frames is enough.


class Steps:
    def __init__(self, config: Json, _messages: bool) -> None:
        node, players = config["node"], config["players"]
        self.node: relay.Server | relay.Client
        if node == players:  # The players come first, then the server, then spectators.
            self.node = relay.Server(players)
        else:
            self.node = relay.Client(players, server=players, spectator=node > players)

    def step(self, request: Json) -> Json:
        node, now = self.node, request["now"]
        for arrival in request["receive"]:
            node.receive(now, arrival["from"], bytes.fromhex(arrival["packet"]))

        reply: Json = {}
        if isinstance(node, relay.Client):
            node.leaving = request.get("leave", False)
            if node.connected:
                reply = play(node, request)

        reply["send"] = [
            {"to": to, "packet": packet.hex(), "label": relay.NAMES[packet[0]]}
            for to, packet in node.tick(now)
        ]
        if isinstance(node, relay.Client) and node.timed_out:
            reply["state"] = "disconnected"
        return reply


def play(client: relay.Client, request: Json) -> Json:
    reply: Json = {"state": "playing", "confirmed": []}
    if not client.spectator:
        reply["seat"] = client.seat
        reply["took"] = client.give_input(request["input"])
    for frame, inputs in iter(client.next_frame, None):
        confirmed = {"frame": frame, "inputs": [[word] for word in inputs]}
        if frame % HASH_EVERY == 0:
            confirmed["hash"] = client.checksum
        reply["confirmed"].append(confirmed)
    return reply
