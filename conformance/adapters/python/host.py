"""Runs a role from one `reset` to the next, and awaits whatever is `async`."""

from __future__ import annotations

import sys
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Any, Protocol

if TYPE_CHECKING:
    from event_loop import EventLoop

Json = dict[str, Any]


class Role(Protocol):
    def step(self, request: Json) -> Json | Awaitable[Json]: ...


# Called with the case's configuration, and whether packets are "messages".
MakeRole = Callable[[Json, bool], "Role | Awaitable[Role]"]


def wrap(make: MakeRole) -> Callable[[Json, bool], Host]:
    """`make` may be an `async` function, and so may the `step` of what it returns."""

    def start(config: Json, messages: bool) -> Host:
        host = Host()
        host.role = host.call(make, config, messages)
        return host

    return start


class Host:
    """If the netcode has imported asyncio, each role gets an event loop of its own."""

    role: Role
    loop: EventLoop | None = None

    def step(self, request: Json) -> Json:
        reply: Json = self.call(self.role.step, request)
        return reply

    def close(self) -> None:
        if self.loop:
            self.loop.close()
            self.loop = None

    def call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        if "asyncio" in sys.modules:
            return self.event_loop().run(function, *arguments)
        result = function(*arguments)
        if hasattr(result, "__await__"):
            return self.event_loop().run(lambda: result)
        return result

    def event_loop(self) -> EventLoop:
        if self.loop is None:
            # Only when it is needed, since asyncio doubles the time to start a process.
            from event_loop import EventLoop

            self.loop = EventLoop(self.wait_for_timer)
        return self.loop

    def wait_for_timer(self, seconds: float, is_awaited: bool) -> float | None:
        """Return how long to wait in real time, or None if the timer is not to fire."""
        return seconds if is_awaited else None
