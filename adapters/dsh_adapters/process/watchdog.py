"""Ends this process if native code holds the GIL for too long, when none of its own threads can run.

A second process keeps the time. faulthandler's timer could too, but there is only one, and pytest uses it.
"""

import faulthandler
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from math import inf

# Each line of input is the number of seconds that are left. Time is counted in ticks, so that the time for
# which a job is suspended does not count. The script imports little, because every run starts it.
_SCRIPT = """
import _signal, _thread, os, sys, time
_signal.signal(_signal.SIGINT, _signal.SIG_IGN)
pid, left = int(sys.argv[1]), [float("inf")]

def read():
    global left
    for line in sys.stdin:
        left = [float(line)]
    os._exit(0)

_thread.start_new_thread(read, ())
while left[0] > 0:
    current = left
    time.sleep(0.25)
    current[0] -= 0.25
print("dsh-conformance: the store has blocked the whole process, so the run is aborted", file=sys.stderr)
os.kill(pid, _signal.SIGABRT)
time.sleep(5)
os.kill(pid, 9)
"""


class Watchdog:
    def __init__(self) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-I", "-S", "-c", _SCRIPT, str(os.getpid())],
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
        )
        # At SIGABRT, faulthandler prints where each thread is.
        self._was_enabled = faulthandler.is_enabled()
        if not self._was_enabled:
            faulthandler.enable(file=2)

    @contextmanager
    def limit(self, seconds: float) -> Iterator[None]:
        self._allow(seconds)
        try:
            yield
        finally:
            self._allow(inf)

    def lift(self) -> None:
        """Take the limit off the current block."""
        self._allow(inf)

    def close(self) -> None:
        with self._process:
            self._process.kill()
        if not self._was_enabled:
            faulthandler.disable()

    def _allow(self, seconds: float) -> None:
        assert self._process.stdin
        with suppress(OSError):
            self._process.stdin.write(b"%f\n" % seconds)
