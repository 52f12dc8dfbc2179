"""Wraps the rollback library in peers.py as the `stack` role: spec/stack.md."""

from __future__ import annotations

import zlib
from typing import Any

import peers

Json = dict[str, Any]

INPUT_DELAY = 2
HELLO = {
    "tick_ms": peers.FRAME_MS,
    "max_players": 4,
    "timeout_ms": peers.TIMEOUT_MS,
    "max_datagram": peers.MAX_DATAGRAM,
    "reuse": True,
    "many_nodes": True,
    # The rest are optional. Declare only those that your netcode has.
    "idles": True,
    "pauses": True,
    "frame_ms": [7, 33],
    "settings": {"input_delay": {"values": [INPUT_DELAY, 0, peers.MAX_INPUT_DELAY]}},
    "inputs": "exactly_once",
    "detects_desyncs": True,
    "recovery_ms": 1000,
}


class FinalFrames:
    """Works out which frames are final, since few rollback libraries will say.

    A library guesses at most `window` frames. So once it has simulated frame N, frame
    N - `window` is final, just as it was last simulated.
    """

    def __init__(self, window: int) -> None:
        self.window = window
        self.frames: dict[int, Json] = {}  # Those not yet reported.
        self.reported = 0
        self.simulated = 0
        self.repeated = 0

    def note(self, frame: int, inputs: list[int], state_hash: int | str) -> None:
        """Call this whenever the game has simulated a frame, in a rollback too."""
        if frame < self.simulated:
            self.repeated += 1
        self.simulated = max(self.simulated, frame + 1)
        if frame >= self.reported:  # Some libraries roll back further than they need.
            tokens = [[token] for token in inputs]
            self.frames[frame] = {"frame": frame, "inputs": tokens, "hash": state_hash}

    def report(self) -> Json:
        """Call this at the end of a step, when no rollback is under way."""
        final = range(self.reported, self.simulated - self.window)
        self.reported += len(final)
        reply: Json = {"confirmed": [self.frames.pop(frame) for frame in final]}
        # The depth of a rollback shows how far it had guessed.
        if final:  # Report it once for each new frame.
            reply["predicted"] = self.repeated
        self.repeated = 0
        return reply


class WatchedGame(peers.Game):
    """The game, with a note of each frame that the library has it simulate."""

    def __init__(self, players: int) -> None:
        super().__init__(players)
        self.final_frames = FinalFrames(peers.MAX_PREDICTION)

    def advance(self, frame: int, inputs: list[int]) -> None:
        super().advance(frame, inputs)
        self.final_frames.note(frame, inputs, zlib.crc32(self.save()))


def label(packet: bytes) -> str:
    """What a report shows in place of the packet's hex."""
    ack, _, _, first, *inputs = peers.unpack(packet)
    if not inputs:
        return f"ack {ack}"
    return f"inputs {first} to {first + len(inputs) - 1}, ack {ack}"


class Steps:
    def __init__(self, config: Json, _messages: bool) -> None:
        self.seat: int = config["node"]
        players = config["players"]
        input_delay = config.get("settings", {}).get("input_delay", INPUT_DELAY)
        self.game = WatchedGame(players)
        self.session = peers.Session(self.game, self.seat, players, input_delay)
        self.last_input_frame: int | None = None

    def step(self, request: Json) -> Json:
        session = self.session
        now = request["now"]
        for arrival in request["receive"]:
            session.receive(now, arrival["from"], bytes.fromhex(arrival["packet"]))
        if request.get("spoil"):
            self.game.wind += 1  # It is not saved, so no rollback undoes this.

        took = session.running and self.give_input(request["input"])
        datagrams = session.update(now)

        if session.timed_out:
            return {"state": "disconnected"}
        return {
            "state": "playing" if session.running else "connecting",
            "seat": self.seat,
            "took": took,
            "send": [
                {"to": to, "packet": packet.hex(), "label": label(packet)}
                for to, packet in datagrams
            ],
            "desync": session.desynced,
            **self.game.final_frames.report(),
        }

    def give_input(self, token: int) -> bool:
        """Return whether the library took the token, which it does not say itself.

        It keeps the first input of each frame, even if that frame then has to wait.
        It still gets every token, as in a game, in case it wrongly keeps a later one.
        """
        is_first = self.session.frame != self.last_input_frame
        self.last_input_frame = self.session.frame
        self.session.add_local_input(token)
        return is_first
