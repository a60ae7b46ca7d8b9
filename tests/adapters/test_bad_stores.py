"""A store's own misbehaviour is a Breakdown that blames the store, and a restart mends it."""

import shutil
import subprocess
import sys
import threading
import time

import pytest

from tests.adapters import kit
from tests.adapters.kit import HERE, OPEN, SHORT, TRIGGER, add, breakdown, connected, run, spec_through

STORES = f"python:{HERE / 'bad_stores.py'}"
everywhere = pytest.mark.parametrize("transport", ["python", "cmd", "http"])
needs_node = pytest.mark.skipif(not shutil.which("node"), reason="needs node")


@pytest.mark.parametrize(
    ("transport", "store"),
    [
        *[(transport, store) for transport in ("python", "cmd", "http") for store in ("hangs", "spins")],
        ("python", "awaits_for_ever"),
        ("cmd", "holds_the_gil"),
    ],
)
def test_a_store_that_never_answers_is_timed_out(transport, store):
    with spec_through(transport, f"{STORES}:{store}") as spec, connected(spec) as adapter:
        error = breakdown(adapter, SHORT)
        assert (error.party, error.timed_out) == ("store", True)
        assert "within 0.3 s" in str(error)
        kit.assert_works_after_restart(adapter)


@everywhere
@pytest.mark.parametrize("store", ["exits", "exits_at_once", "exits_from_a_thread", "interrupts"])
def test_a_store_that_exits_is_a_breakdown_even_with_status_0(transport, store):
    with spec_through(transport, f"{STORES}:{store}") as spec, connected(spec) as adapter:
        error = breakdown(adapter)
        assert (error.party, error.timed_out) == ("store", False)
        assert "exit" in str(error) or "KeyboardInterrupt" in str(error)
        kit.assert_works_after_restart(adapter)


def test_swallowing_the_guarded_exit_does_not_make_a_pass():
    with connected(f"{STORES}:exits_and_swallows") as adapter:
        assert str(breakdown(adapter)) == "the store called os._exit(0)"


def test_a_signal_is_named():
    with spec_through("cmd", f"{STORES}:aborts") as spec, connected(spec) as adapter:
        assert "was ended by signal 9" in str(breakdown(adapter))


def test_a_hang_in_process_shows_the_output_and_the_line():
    with connected(f"{STORES}:hangs") as adapter:
        stderr = breakdown(adapter, SHORT).stderr
    assert stderr.startswith("about to hang\n")
    assert "in hangs" in stderr
    assert "store.py" not in stderr


def test_a_spin_that_cannot_be_stopped_is_suspended():
    with connected(f"{STORES}:spins_and_swallows") as adapter:
        assert breakdown(adapter, SHORT).timed_out
        kit.assert_works_after_restart(adapter)

    def is_at_rest():
        before = time.process_time()
        threading.Event().wait(0.1)
        return time.process_time() - before < 0.01

    assert kit.eventually(is_at_rest)


def test_native_code_that_holds_the_gil_ends_the_process_with_a_failure(tmp_path):
    script = f"""
import tempfile
from dsh_adapters import base
from dsh_adapters.transports import in_process
tempfile.tempdir = {str(tmp_path)!r}
in_process.LAST_RESORT_SECONDS = 0.5
adapter = in_process.InProcessAdapter({STORES[7:] + ":holds_the_gil"!r}, base.Settings())
adapter.send({kit.message(OPEN, TRIGGER)!r}, 0.3)
adapter.receive()
"""
    ended = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, timeout=30, cwd=tmp_path
    )
    assert ended.returncode != 0
    assert "the store has blocked the whole process" in ended.stderr
    assert "in holds_the_gil" in ended.stderr


@pytest.mark.parametrize("transport", ["python", "cmd"])
def test_only_the_end_of_a_flood_is_kept(transport):
    with spec_through(transport, f"{STORES}:floods_stderr") as spec, connected(spec) as adapter:
        error = breakdown(adapter)
    assert "noise noise" in error.stderr
    assert "the end of the flood" in f"{error}{error.stderr}"
    assert len(error.stderr) < 4000


@pytest.mark.parametrize("transport", ["python", "cmd"])
def test_a_store_that_prints_is_sound(transport, capsys):
    with spec_through(transport, f"{STORES}:prints") as spec, connected(spec) as adapter:
        assert run(adapter, OPEN, add("a"), TRIGGER)[2]["result"]["entry"]["text"] == "b"
    assert capsys.readouterr().out == ""


@needs_node
@pytest.mark.parametrize("act", ["hangs", "spins"])
def test_a_node_store_that_never_answers_is_timed_out(act, monkeypatch):
    monkeypatch.setenv("MISBEHAVIOUR", act)
    with connected(f"node:{HERE / 'bad_store.mjs'}") as adapter:
        error = breakdown(adapter, SHORT)
        assert (error.party, error.timed_out) == ("store", True)
        kit.assert_works_after_restart(adapter)


@needs_node
def test_a_node_store_that_prints_is_sound(monkeypatch):
    monkeypatch.setenv("MISBEHAVIOUR", "prints")
    with connected(f"node:{HERE / 'bad_store.mjs'}") as adapter:
        assert run(adapter, OPEN, add("a"), TRIGGER)[2]["result"]["entry"]["text"] == "b"
