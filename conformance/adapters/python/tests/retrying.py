"""Takes the place of stack.py: two-player lockstep that never looks at `now`.

The variable RETRY_WITH names the way in which it waits before it sends again.
"""

from __future__ import annotations

import json
import os
import random
from time import monotonic, sleep
from typing import Any

Json = dict[str, Any]

HELLO = {"reuse": True, "many_nodes": True}
RETRY_WITH = os.environ["RETRY_WITH"]

if RETRY_WITH == "asyncio":
    import asyncio
if RETRY_WITH == "sleep":
    import virtual_clock


def retry_seconds() -> float:
    return random.uniform(0.04, 0.08)


class Lockstep:
    def __init__(self, config: Json, _messages: bool) -> None:
        self.seat: int = config["node"]
        self.inputs: list[list[int]] = [[], []]
        self.frame = 0
        self.outbox: list[Json] = []

    def send(self) -> None:
        mine = self.inputs[self.seat]
        first = max(len(mine) - 2, 0)
        packet = json.dumps([first, mine[first:]]).encode().hex()
        self.outbox.append({"to": 1 - self.seat, "packet": packet})

    def play(self, request: Json) -> Json:
        mine = self.inputs[self.seat]
        theirs = self.inputs[1 - self.seat]
        for arrival in request["receive"]:
            first, inputs = json.loads(bytes.fromhex(arrival["packet"]))
            theirs += inputs[len(theirs) - first :]
        took = len(mine) == self.frame
        if took:
            mine.append(request["input"])
            self.send()
        reply: Json = {"state": "playing", "seat": self.seat, "took": took}
        if len(theirs) > self.frame:
            tokens = [[inputs[self.frame]] for inputs in self.inputs]
            reply["confirmed"] = [{"frame": self.frame, "inputs": tokens}]
            self.frame += 1
        reply["send"] = self.outbox
        self.outbox = []
        return reply


class WithMonotonic(Lockstep):
    retry_at = 0.0

    def step(self, request: Json) -> Json:
        if monotonic() >= self.retry_at:
            self.retry_at = monotonic() + retry_seconds()
            self.send()
        return self.play(request)


class WithAsyncio(Lockstep):
    def __init__(self, config: Json, messages: bool) -> None:
        super().__init__(config, messages)
        self.retrying = asyncio.create_task(self.retry())

    async def retry(self) -> None:
        while True:
            await asyncio.sleep(retry_seconds())
            self.send()

    async def step(self, request: Json) -> Json:
        await asyncio.sleep(0)
        return self.play(request)


class WithSleep(Lockstep):
    def __init__(self, config: Json, messages: bool) -> None:
        super().__init__(config, messages)
        self.retrying = virtual_clock.Blocking(self.retry)

    def retry(self) -> None:
        while True:
            sleep(retry_seconds())
            self.send()

    def step(self, request: Json) -> Json:
        self.retrying.resume()
        return self.play(request)


Steps = {"monotonic": WithMonotonic, "asyncio": WithAsyncio, "sleep": WithSleep}[
    RETRY_WITH
]
