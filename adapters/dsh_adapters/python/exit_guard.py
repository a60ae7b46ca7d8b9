"""Keeps a store from ending the process with `os._exit`, which could make a failed run exit with status 0.

The guard applies to the store's thread and the threads that it starts. All other threads exit as usual.
"""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import NoReturn
from weakref import WeakKeyDictionary

OnExit = Callable[[int], None]

_store_threads: WeakKeyDictionary[threading.Thread, OnExit] = WeakKeyDictionary()
_lock = threading.Lock()
_users: list[object] = []
_patches = ExitStack()


def guard(thread: threading.Thread, on_exit: OnExit) -> None:
    """Make `os._exit` on this thread call `on_exit`, and then raise SystemExit."""
    _store_threads[thread] = on_exit


@contextmanager
def installed() -> Iterator[None]:
    """The last block to end puts the standard library back as it was."""
    with _lock:
        if not _users:
            _patch()
        _users.append(None)
    try:
        yield
    finally:
        with _lock:
            _users.pop()
            if not _users:
                _patches.close()


def _patch() -> None:
    real_exit, real_start, pid = os._exit, threading.Thread.start, os.getpid()

    def guarded_exit(status: int) -> NoReturn:
        thread = threading.current_thread()
        if os.getpid() != pid:
            real_exit(status)
        if on_exit := _store_threads.get(thread):
            on_exit(status)
            raise SystemExit(status)
        # A thread that `threading` did not start may be the store's, so its exit cannot mean success.
        real_exit(status or int(isinstance(thread, threading._DummyThread)))

    def start(thread: threading.Thread) -> None:
        if on_exit := _store_threads.get(threading.current_thread()):
            guard(thread, on_exit)
        real_start(thread)

    _replace(os, "_exit", guarded_exit)
    _replace(threading.Thread, "start", start)


def _replace(owner: object, name: str, new: object) -> None:
    old = getattr(owner, name)
    setattr(owner, name, new)

    @_patches.callback
    def restore() -> None:
        # If the program has put something of its own there since, that stays.
        if getattr(owner, name) is new:
            setattr(owner, name, old)
