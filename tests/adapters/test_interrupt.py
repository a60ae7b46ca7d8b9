"""Ctrl-C lets the call in progress end, so that it cannot write to a store after its `destroy`."""

import asyncio
import signal
import sys
import threading
from contextlib import closing

import pytest

from dsh_adapters.base import Settings
from dsh_adapters.transports.in_process import InProcessAdapter
from tests.adapters.kit import DESTROY, OPEN, run


@pytest.mark.skipif(sys.platform == "win32", reason="it sends a POSIX signal")
def test_an_interrupted_async_write_ends_before_destroy_and_no_further_call_starts(monkeypatch):
    events = []
    monkeypatch.setattr("dsh_adapters.python.worker._TIME_TO_WIND_DOWN", 60)

    class Store:
        def __init__(self, options):
            pass

        async def add(self, given, write):
            signal.pthread_kill(threading.main_thread().ident, signal.SIGUSR1)
            while not adapter._harness.harness.is_interrupted:
                await asyncio.sleep(0.01)
            events.append("written")

        async def destroy(self):
            events.append("destroyed")

    previous = signal.signal(signal.SIGUSR1, signal.default_int_handler)
    try:
        with closing(InProcessAdapter(Store, Settings())) as adapter:
            run(adapter, OPEN, DESTROY)
            with pytest.raises(KeyboardInterrupt):
                run(adapter, OPEN, {"op": "add"}, {"op": "add"})
    finally:
        signal.signal(signal.SIGUSR1, previous)
    assert events == ["destroyed", "written", "destroyed"]
