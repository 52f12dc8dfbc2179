"""An asyncio event loop that runs only during a step, until it has nothing left to do."""

from __future__ import annotations

import asyncio
import contextlib
import inspect
import selectors
from collections.abc import Callable
from typing import Any

NEVER = (
    "this step awaits something that can never finish. Packets and time come only with "
    "later steps, so start the wait with asyncio.create_task, and reply without it"
)
POLL_SECONDS = 0.01


class _Selector(selectors.DefaultSelector):
    """An event loop asks its selector to wait only when no callback is ready."""

    def __init__(self, on_idle: Callable[[float | None], float]) -> None:
        super().__init__()
        self.on_idle = on_idle

    def select(self, timeout: float | None = None) -> list[Any]:
        return super().select(0 if timeout == 0 else self.on_idle(timeout))


class _Loop(asyncio.SelectorEventLoop):
    """Knows which jobs it has given to threads, as `asyncio.to_thread` does."""

    def __init__(self, selector: _Selector) -> None:
        super().__init__(selector)
        self.jobs: set[asyncio.Future[Any]] = set()
        self._clock_resolution = 1e-9  # Or Windows fires timers up to 16 ms early.

    def run_in_executor(self, *arguments: Any) -> Any:  # type: ignore[override]
        job: asyncio.Future[Any] = super().run_in_executor(*arguments)
        self.jobs.add(job)
        job.add_done_callback(self.jobs.discard)
        return job


class EventLoop:
    def __init__(self, wait_for_timer: Callable[[float, bool], float | None]) -> None:
        self.wait_for_timer = wait_for_timer
        self.selector = _Selector(self._on_idle)
        self.loop = _Loop(self.selector)
        self.loop.set_exception_handler(self._on_error)
        self.errors: list[BaseException] = []
        self.task: asyncio.Task[Any]

    def run(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """Call the function in the loop, await its result, and run what it started."""

        async def call() -> Any:
            result = function(*arguments)
            return await result if inspect.isawaitable(result) else result

        self.task = self.loop.create_task(call())
        self.loop.run_forever()
        if self.errors:
            raise self.errors.pop(0)
        if not self.task.done():
            raise RuntimeError(NEVER)
        if self.task.cancelled():  # Its own exception would end the whole adapter.
            raise RuntimeError("this step awaits something that was cancelled")
        return self.task.result()

    def close(self) -> None:
        for task in asyncio.all_tasks(self.loop):
            task.cancel()
        # The old case is over, so an error as its tasks end must not fail the next.
        with contextlib.suppress(Exception):
            self.run(lambda: None)
        self.loop.close()

    def _on_idle(self, next_timer: float | None) -> float:
        """Return how long to wait in real time."""
        is_awaited = not self.task.done()
        if is_awaited and self._has_real_work():
            return POLL_SECONDS
        if next_timer is not None:
            real_wait = self.wait_for_timer(next_timer, is_awaited)
            if real_wait is not None:
                return real_wait
        self.loop.stop()
        return 0

    def _has_real_work(self) -> bool:
        has_sockets = len(self.selector.get_map()) > 1  # One is the loop's own.
        return has_sockets or bool(self.loop.jobs)

    def _on_error(self, loop: asyncio.AbstractEventLoop, context: Any) -> None:
        """A callback has raised an exception, or a task that nobody holds."""
        if "exception" in context:
            self.errors.append(context["exception"])
        else:
            loop.default_exception_handler(context)
