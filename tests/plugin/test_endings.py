"""However a run ends early, it leaves a report that is not conformant, and nothing else."""

import signal
import sys
import time

import psutil
import pytest

SERVED = f"--impl=cmd:{sys.executable} -m dsh_conformance serve --impl=python:store.py:Store"
STORE = """
import os, pathlib, time
from dsh_conformance.reference.provider import Provider

class Store(Provider):
    def query(self, *args):
        {}
"""


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.parametrize(
    ("impl", "ending"), [("--impl=python:store:Store", signal.SIGINT), (SERVED, signal.SIGTERM)]
)
def test_a_signal(project, impl, ending):
    project.write("store.py", STORE.format("pathlib.Path('waiting').touch(); time.sleep(60)"))
    with project.start(impl, "--impl-timeout=60") as process:
        deadline = time.monotonic() + 60
        while not (project.path / "waiting").exists() and time.monotonic() < deadline:
            time.sleep(0.05)
        children = psutil.Process(process.pid).children(recursive=True)
        process.send_signal(ending)
        output = process.communicate(timeout=30)[0]
    assert process.returncode == pytest.ExitCode.INTERRUPTED, output
    report = project.read()
    assert (report["verdict"], report["run"]["finished"]) == ("incomplete", False)
    assert [
        child for child in children if child.is_running() and child.status() != psutil.STATUS_ZOMBIE
    ] == []
    assert list(project.temp.iterdir()) == []


def test_stopping_at_the_first_failure_is_a_failure_and_says_that_the_run_is_partial(project):
    project.write("store.py", STORE.format("return None"))
    assert project.pytest("--impl=python:store:Store", "--impl-profile=quick", "-x") == 1
    report = project.read()
    assert (report["verdict"], report["run"]["finished"]) == ("nonconformant", False)


def test_a_dead_xdist_worker_leaves_the_run_unfinished(project):
    project.write("store.py", STORE.format("if 'PYTEST_XDIST_WORKER' in os.environ: os.abort()"))
    status = project.pytest("--impl=python:store:Store", "-n1", "--max-worker-restart=0", "-k", "valid/quer")
    assert status == pytest.ExitCode.INTERRUPTED, project.output
    assert project.read()["verdict"] == "incomplete"


def test_a_worker_that_cannot_open_the_store_says_why(project):
    project.write(
        "store.py",
        "import os\nfrom dsh_conformance.reference import make_provider\n"
        "def make(options):\n"
        "    assert 'PYTEST_XDIST_WORKER' not in os.environ, 'no licence on this host'\n"
        "    return make_provider(options)\n",
    )
    assert project.pytest("--impl=python:store:make", "-n1") == pytest.ExitCode.INTERRUPTED
    assert "no licence on this host" in project.read()["problems"][0]["message"]
