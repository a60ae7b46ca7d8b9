"""Lets a process tidy up before SIGHUP or SIGTERM ends it."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_ENDING = [signal.Signals[name] for name in ("SIGHUP", "SIGTERM") if hasattr(signal, name)]


@contextmanager
def cleanup_before_signals() -> Iterator[None]:
    """A signal that would end the process interrupts the block first, and ends the process after it.

    A signal that the program handles or ignores is left alone.
    """
    received: list[int] = []

    def interrupt(number: int, _: object) -> None:
        received.append(number)
        # A closing terminal often sends two, and the second must not interrupt the cleanup.
        if len(received) == 1:
            raise KeyboardInterrupt

    can_handle = threading.current_thread() is threading.main_thread()
    taken = [number for number in _ENDING if can_handle and signal.getsignal(number) == signal.SIG_DFL]
    for number in taken:
        signal.signal(number, interrupt)
    try:
        yield
    finally:
        for number in taken:
            if signal.getsignal(number) is interrupt:
                signal.signal(number, signal.SIG_DFL)
        if received:
            signal.raise_signal(received[0])
