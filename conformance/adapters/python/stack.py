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
    "rejoins": ["resume", "restart"],
    "rejoin_ms": relay.REJOIN_MS,
    "frame_ms": [10, 40],
    "settings": {"max_ahead": {"values": [relay.MAX_AHEAD, 16], "live": True}},
    "inputs": "exactly_once",
    # "fuzz": True would add damaged packets to a default check.
    "recovery_ms": 3000,
    "max_bytes_per_second": 101 * relay.MAX_DATAGRAM,  # One in each frame of 10 ms.
}
HASH_EVERY = 8  # stack.state.agree: a hash for some frames is enough.


class Steps:
    def __init__(self, config: Json, _messages: bool) -> None:
        self.number, self.players = config["node"], config["players"]
        self.settings: Json = config.get("settings") or {}
        # The players come first, then the server, then spectators.
        is_server = self.number == self.players
        self.node = relay.Server(self.players) if is_server else self.connect()

    def connect(self) -> relay.Client:
        is_spectator = self.number > self.players
        return relay.Client(self.number, self.players, (self.players, 0), is_spectator)

    def step(self, request: Json) -> Json:
        if request.get("rejoin"):  # A restart needs nothing, since it is a new Steps.
            self.node = self.connect()
        self.settings.update(request.get("settings") or {})
        node, now = self.node, request["now"]
        for arrival in request["receive"]:
            address = (arrival["from"], arrival.get("connection", 0))
            node.receive(now, address, bytes.fromhex(arrival["packet"]))

        reply: Json = {}
        if isinstance(node, relay.Client):
            node.max_ahead = self.settings.get("max_ahead", relay.MAX_AHEAD)
            node.leaving = request.get("leave", False)
            if node.connected:
                reply = play(node, request)

        reply["send"] = [
            {
                "to": to,
                "connection": connection,
                "packet": packet.hex(),
                "label": relay.NAMES[packet[0]],
            }
            for (to, connection), packet in node.tick(now)
        ]
        if isinstance(node, relay.Client) and node.timed_out:
            reply["state"] = "disconnected"
        return reply


def play(client: relay.Client, request: Json) -> Json:
    reply: Json = {"state": "playing", "confirmed": []}
    if not client.spectator:
        reply["seat"] = client.seat
        reply["took"] = client.give_input(request["now"], request["input"])
    for frame, inputs in iter(client.next_frame, None):
        confirmed = {"frame": frame, "inputs": [[word] for word in inputs]}
        if frame % HASH_EVERY == 0:
            confirmed["hash"] = client.checksum
        reply["confirmed"].append(confirmed)
    return reply
