"""Gives each node its own clock, timers and random numbers, which follow the match.

Importing this replaces the clocks and `sleep` of `time`, `datetime.now`, and the
functions of `random`. asyncio's timers follow. Import it before the netcode, so that
`from time import monotonic` gets the replacement too. C extensions, `threading.Timer`,
`os.urandom` and a `random.Random()` with no seed are not reached.

To keep the real clock, take that import out of adapter.py, and use `host.wrap`.

No package does this job: time-machine leaves `monotonic` and `sleep` alone, and
freezegun leaves `sleep`. Neither has a clock or timers for each node.
"""

from __future__ import annotations

import datetime
import random
import threading
import time
from collections.abc import Callable
from typing import Any

from host import Host, Json, MakeRole

MS = 1_000_000  # Times here are in nanoseconds.
SECOND = 1000 * MS
# What the clocks say when `now` is 0. Netcode often takes a time of 0 for "never".
EPOCH = 1_735_689_600 * SECOND
UPTIME = 1000 * SECOND
# Timers fire on time in this much of the gap between two steps. The rest is a pause.
MAX_GAP = 100 * MS
# A step that sleeps puts its clock ahead of `now`, by at most this much.
MAX_LEAD = 100 * MS


class Clock:
    def __init__(self) -> None:
        self.time = 0
        self.now = 0  # That of the latest step.
        self.random = random.Random()
        self.sleepers: list[Blocking] = []


_clock = Clock()  # That of the node whose step this is.


def wrap(make: MakeRole) -> Callable[[Json, bool], Host]:
    """As `host.wrap`, for a match's role."""
    return lambda config, messages: Node(make, config, messages)


class Node(Host):
    """A role that is made in its first step, since only then is its time known."""

    def __init__(self, make: MakeRole, config: Json, messages: bool) -> None:
        self.make = lambda: make(config, messages)
        self.seed = f"{config['seed']} {config['node']}"
        self.clock = Clock()
        self.is_made = False

    def step(self, request: Json) -> Json:
        global _clock
        _clock = clock = self.clock
        clock.now = now = request["now"] * MS
        if not self.is_made:
            clock.time = now
            # With the time in it, a player who restarts draws new numbers.
            clock.random.seed(f"{self.seed} {now}")
            self.role = self.call(self.make)
            self.is_made = True
        if self.loop:
            clock.time = max(clock.time, now - MAX_GAP)
            self.loop.run(lambda: None)  # The timers that are due.
        clock.time = max(clock.time, now)
        return super().step(request)

    def close(self) -> None:
        global _clock
        _clock = self.clock
        for sleeper in self.clock.sleepers:
            sleeper.end()
        super().close()

    def wait_for_timer(self, seconds: float, is_awaited: bool) -> float | None:
        due = self.clock.time + round(seconds * SECOND)
        if due > self.clock.now + (MAX_LEAD if is_awaited else 0):
            return None
        self.clock.time = due
        return 0


class Blocking(threading.Thread):
    """Runs a function that waits with `time.sleep`, such as a loop that connects.

        self.connecting = virtual_clock.Blocking(client.connect)  # In `__init__`.
        self.connecting.resume()  # In each step, once the packets have been handed in.

    The function's thread and the step take turns, so neither needs a lock.
    """

    def __init__(self, function: Callable[[], object]) -> None:
        super().__init__(daemon=True)
        self.done = False
        self._function = function
        self._wakes_at = 0
        self._is_ending = False
        self._error: Exception | None = None
        self._its_turn = threading.Semaphore(0)
        self._our_turn = threading.Semaphore(0)
        _clock.sleepers.append(self)
        self.start()

    def resume(self) -> None:
        """If its sleep is over, run it until it sleeps again, returns or raises."""
        if not self.done and _clock.time >= self._wakes_at:
            self._take_turn()
        if self._error:
            raise self._error

    def end(self) -> None:
        self._is_ending = True
        if not self.done:
            self._take_turn()

    def run(self) -> None:
        try:
            self._wait_for_turn()
            self._function()
        except Exception as error:  # noqa: BLE001 (`resume` raises it)
            self._error = error
        finally:
            self.done = True
            self._our_turn.release()

    def sleep_until(self, wakes_at: int) -> None:
        self._wakes_at = wakes_at
        self._our_turn.release()
        self._wait_for_turn()

    def _take_turn(self) -> None:
        self._its_turn.release()
        self._our_turn.acquire()

    def _wait_for_turn(self) -> None:
        self._its_turn.acquire()
        if self._is_ending:
            raise SystemExit


_real_sleep = time.sleep
_RealDatetime = datetime.datetime


def _sleep(seconds: float) -> None:
    thread = threading.current_thread()
    wakes_at = _clock.time + round(max(seconds, 0) * SECOND)
    if isinstance(thread, Blocking):
        thread.sleep_until(wakes_at)
    elif thread is not threading.main_thread():
        _real_sleep(seconds)  # It belongs to no node.
    elif wakes_at <= _clock.now + MAX_LEAD:
        _clock.time = wakes_at
    else:
        raise RuntimeError(
            "time.sleep waits for a later step, which cannot come until this one has "
            "replied. Run the code that sleeps with virtual_clock.Blocking"
        )


class _AnyDatetime(type):
    def __instancecheck__(cls, instance: object) -> bool:
        """A date that C code has made is still a `datetime.datetime`."""
        if cls is _Datetime:
            return isinstance(instance, _RealDatetime)
        return super().__instancecheck__(instance)


class _Datetime(datetime.datetime, metaclass=_AnyDatetime):
    @classmethod
    def now(cls, tz: datetime.tzinfo | None = None) -> Any:
        return cls.fromtimestamp(time.time(), tz)

    @classmethod
    def utcnow(cls) -> Any:
        return cls(1970, 1, 1) + datetime.timedelta(seconds=time.time())


def _replace_clock(name: str, start: int) -> None:
    setattr(time, name, lambda: (start + _clock.time) / SECOND)
    setattr(time, f"{name}_ns", lambda: start + _clock.time)


def _replace_random(name: str) -> None:
    def draw(*arguments: Any, **named: Any) -> Any:
        return getattr(_clock.random, name)(*arguments, **named)

    if not isinstance(getattr(random, name), type):
        setattr(random, name, draw)


_replace_clock("time", EPOCH)
_replace_clock("monotonic", UPTIME)
_replace_clock("perf_counter", UPTIME)
time.sleep = _sleep  # type: ignore[assignment]
datetime.datetime = _Datetime  # type: ignore[misc]
for _name in random.__all__:
    _replace_random(_name)
