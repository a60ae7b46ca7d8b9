"""The reference store, failing on each consolidate: `--impl=python:tests/adapters/bad_stores.py:hangs`."""

import os
import subprocess
import sys
import threading
from contextlib import suppress

from dsh_conformance.reference import make_provider


class _Wrapped:
    def __init__(self, provider, act):
        self._provider, self._act = provider, act

    def __getattr__(self, name):
        return getattr(self._provider, name)

    def consolidate(self, input, write):
        return self._act() or self._provider.consolidate(input, write)


def store(act):
    return lambda options: _Wrapped(make_provider(options), act)


@store
def hangs():
    print("about to hang", file=sys.stderr)
    threading.Event().wait()


@store
async def awaits_for_ever():
    import asyncio

    await asyncio.Event().wait()


@store
def spins():
    while True:
        pass


@store
def spins_and_swallows():
    while True:
        try:
            while True:
                sum(range(10))
        except BaseException:
            pass


@store
def holds_the_gil():
    sum(range(10**15))


@store
def exits():
    print("last words", file=sys.stderr)
    sys.exit(0)


@store
def exits_at_once():
    os._exit(0)


def _exit_and_swallow():
    with suppress(BaseException):
        os._exit(0)


exits_and_swallows = store(_exit_and_swallow)


@store
def exits_from_a_thread():
    thread = threading.Thread(target=_exit_and_swallow)
    thread.start()
    thread.join()


@store
def interrupts():
    raise KeyboardInterrupt


@store
def aborts():
    os.kill(os.getpid(), 9)


@store
def floods_stderr():
    for _ in range(300):
        print("noise " * 10_000, file=sys.stderr)
    sys.exit("the end of the flood")


@store
def prints():
    """Sound, but for its logging."""
    print('{"id": 2, "replies": []} \ud800')
    os.write(1, b"straight to the descriptor\n")
    subprocess.run([sys.executable, "-Sc", "print('from a child')"], check=True)
