"""Lets one dispatcher, written as coroutines, serve both sync and async providers.

Outside an event loop the dispatcher never suspends, so `finish` runs it as plain code. `asyncio` is imported
only once a provider has use for it, which keeps a harness's start quick.
"""

import sys
import time
from collections.abc import Awaitable, Coroutine
from typing import Any
lazy import asyncio


def finish[T](work: Coroutine[Any, Any, T]) -> T:
    try:
        work.send(None)
    except StopIteration as stop:
        result: T = stop.value
        return result
    raise RuntimeError("the dispatcher was suspended outside an event loop")


def running_loop() -> asyncio.AbstractEventLoop | None:
    if "asyncio" not in sys.modules:
        return None
    try:
        return asyncio.get_running_loop()
    except RuntimeError:
        return None


class ProviderLoop:
    """The one event loop on which a harness runs whatever its providers return to be awaited."""

    def __init__(self) -> None:
        self.serves_async_writes = False
        """Whether the providers have been seen to write asynchronously. Their calls then overlap as tasks."""
        self._loop: asyncio.AbstractEventLoop | None = None

    def prepare(self) -> None:
        """Be this thread's loop, for a factory that asks for one with `get_event_loop`."""
        if "asyncio" in sys.modules:
            self._get()

    def is_current(self) -> bool:
        return self._loop is not None and running_loop() is self._loop

    async def resolve(self, value: Any) -> Any:
        if type(value) in (list, dict) or not isinstance(value, Awaitable):
            return value
        if self.is_current():
            return await value
        loop = self._get()
        if loop.is_running():
            # The provider has asked the gate from a thread of its own.
            return asyncio.run_coroutine_threadsafe(_awaited(value), loop).result()
        return loop.run_until_complete(value)

    @property
    def for_overlap(self) -> asyncio.AbstractEventLoop | None:
        """The loop, if the providers' calls can overlap on it."""
        return self._loop if self.serves_async_writes else None

    async def sleep(self, seconds: float) -> None:
        if self.is_current():
            await asyncio.sleep(seconds)
        else:
            time.sleep(seconds)

    def close(self) -> None:
        if self._loop is None:
            return
        tasks = asyncio.all_tasks(self._loop)
        for task in tasks:
            task.cancel()
        if tasks:
            self._loop.run_until_complete(asyncio.wait(tasks, timeout=0.5))
        self._loop.close()
        self._loop = None

    def _get(self) -> asyncio.AbstractEventLoop:
        if self._loop is None:
            self._loop = asyncio.new_event_loop()
            asyncio.set_event_loop(self._loop)
        return self._loop


async def _awaited[T](value: Awaitable[T]) -> T:
    return await value
