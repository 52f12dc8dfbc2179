"""What a role sees of time, randomness and asyncio."""

from __future__ import annotations

import virtual_clock  # isort: skip (before the modules that it changes)
import asyncio
import random
import time
import unittest
from collections.abc import Callable
from datetime import datetime, timezone
from types import SimpleNamespace
from typing import Any

import host


def node(step: Callable[[], Any], number: int = 0, seed: int = 1) -> host.Host:
    """A node whose reply is what `step` returns."""
    role: Any = SimpleNamespace(step=lambda _request: step())
    one = virtual_clock.wrap(lambda *_: role)({"node": number, "seed": seed}, False)
    unittest.addModuleCleanup(one.close)
    return one


def at(now: int, one: host.Host) -> Any:
    return one.step({"now": now})


def elapsed_ms() -> int:
    return (time.monotonic_ns() - virtual_clock.UPTIME) // virtual_clock.MS


class Clocks(unittest.TestCase):
    def test_each_node_has_its_own_time(self) -> None:
        first = node(lambda: (time.time(), time.perf_counter(), time.monotonic_ns()))
        second = node(lambda: datetime.now(timezone.utc).isoformat())  # noqa: UP017
        self.assertEqual(at(500, first), (1_735_689_600.5, 1000.5, 1_000_500_000_000))
        self.assertEqual(at(61_000, second), "2025-01-01T00:01:01+00:00")
        self.assertEqual(at(750, first)[1], 1000.75)

    def test_random_numbers_follow_the_seed_the_node_and_the_start(self) -> None:
        def draws(number: int, seed: int, start: int) -> tuple[float, float]:
            one = node(random.random, number, seed)
            first = at(start, one)
            at(start, node(random.random, random.SystemRandom().getrandbits(30)))
            return first, at(start + 16, one)

        self.assertEqual(draws(0, 1, 0), draws(0, 1, 0))
        others = [draws(0, 1, 0), draws(1, 1, 0), draws(0, 2, 0), draws(0, 1, 5000)]
        self.assertEqual(len({number for pair in others for number in pair}), 8)

    def test_timers_fire_on_time_but_not_in_a_pause_or_after_a_reset(self) -> None:
        fired: list[int] = []

        async def tick() -> None:
            while True:
                await asyncio.sleep(0.04)
                fired.append(elapsed_ms())

        tasks: list[asyncio.Task[None]] = []

        def step() -> None:
            if not tasks:
                tasks.append(asyncio.create_task(tick()))

        one = node(step)
        at(0, one)
        at(5000, node(dict))
        self.assertEqual(fired, [])
        at(80, one)
        self.assertEqual(fired, [40, 80])
        at(1000, one)
        self.assertEqual(fired, [40, 80, 900, 940, 980])
        one.close()
        self.assertTrue(tasks[0].cancelled())

    def test_a_step_may_sleep_only_briefly(self) -> None:
        async def nap() -> int:
            await asyncio.sleep(0.07)
            time.sleep(0.03)  # noqa: ASYNC251
            return elapsed_ms()

        self.assertEqual(at(0, node(nap)), 100)
        with self.assertRaisesRegex(RuntimeError, "Blocking"):
            at(0, node(lambda: time.sleep(0.101)))
        with self.assertRaisesRegex(RuntimeError, "never finish"):
            at(0, node(lambda: asyncio.sleep(0.101)))

    def test_a_blocking_loop_wakes_in_steps_and_ends_at_a_reset(self) -> None:
        woke: list[int] = []

        def connect() -> None:
            while True:
                woke.append(elapsed_ms())
                time.sleep(0.03)

        loops: list[virtual_clock.Blocking] = []

        def step() -> None:
            if not loops:
                loops.append(virtual_clock.Blocking(connect))
            loops[0].resume()

        one = node(step)
        for now in range(0, 80, 16):
            at(now, one)
        one.close()
        self.assertEqual(woke, [0, 32, 64])
        self.assertTrue(loops[0].done)

    def test_a_blocking_loop_gives_its_exception_to_the_step(self) -> None:
        with self.assertRaises(ZeroDivisionError):
            at(0, node(lambda: virtual_clock.Blocking(lambda: 1 / 0).resume()))


class Awaiting(unittest.TestCase):
    def reply(self, step: Callable[[], Any]) -> Any:
        async def make(_config: host.Json, _messages: bool) -> Any:
            await asyncio.sleep(0)
            return SimpleNamespace(step=lambda _request: step())

        one = host.wrap(make)({}, False)
        self.addCleanup(one.close)
        return one.step({})

    def test_a_step_is_awaited_and_so_is_its_thread(self) -> None:
        self.assertEqual(self.reply(lambda: asyncio.sleep(0, "reply")), "reply")
        self.assertEqual(self.reply(lambda: asyncio.to_thread(sum, [1, 2])), 3)

    def test_what_a_step_starts_runs_before_the_reply(self) -> None:
        async def work(done: list[str]) -> None:
            for _ in range(5):
                await asyncio.sleep(0)
            done.append("work")

        def step() -> list[str]:
            done: list[str] = []
            self.task = asyncio.create_task(work(done))
            return done

        self.assertEqual(self.reply(step), ["work"])

    def test_an_exception_is_the_error_of_the_step(self) -> None:
        async def fail() -> None:
            await asyncio.sleep(0)
            raise KeyError("lost")

        def start_and_forget() -> None:
            asyncio.get_running_loop().create_task(fail())

        for step in (fail, start_and_forget):
            with self.assertRaisesRegex(KeyError, "lost"):
                self.reply(step)

    def test_a_wait_that_cannot_end_is_an_error(self) -> None:
        with self.assertRaisesRegex(RuntimeError, "never finish"):
            self.reply(lambda: asyncio.Event().wait())
