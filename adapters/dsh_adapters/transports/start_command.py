"""Runs the command that starts an HTTP store, and starts it again after a crash or a hang."""

import subprocess
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from dsh_adapters.base import AdapterError, Breakdown, Listener, Settings
from dsh_adapters.masking.finding import redact
from dsh_adapters.process.child import Child
from dsh_adapters.process.commands import command_arguments
from dsh_adapters.process.folders import make_folder, remove_folder
from dsh_adapters.transports.http_endpoint import Endpoint, Unreachable
from dsh_adapters.wire import WIRE_VERSION, encode

_TIMEOUTS_TO_START = 3
_POLL_SECONDS = 0.03
_SECONDS_TO_EXIT = 0.2
_HELLO = encode({"id": 0, "hello": {"wire": WIRE_VERSION}})
_running: dict[str, _Server] = {}


@contextmanager
def started(url: str, settings: Settings) -> Iterator[None]:
    """Have `settings.start_command`, if there is one, serving at the URL for the length of the block."""
    if settings.start_command is None:
        yield
        return
    if not url.lower().startswith(("http://", "https://")):
        raise AdapterError("a start command goes with an http:// or https:// store only")
    arguments = command_arguments(settings.start_command)
    if _why_no_answer(url, settings) is None:
        raise AdapterError(
            f"something already answers at {redact(url)}, and would be judged in place of the store. "
            "Stop it, or leave out the start command"
        )
    server = _running[url] = _Server(url, settings, arguments)
    try:
        server.start()
        threading.Thread(target=server.watch, daemon=True).start()
        yield
    finally:
        del _running[url]
        server.close()


def ensure_running(url: str, settings: Settings) -> None:
    """After a breakdown, see that the server answers again. If it will not, the next request says so."""
    with suppress(AdapterError):
        if url in _running:
            _running[url].ensure_running()
        else:
            # An xdist worker: the process that started the server is watching it.
            _await_answer(url, settings, lambda: None)


def output_of(url: str) -> str:
    """The end of what the server has printed, if it was started here."""
    return _running[url].output() if url in _running else ""


def end_check(url: str) -> Callable[[], bool]:
    """A function that says whether the server's present process has ended, if it was started here."""
    child = _running[url].child if url in _running else None

    def has_ended() -> bool:
        if child:
            # Its connections close a moment before its exit shows.
            with suppress(subprocess.TimeoutExpired):
                child.process.wait(_SECONDS_TO_EXIT)
        return bool(child and child.ending())

    return has_ended


def listen_to(url: str, listener: Listener | None) -> None:
    """Pass on what the server prints, if it was started here."""
    if url in _running:
        _running[url].listen(listener)


def folder_of(url: str) -> Path | None:
    """The folder that the server was given for its stores, if it was started here."""
    return _running[url].folder if url in _running else None


class _Server:
    def __init__(self, url: str, settings: Settings, arguments: list[str]) -> None:
        self._url = url
        self._settings = settings
        self._arguments = arguments
        self.folder = make_folder()
        self.child: Child | None = None
        self._output_at_exit = ""
        self._listener: Listener | None = None
        self._lock = threading.RLock()
        self._closed = threading.Event()

    def start(self) -> None:
        with self._lock:
            if self.child:
                self.child.kill()
            child = self.child = Child(
                self._arguments, self.folder, speaks_wire=False, listener=self._on_output
            )
            try:
                _await_answer(
                    self._url,
                    self._settings,
                    lambda: "was stopped" if self._closed.is_set() else child.ending(),
                )
            except AdapterError as error:
                output = child.stderr().strip()
                raise AdapterError(f"{error}\nIts output ends:\n{output}" if output else str(error)) from None

    def ensure_running(self) -> None:
        with self._lock:
            if _why_no_answer(self._url, self._settings):
                self.start()
            self._output_at_exit = ""

    def watch(self) -> None:
        with suppress(AdapterError):
            while not self._closed.wait(0.1):
                with self._lock:
                    if self.child and self.child.ending() and not self._closed.is_set():
                        self._output_at_exit = self.child.stderr()
                        self.start()

    def listen(self, listener: Listener | None) -> None:
        if self.child:
            self.child.catch_up()
        self._listener = listener

    def _on_output(self, output: bytes) -> None:
        if listener := self._listener:
            listener(output)

    def output(self) -> str:
        return self._output_at_exit or (self.child.stderr() if self.child else "")

    def close(self) -> None:
        self._closed.set()
        with self._lock:
            if self.child:
                self.child.kill()
            remove_folder(self.folder)


def _await_answer(url: str, settings: Settings, ending: Callable[[], str | None]) -> None:
    limit = settings.timeout * _TIMEOUTS_TO_START
    deadline = time.monotonic() + limit
    while reason := _why_no_answer(url, settings):
        if how := ending():
            raise AdapterError(f"the start command {how} before anything answered at {redact(url)}")
        if time.monotonic() > deadline:
            raise AdapterError(f"the start command had no server answering after {limit:g} s: {reason}")
        time.sleep(_POLL_SECONDS)


def _why_no_answer(url: str, settings: Settings) -> str | None:
    """Why hello got no answer. A wrong answer is still an answer, and is left for the run to explain."""
    endpoint = Endpoint(url, settings)
    reasons: list[str | None] = []

    def ask() -> None:
        try:
            endpoint.post(_HELLO, settings.timeout)
            reasons.append(None)
        except Breakdown as error:
            reasons.append(str(error) if isinstance(error, Unreachable) or error.timed_out else None)

    # On a thread, so that a server that drips bytes cannot stretch the wait.
    asker = threading.Thread(target=ask, daemon=True)
    asker.start()
    asker.join(settings.timeout)
    reason = reasons[0] if reasons else "hello was not answered in time"
    endpoint.hang_up()
    return reason
