"""Freezes a store's processes, and limits the size of the files that they write. It needs Linux."""

import os
import signal
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from dsh_adapters.process.folders import FOLDER_VARIABLE

assert sys.platform == "linux"
from dsh_adapters.process.tripwire import Tripwire  # noqa: E402

_AT_REST = b"TtZX"
_WAITS_IN_THE_KERNEL = ord("D")
_SECONDS_TO_STOP = 2.0
# A parent waits in the kernel while its child starts, and never stops if that child is frozen.
_SECONDS_IN_THE_KERNEL = 0.1
_POLL_SECONDS = 0.00002


class ProcessControl:
    """The `Control` of a process that leads a session, and of everything that it has started."""

    def __init__(self, leader: int, folder: Path, has_answered: Callable[[], bool]) -> None:
        self._leader, self._folder, self._has_answered = leader, folder, has_answered
        self._members: dict[int, psutil.Process] = {}
        self._seen: set[str] = set()
        self._tripwire = Tripwire(leader)

    def has_answered(self) -> bool:
        return self._has_answered()

    def stop_at_changes(self, folders: Iterable[Path]) -> None:
        self._tripwire.cover(folders, [thread for pid in self._members for thread in _threads(pid)])

    def wait_for_stop(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while True:
            time.sleep(_POLL_SECONDS)
            has_stopped = _state(self._leader, self._leader) in _AT_REST
            if has_stopped or self._has_answered() or time.monotonic() > deadline:
                return

    @contextmanager
    def frozen(self) -> Iterator[bool]:
        try:
            yield self._stop()
        finally:
            self._signal(signal.SIGCONT)

    def limit_file_size(self, size: int | None) -> None:
        # A process that was started meanwhile has its parent's old limit.
        is_complete = False
        while not is_complete:
            for process in self._members.values():
                try:
                    _, most = process.rlimit(psutil.RLIMIT_FSIZE)
                    process.rlimit(psutil.RLIMIT_FSIZE, (most if size is None else size, most))
                except psutil.NoSuchProcess:
                    continue
                except (psutil.AccessDenied, ValueError) as error:
                    raise PermissionError(f"cannot set a limit on process {process.pid}") from error
            is_complete = not self._find_more()

    def _stop(self) -> bool:
        while True:
            self._signal(signal.SIGSTOP)
            if not all(_comes_to_rest(pid) for pid in self._members):
                return False
            if not self._find_more():
                return True

    def _signal(self, number: int) -> None:
        with suppress(OSError):
            os.killpg(self._leader, number)
        for pid, process in self._members.items():
            with suppress(psutil.Error, OSError):
                if os.getpgid(pid) != self._leader:
                    process.send_signal(number)

    def _find_more(self) -> bool:
        """Look at each process that has appeared since the last time. Return whether any is the store's."""
        present = set(os.listdir("/proc"))  # noqa: PTH208 (this runs at every freeze, and Path is slower)
        new, self._seen = present - self._seen, present
        self._members = {pid: process for pid, process in self._members.items() if str(pid) in present}
        known = len(self._members)
        for pid in sorted(int(name) for name in new if name.isdigit()):
            with suppress(psutil.Error, OSError):
                process = psutil.Process(pid)
                if (
                    os.getsid(pid) == self._leader
                    or process.ppid() in self._members
                    or process.environ().get(FOLDER_VARIABLE) == str(self._folder)
                ):
                    self._members[pid] = process
        return len(self._members) > known


def _threads(pid: int) -> list[int]:
    try:
        return list(map(int, os.listdir(f"/proc/{pid}/task")))  # noqa: PTH208
    except OSError:
        return []


def _state(pid: int, thread: int) -> int:
    try:
        with open(f"/proc/{pid}/task/{thread}/stat", "rb", buffering=0) as file:  # noqa: PTH123
            return file.read(200).rpartition(b") ")[2][0]
    except OSError, IndexError:
        return ord("X")


def _comes_to_rest(pid: int) -> bool:
    """A signal only asks a thread to stop. It may still be in the middle of a write."""
    started = time.monotonic()
    resting: set[int] = set()
    while moving := set(_threads(pid)) - resting:
        for thread in moving:
            while (state := _state(pid, thread)) not in _AT_REST:
                patience = _SECONDS_IN_THE_KERNEL if state == _WAITS_IN_THE_KERNEL else _SECONDS_TO_STOP
                if time.monotonic() - started > patience:
                    return False
                time.sleep(_POLL_SECONDS)
        resting |= moving
    return True
