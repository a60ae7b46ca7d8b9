"""A process that the suite starts, and everything that it starts in turn."""

import os
import select
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import IO

lazy import psutil

from dsh_adapters.base import AdapterError, Listener
from dsh_adapters.process.folders import FOLDER_VARIABLE
from dsh_adapters.process.orphans import end_with_suite
from dsh_adapters.process.output_tail import OutputTail

_PIPE_BYTES = 2**20
_TIME_TO_VANISH = 0.5
_TIME_TO_CATCH_UP = 0.5


class Child:
    def __init__(
        self, arguments: list[str], folder: Path, *, speaks_wire: bool, listener: Listener | None = None
    ) -> None:
        """Unless it speaks the wire on stdio, it gets no input, and its stdout is kept with its stderr."""
        self._folder = folder
        self._log = OutputTail(listener)
        self._killed = False
        try:
            self.process = subprocess.Popen(
                arguments,
                bufsize=0,
                stdin=subprocess.PIPE if speaks_wire else subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE if speaks_wire else subprocess.STDOUT,
                env={**os.environ, FOLDER_VARIABLE: str(folder)},
                start_new_session=True,
            )
        except (OSError, ValueError) as error:
            raise AdapterError(f"cannot run {arguments[0]}: {error}") from None
        self._stop_watching = end_with_suite(self.process.pid, folder)
        for pipe in (self.process.stdin, self.process.stdout, self.process.stderr):
            if pipe:
                _enlarge(pipe)
        self._log_reader = _LogReader(self.process.stderr or self.process.stdout, self._log.write)

    def ending(self) -> str | None:
        """How the process ended, if it has."""
        status = self.process.poll()
        if status is None:
            return None
        if status >= 0:
            return f"exited with status {status}"
        return f"was ended by signal {-status} ({signal.strsignal(-status)})"

    def stderr(self) -> str:
        # The last output of a process may still be in the pipe.
        self._log_reader.join(0.05 if self.process.poll() is None else 0.2)
        return self._log.text()

    def catch_up(self) -> None:
        """Return once the listener has all that the process has printed so far."""
        self._log_reader.catch_up()

    def kill(self) -> None:
        """End the whole tree with no warning."""
        if self._killed:
            return
        self._killed = True
        # Stop the group first, so that it does no more work while its descendants are looked up.
        self._signal_group("SIGSTOP")
        try:
            descendants = self._kill_descendants()
        finally:
            self._signal_group("SIGKILL")
            self.process.kill()
            self.process.wait()
            self._stop_watching()
        _wait_until_gone(descendants)

    def _signal_group(self, name: str) -> None:
        if sys.platform != "win32":
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self.process.pid, signal.Signals[name])

    def _kill_descendants(self) -> set[psutil.Process]:
        """This includes those that left the process group. An orphan is found by its environment."""
        found = set()
        if self.process.returncode is None:
            with suppress(psutil.Error):
                found.update(psutil.Process(self.process.pid).children(recursive=True))
        suite_start = psutil.Process().create_time()
        for pid in set(psutil.pids()) - {self.process.pid}:
            with suppress(psutil.Error, OSError):
                process = psutil.Process(pid)
                is_recent = process.create_time() >= suite_start
                if is_recent and process.environ().get(FOLDER_VARIABLE) == str(self._folder):
                    found.add(process)
        for process in found:
            with suppress(psutil.Error):
                process.kill()
        return found


class _LogReader(threading.Thread):
    def __init__(self, pipe: IO[bytes] | None, take: Listener) -> None:
        super().__init__(daemon=True)
        assert pipe is not None
        self._pipe, self._take = pipe, take
        self._in_hand = threading.Lock()
        self.start()

    def run(self) -> None:
        with self._pipe, suppress(OSError):
            while self._has_more(None):
                with self._in_hand:
                    if not (chunk := self._pipe.read(_PIPE_BYTES)):
                        return
                    self._take(chunk)

    def catch_up(self) -> None:
        if sys.platform == "win32":
            self.join(_TIME_TO_CATCH_UP / 10)
            return
        # A store may never stop printing.
        deadline = time.monotonic() + _TIME_TO_CATCH_UP
        with suppress(ValueError):
            while self._has_more(0) and time.monotonic() < deadline:
                self.join(0.001)
        with self._in_hand:
            pass

    def _has_more(self, milliseconds: int | None) -> bool:
        """Windows cannot tell, and there the read itself waits."""
        if sys.platform == "win32":
            return True
        poll = select.poll()
        poll.register(self._pipe, select.POLLIN)
        return bool(poll.poll(milliseconds))


def _wait_until_gone(processes: Iterable[psutil.Process]) -> None:
    """A store that starts next may find a lock that one of these still holds, or that names it."""
    deadline = time.monotonic() + _TIME_TO_VANISH
    for process in processes:
        while process.is_running() and time.monotonic() < deadline:
            time.sleep(0.001)


def drain(pipe: IO[bytes] | None, take: Callable[[bytes], object]) -> threading.Thread:
    """Pass on a pipe's bytes from a thread, and b"" at its end."""
    assert pipe is not None

    def read() -> None:
        with pipe, suppress(OSError):
            while chunk := pipe.read(_PIPE_BYTES):
                take(chunk)
        take(b"")

    thread = threading.Thread(target=read, daemon=True)
    thread.start()
    return thread


def _enlarge(pipe: IO[bytes]) -> None:
    # While the suite is busy, a reader gets the GIL only every 5 ms, and a pipe must hold that much output.
    if sys.platform == "linux":
        import fcntl

        with suppress(OSError):
            fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)
