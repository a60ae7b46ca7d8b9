"""A person at a terminal stops in a store, and takes longer there than any time limit allows."""

import os
import re
import select
import subprocess
import sys
import time
from contextlib import contextmanager

import pytest

from dsh_adapters.base import Breakdown
from tests.adapters.kit import OPEN, PATIENT, TRIGGER, run
from tests.adapters.test_harness import having
from tests.debugging.stores import CASE, node_store, python_store, saved_case
from tests.node.wire import needs_node

pty = pytest.importorskip("pty")
TIMEOUT = 1
PROMPT = r"\(Pdb\) "


class Terminal:
    def __init__(self, process, descriptor):
        self.process, self.descriptor, self.shown = process, descriptor, ""

    def read_until(self, pattern):
        """What is shown from now until the pattern, or until the program ends if there is none."""
        start, deadline = len(self.shown), time.monotonic() + 3 * PATIENT
        while not (pattern and re.search(pattern, self.shown[start:])):
            assert select.select([self.descriptor], [], [], deadline - time.monotonic())[0], self.shown
            try:
                output = os.read(self.descriptor, 65536)
            except OSError:
                output = b""
            if not output:
                assert not pattern, self.shown
                break
            self.shown += output.decode(errors="replace")
        return self.shown[start:]

    def type(self, line, until=PROMPT):
        os.write(self.descriptor, f"{line}\n".encode())
        return self.read_until(until)

    def finish(self, line):
        assert not re.search(PROMPT, self.type(line, until=None))
        return self.process.wait(PATIENT)


@contextmanager
def terminal(folder, *words, **variables):
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "dsh_conformance", *words, f"--impl-timeout={TIMEOUT}"]
    environment = {**os.environ, "PYTHONBREAKPOINT": "", "NO_COLOR": "1", "TERM": "dumb", **variables}
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    with subprocess.Popen(command, cwd=folder, env=environment, **streams) as process:
        os.close(theirs)
        try:
            yield Terminal(process, ours)
        finally:
            process.kill()
            os.close(ours)


def words_for(command, spec, folder):
    if command == "replay":
        return ["replay", f"--impl={spec}", saved_case(folder)]
    return ["run", f"--impl={spec}", "--impl-profile=quick", "-k", CASE, *command.split()[1:]]


@pytest.mark.parametrize(
    ("command", "stop"),
    [("replay", "breakpoint()"), ("run", "breakpoint()"), ("run -s", "import pdb; pdb.set_trace()")],
)
def test_a_breakpoint_gives_a_prompt_in_the_case_and_no_time_limit(command, stop, tmp_path):
    # The probes call remove too, and only breakpoint() is passed over in them.
    line = stop if stop == "breakpoint()" else f"if given['match'] != 'probe': {stop}"
    spec = python_store(tmp_path, remove=line)
    with terminal(tmp_path, *words_for(command, spec, tmp_path)) as user:
        assert re.search(r"provider\.py\(\d+\)remove\(\)", user.read_until(PROMPT))
        time.sleep(TIMEOUT * 1.5)
        assert "remove of False" in user.type("p 'remove ' + 'of ' + str(given['match'] == 'probe')")
        assert user.finish("continue") == 0


@pytest.mark.parametrize("command", ["replay", "run"])
@pytest.mark.parametrize("failing", ["add", "remove"])
def test_pdb_stops_once_in_the_store_s_own_frame(command, failing, tmp_path):
    spec = python_store(tmp_path, **{failing: "__import__('json').loads(given['track'])"})
    with terminal(tmp_path, *words_for(command, spec, tmp_path), "--pdb") as user:
        stopped = user.read_until(PROMPT)
        assert "JSONDecodeError" in stopped
        assert re.search(rf"> \S*provider\.py\(\d+\){failing}\(\)", stopped)
        assert "dsh_" not in user.type("where")
        assert "entries: True" in user.type("p 'entries: ' + str(isinstance(self.entries, list))")
        assert user.finish("continue") != 0
        assert "shape." in user.shown


def test_pdb_does_not_stop_where_the_store_threw_nothing(tmp_path):
    spec = python_store(tmp_path, remove="self.entries.clear()")
    with terminal(tmp_path, *words_for("run", spec, tmp_path), "--pdb") as user:
        assert not re.search(PROMPT, user.read_until(None))
        assert user.process.wait(PATIENT) == 1


def test_a_breakpoint_in_a_first_write_that_fails_is_reached(tmp_path):
    spec = python_store(tmp_path, add="breakpoint(); given['tgas']")
    with terminal(tmp_path, *words_for("run", spec, tmp_path)) as user:
        assert re.search(r"provider\.py\(\d+\)add\(\)", user.read_until(PROMPT))
        assert user.finish("continue") != 0


@pytest.mark.parametrize("command", ["replay", "run"])
def test_quitting_ends_the_run_with_no_finding(command, tmp_path):
    with terminal(
        tmp_path, *words_for(command, python_store(tmp_path, remove="breakpoint()"), tmp_path)
    ) as user:
        user.read_until(PROMPT)
        assert user.finish("quit\ny") == 2
        assert "MUST" not in user.shown


@pytest.mark.parametrize(("maker", "is_limited"), [("some_debugger", False), ("coverage.pytracer", True)])
def test_a_tracer_lifts_the_time_limit_unless_it_measures_coverage(maker, is_limited):
    def tracer(*_):
        return None

    tracer.__module__, earlier = maker, sys.gettrace()
    with having(consolidate=lambda *_: time.sleep(PATIENT if is_limited else 0.1)) as adapter:
        run(adapter, OPEN)
        sys.settrace(tracer)
        try:
            timed_out = run(adapter, TRIGGER, timeout=0.01) != [{"result": None}]
        except Breakdown as breakdown:
            timed_out = breakdown.timed_out
        finally:
            sys.settrace(earlier)
    assert timed_out is is_limited


@needs_node
def test_node_s_inspector_stops_in_the_store_with_no_time_limit(tmp_path):
    words = words_for("replay", node_store(tmp_path, remove="debugger"), tmp_path)
    with terminal(tmp_path, *words, NODE_OPTIONS="--inspect-brk=127.0.0.1:0") as user:
        address = re.search(r"ws://(\S+)/", user.read_until(r"ws://\S+\s"))[1]
        ours, theirs = pty.openpty()
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
        with subprocess.Popen(["node", "inspect", address], **streams) as process:
            try:
                client = Terminal(process, ours)
                client.read_until("Break on start")
                client.type("cont", until=r"break in \S*store\.mjs")
                time.sleep(TIMEOUT * 2.5)
                client.type("exec given.match.toUpperCase()", until="TEA")
                os.write(ours, b"cont\n")
                assert "clauses broken: 0" in user.read_until(None)
                assert user.process.wait(PATIENT) == 0
            finally:
                process.kill()
                os.close(ours)
                os.close(theirs)
