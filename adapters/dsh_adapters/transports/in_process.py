"""The adapter for a Python provider in the suite's own process."""

from __future__ import annotations

import io
from collections import deque
from collections.abc import Iterator
from contextlib import closing, contextmanager, redirect_stderr, redirect_stdout

from dsh_adapters.base import Adapter, Breakdown, Message, Settings
from dsh_adapters.process.output_tail import OutputTail
from dsh_adapters.process.watchdog import Watchdog
from dsh_adapters.provider import Factory
from dsh_adapters.python.supervised import SupervisedHarness, load_on
from dsh_adapters.python.worker import Worker
from dsh_adapters.wire_responses import raise_fault

LAST_RESORT_SECONDS = 30.0


class InProcessAdapter(Adapter):
    """The store works only inside `receive`: a busy suite would starve its thread of the GIL."""

    def __init__(self, factory: Factory | str, settings: Settings) -> None:
        """`factory` may be what follows "python:", to have it imported on the store's thread."""
        self._waiting: deque[tuple[Message, float]] = deque()
        self._output = OutputTail()
        self._printer = io.TextIOWrapper(self._output, "utf-8", "backslashreplace", write_through=True)
        self._closed = False
        self._watchdog = Watchdog()
        try:
            with self._contained(settings.timeout):
                worker = Worker()
                self._harness = SupervisedHarness(load_on(worker, factory, settings.timeout), worker)
        except BaseException:
            self._watchdog.close()
            raise
        self.folder = self._harness.folder

    def send(self, request: Message, timeout: float) -> None:
        self._waiting.append((request, timeout))

    def receive(self) -> Message:
        request, timeout = self._waiting.popleft()
        with self._contained(timeout):
            response = self._harness.handle(request, timeout)
            raise_fault(response)
        return response

    def restart(self) -> None:
        self._waiting.clear()
        with self._contained(0):
            self._harness.reset()
        self._output.clear()

    def close(self) -> None:
        if not self._closed:
            self._closed = True
            with closing(self._watchdog), self._contained(0):
                self._harness.close()

    @contextmanager
    def _contained(self, timeout: float) -> Iterator[None]:
        """Keep what the store prints for the next Breakdown, and out of the suite's own output."""
        try:
            with (
                self._watchdog.limit(timeout + LAST_RESORT_SECONDS),
                redirect_stdout(self._printer),
                redirect_stderr(self._printer),
            ):
                yield
        except Breakdown as error:
            error.stderr = self._output.text() + error.stderr
            raise
