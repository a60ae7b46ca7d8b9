"""One store gives one report, whichever adapter reaches it and however the work is shared out."""

import shlex
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from dsh_fixtures.ledger import CLAUSES
from tests.unfuzzed import run_unfuzzed

SERVE = f"{shlex.quote(sys.executable)} -m dsh_conformance serve"
EXAMPLE = Path(__file__).parents[2] / "adapters" / "examples" / "store.mjs"
SAMPLE = ("-k", "valid/replace/ or sequence/0-to-", "--impl-sequences=6")
FAULTY = """
from dsh_conformance.reference.provider import Provider

class Store(Provider):
    def replace(self, given, write):
        result = super().replace(given, write)
        return {**result, "previous": result["entry"]}
"""


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def over_http(impl):
    port = free_port()
    return [f"--impl=http://127.0.0.1:{port}", f"--impl-start={SERVE} --impl={impl} --http {port}"]


def essence(report):
    return report["cases"], report["totals"], [finding["clause"] for finding in report["findings"]]


def test_a_standard_run_through_a_process_passes_every_clause_but_those_that_need_node(project):
    assert project.pytest(f"--impl=cmd:{SERVE}", "--impl-strict") == 0, project.output
    report = project.read()
    assert report["verdict"] == project.read("badge.json")["message"] == "conformant"
    assert {row["id"] for row in report["clauses"] if row["status"] == "passed"} == set(CLAUSES) - {
        "contract.javascript",
        "caller.clock",
        *(clause.id for clause in CLAUSES.values() if clause.capability == "host"),
    }
    assert all(row["expected"] == row["matched"] > 0 for row in report["errorCodes"])
    assert report["totals"]["calls"] >= 30_000
    assert list(project.temp.iterdir()) == []


def test_every_adapter_and_any_number_of_workers_give_the_same_results(project):
    project.write("store.py", FAULTY)
    impl = "python:store.py:Store"
    assert project.pytest(f"--impl={impl}", *SAMPLE) == 1
    alone = essence(project.read())
    assert alone[2] == ["replace.rewrites"]
    assert "FAILED" not in project.output
    for args in ([f"--impl={impl}"], [f"--impl=cmd:{SERVE} --impl={impl}"], over_http(impl)):
        assert project.pytest(*args, *SAMPLE, "-n2") == 1, project.output
        assert essence(project.read()) == alone
        assert project.read()["run"]["finished"]


@pytest.mark.skipif(shutil.which("node") is None, reason="needs node")
def test_workers_with_a_node_module(project):
    assert project.pytest(f"--impl=node:{EXAMPLE}", *SAMPLE, "-n2") == 0, project.output
    chosen = {case["id"] for case in project.read()["cases"]}
    alone = run_unfuzzed(f"node:{EXAMPLE}", sequences=6, select=lambda case: case["id"] in chosen)
    assert essence(project.read()) == essence(alone)


def test_a_socket_worker(project):
    port = free_port()
    command = [sys.executable, "-u", "-m", "execnet.script.socketserver", f"127.0.0.1:{port}"]
    with subprocess.Popen(command, cwd=project.path, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert "Accept loop" in server.stdout.readline()
            status = project.pytest(
                "--impl=reference", *SAMPLE, "--dist=load", f"--tx=socket=127.0.0.1:{port}"
            )
        finally:
            server.kill()
    assert status == 0, project.output
    assert project.read()["run"]["finished"]
    assert project.read()["totals"]["cases"] > 6
