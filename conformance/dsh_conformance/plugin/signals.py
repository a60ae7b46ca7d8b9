"""Makes SIGTERM and SIGHUP end a run as Ctrl-C does, so that it still writes a report and cleans up."""

import signal
import threading
from collections.abc import Callable
from contextlib import ExitStack


def interrupt_on_signals() -> Callable[[], None]:
    """Returns the function that puts the earlier handlers back."""
    numbers = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    # A signal stays ignored if it was, as under nohup. None stands for a handler that is not Python's.
    numbers = [number for number in numbers if signal.getsignal(number) not in (signal.SIG_IGN, None)]

    def interrupt(*_: object) -> None:
        # A closing terminal often sends two signals, and the second must not interrupt the cleaning up.
        for number in numbers:
            signal.signal(number, lambda *_: None)
        raise KeyboardInterrupt

    restore = ExitStack()
    if threading.current_thread() is threading.main_thread():
        for number in numbers:
            restore.callback(signal.signal, number, signal.signal(number, interrupt))
    return restore.close
