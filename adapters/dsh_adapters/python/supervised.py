"""Runs a harness on a worker thread, in a temporary folder, and recovers from its store's hangs and exits."""

from contextlib import suppress
from pathlib import Path
from typing import Any
lazy import asyncio

from dsh_adapters.base import Breakdown, LoadError, Message
from dsh_adapters.process.folders import make_folder, remove_folder
from dsh_adapters.provider import Factory
from dsh_adapters.python import leftovers
from dsh_adapters.python.harness import Harness
from dsh_adapters.python.loader import load_factory
from dsh_adapters.python.worker import Worker

_TIME_TO_CLOSE = 1.0


def load_on(worker: Worker, factory: Factory | str, timeout: float) -> Factory:
    """Import a named factory on the thread that will use it. On failure the worker is closed."""
    if not isinstance(factory, str):
        return factory
    try:
        return worker.run(lambda: load_factory(factory, worker.at_close), timeout)
    except BaseException as error:
        worker.close()
        if isinstance(error, Breakdown):
            raise LoadError(f"cannot import python:{factory}: {error}\n{error.stderr}".strip()) from None
        raise


class SupervisedHarness:
    def __init__(self, factory: Factory, worker: Worker) -> None:
        self._factory = factory
        self._worker = worker
        try:
            self.folder = make_folder()
        except BaseException:
            worker.close()
            raise
        self.harness = Harness(factory, self.folder)
        self._thread = worker.thread

    def handle(self, request: Any, timeout: float) -> Message:
        """The response, or Breakdown if the store hangs or tries to exit."""
        harness = self.harness
        return self._worker.run(lambda: harness.handle(request), timeout, harness.interrupt)

    def run_loop(self, seconds: float, timeout: float) -> None:
        """Let the tasks on the providers' event loop run. Raises Breakdown if one blocks it or exits."""
        if loop := self.harness.loop.for_overlap:
            self._worker.run(lambda: loop.run_until_complete(asyncio.sleep(seconds)), timeout, lambda: None)

    def reset(self) -> None:
        """Start again with no provider open. The files stay."""
        # Providers whose thread was abandoned are left alone: they may be bound to it, or locked by it.
        if self._thread is self._worker.thread:
            with suppress(Exception):
                self._worker.run(self.harness.close, _TIME_TO_CLOSE)
        self.harness = Harness(self._factory, self.folder)
        self._thread = self._worker.thread

    def stores(self) -> list[Path]:
        return leftovers.stores_in(self.folder)

    def drop_stores(self) -> None:
        self._wind_up()
        for store in self.stores():
            remove_folder(store)

    def close(self, in_use: bool = False) -> None:
        """Remove the folder. Providers are closed first, unless another thread is still waiting on them."""
        try:
            if not in_use:
                self._wind_up()
        finally:
            self._worker.close()
            remove_folder(self.folder)

    def _wind_up(self) -> None:
        if leftovers.to_destroy(self.folder):
            if self._thread is not self._worker.thread:
                self.reset()
            with suppress(Exception):
                self._worker.run(self.harness.destroy_leftovers, leftovers.SECONDS_TO_DESTROY)
        self.reset()
