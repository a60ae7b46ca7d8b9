"""A run inside someone's program leaves that program as it was."""

import faulthandler
import os
import signal
import subprocess
import sys
import threading
from types import ModuleType

import pytest

from dsh_conformance import api
from tests.adapters import kit
from tests.adapters.kit import HERE, OPEN, masked, run


def state():
    return {
        "exit": os._exit,
        "start": threading.Thread.start,
        "path": list(sys.path),
        "signals": [signal.getsignal(number) for number in signal.valid_signals()],
        "streams": (sys.stdout, sys.stderr),
        "switch": sys.getswitchinterval(),
        "faulthandler": faulthandler.is_enabled(),
        "environment": dict(os.environ),
        "module": sys.modules.get("own_store"),
    }


@pytest.mark.parametrize("source", ["from dsh_conformance.reference import make_provider", "1 / 0"])
@pytest.mark.parametrize("is_imported", [False, True])
def test_a_run_puts_everything_back(source, is_imported, tmp_path, monkeypatch):
    path = tmp_path / "own_store.py"
    path.write_text(source)
    if is_imported:
        monkeypatch.setitem(sys.modules, "own_store", ModuleType("own_store"))
        sys.modules["own_store"].__file__ = str(path.resolve())
    before = state()
    report = api.run(f"python:{path}:make_provider", profile="quick", select=lambda _: False)
    assert bool(report["problems"]) == (source == "1 / 0")
    assert state() == before


def test_the_program_s_faulthandler_timer_keeps_running(tmp_path):
    log = tmp_path / "log"
    with log.open("w") as file:
        faulthandler.dump_traceback_later(0.05, repeat=True, file=file)
        try:
            with masked("reference") as adapter:
                run(adapter, OPEN)
            size = log.stat().st_size
            assert kit.eventually(lambda: log.stat().st_size > size)
        finally:
            faulthandler.cancel_dump_traceback_later()


@pytest.mark.parametrize(
    ("start", "status"),
    [
        ("threading.Thread(target=os._exit, args=[7]).start()", 7),
        # Nobody can tell whose thread this is, so its exit must not look like success.
        ("_thread.start_new_thread(os._exit, (0,))", 1),
    ],
)
def test_the_program_s_own_thread_can_exit_during_a_run(start, status, tmp_path):
    script = f"""
import _thread, os, threading, time
from dsh_adapters import base, connect
adapter = connect.connect("python:dsh_conformance.reference:make_provider", base.Settings())
{start}
time.sleep(20)
"""
    ended = subprocess.run([sys.executable, "-c", script], env={**os.environ, "TMPDIR": str(tmp_path)})
    assert ended.returncode == status


def test_the_guard_on_exits_lasts_until_the_last_store_is_closed():
    with masked(f"python:{HERE / 'bad_stores.py'}:exits_from_a_thread") as adapter:
        with masked("reference"):
            pass
        assert str(kit.breakdown(adapter)) == "the store called os._exit(0)"
