"""The adapter for a Python provider in the suite's own process."""

import json
import sys
import time
from collections import deque
from collections.abc import Iterator
from contextlib import closing, contextmanager

from dsh_adapters.base import SERVING_SECONDS, Adapter, AdapterError, Breakdown, Listener, Message, Settings
from dsh_adapters.process.output_tail import OutputTail
from dsh_adapters.process.watchdog import Watchdog
from dsh_adapters.provider import Factory
from dsh_adapters.python.printing import Printer
from dsh_adapters.python.supervised import SupervisedHarness, load_on
from dsh_adapters.python.worker import Worker
from dsh_adapters.transports.pipe import PipeAdapter
from dsh_adapters.wire_responses import raise_fault
lazy from dsh_adapters.transports.overlapping import OverlappingAdapter

LAST_RESORT_SECONDS = 30.0
_CALLS_TO_TIME = 20
_WAITING = 4
"""A store whose calls take this many times their processor time mostly waits."""
_SERVE = """
import json, sys
sys.path[:] = json.loads(sys.argv[1])
sys.breakpointhook = lambda *_, **__: None
from dsh_adapters.stdio import serve_stdio
serve_stdio(sys.argv[2])
"""


class InProcessAdapter(Adapter):
    """The store works only inside `receive`: a busy suite would starve its thread of the GIL."""

    def __init__(self, factory: Factory | str, settings: Settings) -> None:
        """`factory` may be what follows "python:", to have it imported on the store's thread."""
        self._factory = factory
        self._waiting: deque[tuple[Message, float]] = deque()
        self._output = OutputTail()
        self._printer = Printer(self._output)
        self._closed = False
        self._timeout = settings.timeout
        self._seconds = self._cpu_seconds = 0.0
        self._watchdog = Watchdog()
        try:
            with self._contained(settings.timeout):
                worker = Worker(self._watchdog.lift)
                self._harness = SupervisedHarness(load_on(worker, factory, settings.timeout), worker)
        except BaseException:
            self._watchdog.close()
            raise
        self.folder = self._harness.folder

    def in_child_process(self) -> Adapter:
        name = self._factory if isinstance(self._factory, str) else _importable_name(self._factory)
        search_path = json.dumps([str(folder) for folder in sys.path])
        # Without -B, a limit on the size of files could leave half a .pyc file among the user's code.
        return PipeAdapter([sys.executable, "-B", "-c", _SERVE, search_path, name])

    def another(self) -> Adapter | None:
        """A store that is not async may be bound to its thread, so it can overlap only in other processes."""
        harness = self._harness.harness
        if loop := harness.loop.for_overlap:
            return OverlappingAdapter(harness, loop, self)
        # A factory that is passed as an object may depend on what this process has set up.
        is_waiting = self._seconds > _WAITING * self._cpu_seconds
        return self.in_child_process() if is_waiting and isinstance(self._factory, str) else None

    def serve_others(self) -> None:
        if not self._harness.harness.loop.for_overlap:
            super().serve_others()
            return
        with self._contained(self._timeout):
            self._harness.run_loop(SERVING_SECONDS, self._timeout)

    def listen(self, listener: Listener | None) -> None:
        self._output.listener = listener

    def send(self, request: Message, timeout: float) -> None:
        self._waiting.append((request, timeout))

    def receive(self) -> Message:
        request, timeout = self._waiting.popleft()
        started, cpu = time.monotonic(), time.process_time()
        with self._contained(timeout):
            response = self._harness.handle(request, timeout)
            raise_fault(response)
        # The time of a short request is mostly that of waking the store's thread.
        if sum(map(len, response.get("replies", ()))) >= _CALLS_TO_TIME:
            self._seconds += time.monotonic() - started
            self._cpu_seconds += time.process_time() - cpu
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
                self._printer.standing_in(),
            ):
                yield
        except Breakdown as error:
            error.stderr = self._output.text() + error.stderr
            raise


def _importable_name(factory: Factory) -> str:
    module, name = getattr(factory, "__module__", ""), getattr(factory, "__qualname__", "")
    if module == "__main__" or getattr(sys.modules.get(module), name, None) is not factory:
        raise AdapterError("the factory is not a function or class at the top of an importable module")
    return f"{module}:{name}"
