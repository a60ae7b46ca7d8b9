"""Every example passes a sample of the suite, SHOULD clauses and interleaving included."""

import runpy
import shlex
import socket
import sys
import zlib
from pathlib import Path

import pytest

from dsh_adapters.base import Settings
from dsh_adapters.transports.start_command import started
from dsh_conformance import api
from dsh_conformance.cli import init, main
from tests.dsh.kit import every_case, results_of
from tests.examples.mock_rest import serving
from tests.node.wire import EXAMPLES, needs_node

GATE_CLAUSES = {"gate.once", "gate.denied", "gate.fails-closed", "gate.payload", "gate.first", "gate.recheck"}
GATE_CASES = {
    "invalid/approval/add-when-the-gate-throws",
    "invalid/interleaving/add-is-unseen-before-a-denial",
    "invalid/interleaving/add-loses-its-room-by-one-unit",
}


def gate_cases(case):
    return case["id"] in GATE_CASES


def sample(one_in):
    return lambda case: gate_cases(case) or zlib.crc32(case["id"].encode()) % one_in == 0


def clauses_passed(impl, select):
    report = api.run(impl, profile="quick", strict=True, select=select)
    assert report["findings"] == []
    assert report["problems"] == []
    return {clause["id"] for clause in report["clauses"] if clause["status"] == "passed"}


@pytest.fixture
def printed_commands(tmp_path, monkeypatch, capsys):
    """Run init into an awkwardly named folder, and give the two commands that it prints."""
    monkeypatch.chdir(tmp_path)
    with socket.create_server(("127.0.0.1", 0)) as unused:
        monkeypatch.setattr(init, "HTTP_PORT", str(unused.getsockname()[1]))

    def run(kind):
        assert main(["init", kind, "it's new"]) == 0
        return [shlex.split(line) for line in capsys.readouterr().out.splitlines()[-2:]]

    return run


@pytest.mark.parametrize("kind", ["python", pytest.param("node", marks=needs_node), "stdio", "http"])
def test_the_check_that_init_prints_passes(kind, printed_commands):
    (program, *arguments), _ = printed_commands(kind)
    assert program == "dsh-conformance"
    assert main(arguments) == 0


@pytest.mark.parametrize(
    ("kind", "one_in"), [("python", 2), pytest.param("node", 2, marks=needs_node), ("stdio", 8)]
)
def test_what_init_writes_passes(kind, one_in, printed_commands):
    _, (_, option) = printed_commands(kind)
    assert clauses_passed(option.removeprefix("--impl="), sample(one_in)) >= GATE_CLAUSES


def test_the_http_harness_that_init_writes_passes_too(printed_commands):
    _, (_, *options) = printed_commands("http")
    url, start = (option.partition("=")[2] for option in options)
    with started(url, Settings(start_command=start)):
        assert clauses_passed(url, sample(8)) >= GATE_CLAUSES


def test_the_rest_wrapper(monkeypatch):
    with serving(runpy.run_path(str(EXAMPLES / "provider.py"))["make_provider"]) as url:
        monkeypatch.setenv("MEMORY_URL", url)
        assert clauses_passed(f"python:{EXAMPLES / 'wrap_rest.py'}:make_provider", gate_cases) >= GATE_CLAUSES


def test_the_command_wrapper(monkeypatch):
    mock = Path(__file__).with_name("mock_command.py")
    monkeypatch.setenv("MEMORY_COMMAND", shlex.join([sys.executable, "-S", str(mock)]))
    monkeypatch.setenv("PYTHONPATH", str(EXAMPLES))
    # Each call starts a process, so the cases run without the hundreds of calls that open a run.
    results = results_of(f"python:{EXAMPLES / 'wrap_cli.py'}:make_provider", filter(gate_cases, every_case()))
    assert [(result.violations, result.problem) for result in results] == [({}, None)] * len(GATE_CASES)
    assert {clause for result in results for clause in result.tested} >= GATE_CLAUSES
