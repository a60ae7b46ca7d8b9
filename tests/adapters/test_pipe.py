import sys

import psutil
import pytest

from dsh_adapters.base import Breakdown
from tests.adapters import kit
from tests.adapters.bad_harness import SPOILED
from tests.adapters.kit import (
    DESTROY,
    HELLO,
    HERE,
    LIST,
    OPEN,
    PATIENT,
    SHORT,
    TRIGGER,
    add,
    ask,
    breakdown,
    connected,
    eventually,
    is_gone,
    message,
    run,
)

REFERENCE = f"cmd:{kit.serve_command('reference')}"
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="uses process groups")


def bad(mode):
    return connected(f"cmd:{kit.python_command(HERE / 'bad_harness.py', mode)}")


@pytest.mark.parametrize("mode", SPOILED)
def test_a_spoiled_response_blames_the_harness(mode):
    with bad(mode) as adapter:
        error = breakdown(adapter)
    assert (error.party, error.timed_out) == ("harness", False)
    assert SPOILED[mode][1] in str(error)


@pytest.mark.parametrize(
    ("mode", "party", "timed_out", "words"),
    [
        ("silent", "store", True, "sent nothing within 0.3 s"),
        ("floods-stderr", "store", True, "sent nothing within 0.3 s"),
        ("half-a-line", "harness", True, """no line end within 0.3 s: '{"id":2,"replies":[['"""),
        ("drips", "harness", True, "part of a line"),
        (
            "half-a-line-then-exit",
            "harness",
            False,
            "part of a line and then the process exited with status 0",
        ),
        ("endless-line", "harness", False, "limit of 64 MiB. It starts 'xxx"),
        ("endless-blank-lines", "harness", False, "limit of 64 MiB"),
        ("endless-lines", "harness", False, "send logs and prints to stderr"),
        ("closes-stdout", "store", False, "closed its stdout"),
    ],
)
def test_a_missing_response_is_told_apart_and_mended_by_a_restart(mode, party, timed_out, words):
    with bad(mode) as adapter:
        error = breakdown(adapter, SHORT if timed_out else PATIENT)
        assert (error.party, error.timed_out) == (party, timed_out)
        assert words in str(error)
        assert len(str(error)) + len(error.stderr) < 3000
        kit.assert_works_after_restart(adapter)


def test_silence_at_hello_suggests_flushing():
    with bad("no-flush") as adapter, pytest.raises(Breakdown, match="flush stdout") as caught:
        ask(adapter, HELLO, SHORT)
    assert caught.value.party == "harness"


def test_a_program_that_fails_to_start_has_its_stderr_quoted():
    with connected(f"cmd:{kit.serve_command('python:no_such_store:make')}") as adapter:
        with pytest.raises(Breakdown, match="exited with status 2") as caught:
            ask(adapter, HELLO)
        assert "No module named 'no_such_store'" in caught.value.stderr


def test_a_program_that_never_reads_cannot_block_the_suite():
    with connected(f"cmd:{kit.python_command('-Sc', 'import time; time.sleep(60)')}") as adapter:
        adapter.send(message(add("x" * 5_000_000)), SHORT)
        with pytest.raises(Breakdown, match="sent nothing"):
            adapter.receive()


def test_a_bom_crlf_and_blank_lines_change_nothing():
    with bad("bom-and-crlf") as adapter:
        assert "result" in run(adapter, OPEN, add("a"), TRIGGER)[2]
        assert len(run(adapter, LIST)[0]["result"]) == 1


@posix_only
@pytest.mark.parametrize(("mode", "timed_out"), [("orphans", False), ("children", True)])
def test_children_that_hold_the_pipe_are_ended(mode, timed_out):
    with bad(mode) as adapter:
        error = breakdown(adapter, 1 if timed_out else PATIENT)
        pids = [int(word) for word in error.stderr.split()]
        assert error.timed_out == timed_out
        assert len(pids) >= 2
        assert not any(map(is_gone, pids))
    assert eventually(lambda: all(map(is_gone, pids)))


@posix_only
def test_a_spinning_store_and_its_folder_go_when_the_suite_is_killed(scratch):
    spinner = kit.serve_command(f"python:{HERE / 'bad_stores.py'}:spins")
    script = f"""
from dsh_adapters import base, connect
adapter = connect.connect({"cmd:" + spinner!r}, base.Settings())
adapter.send({HELLO!r}, 60)
adapter.send({message(OPEN, TRIGGER)!r}, 60)
print(adapter.receive(), flush=True)
adapter.receive()
"""
    with kit.process(kit.python_command("-c", script)) as suite:
        assert "capabilities" in suite.stdout.readline()
        pids = [child.pid for child in psutil.Process(suite.pid).children(recursive=True)]
        assert eventually(lambda: any(scratch.glob("*/s/memory.db")))
    assert pids
    assert eventually(lambda: all(map(is_gone, pids)) and not any(scratch.iterdir()))


def test_a_restart_is_a_kill_that_keeps_the_files_and_drops_what_was_waiting():
    with connected(REFERENCE) as adapter:
        assert adapter.can_kill
        run(adapter, OPEN, add("kept"))
        adapter.send(message({"op": "sleep", "ms": 30_000}, add("never sent"), id=3), PATIENT)
        adapter.restart()
        skipped, _, listed = run(adapter, LIST, OPEN, LIST)
    assert skipped == {"skipped": True}
    assert [entry["text"] for entry in listed["result"]] == ["kept"]


def test_the_store_works_ahead_through_large_messages_while_nobody_receives(scratch):
    roomy = {"userGlobal": 10**7, "workspace": 10**7}
    calls = [{"op": "open", "budgets": {"user": roomy, "agent": roomy}}, add("é" * 200_000), LIST, DESTROY]
    with connected(REFERENCE) as adapter:
        for number in range(adapter.window - 1):
            adapter.send(message(*calls, id=number), PATIENT)
        adapter.send(message(OPEN, store="last", id=9), PATIENT)
        assert eventually(lambda: any(scratch.glob("*/last")))
        assert [adapter.receive()["id"] for _ in range(adapter.window)] == [*range(adapter.window - 1), 9]


def test_time_runs_from_the_previous_response_and_not_against_one_that_has_arrived(scratch):
    with connected(REFERENCE) as adapter:
        ask(adapter, HELLO)
        adapter.send(message({"op": "sleep", "ms": 1100}, id=2), PATIENT)
        adapter.send(message({"op": "sleep", "ms": 100}, id=3), 1)
        assert [adapter.receive()["id"], adapter.receive()["id"]] == [2, 3]
        adapter.send(message(LIST, id=4), 0.001)
        adapter.send(message(OPEN, store="last", id=5), PATIENT)
        assert eventually(lambda: any(scratch.glob("*/last")))
        assert [adapter.receive()["id"], adapter.receive()["id"]] == [4, 5]
        adapter.close()


def test_a_slow_start_is_not_taken_for_a_hang_after_a_restart():
    script = "import time; time.sleep(0.5); from dsh_conformance.cli import main; main(['serve'])"
    with connected(f"cmd:{kit.python_command('-c', script)}") as adapter:
        ask(adapter, HELLO)
        adapter.restart()
        assert run(adapter, LIST, timeout=SHORT) == [{"skipped": True}]
