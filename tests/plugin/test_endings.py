"""However a run ends early, it leaves a report that is not conformant, and nothing else."""

import os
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


WAITING = STORE.format(
    "pathlib.Path('waiting').touch()\n"
    "        while not pathlib.Path('go').exists(): time.sleep(0.05)\n"
    "        return super().query(*args)"
)
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")


def wait_for_the_store(project):
    deadline = time.monotonic() + 60
    while not (project.path / "waiting").exists() and time.monotonic() < deadline:
        time.sleep(0.05)


@posix_only
@pytest.mark.parametrize(
    ("args", "ending"),
    [
        (["--impl=python:store:Store"], "SIGINT"),
        ([SERVED], "SIGTERM"),
        ([SERVED], "SIGHUP"),
        (["--impl=python:store:Store", "-n1"], "SIGHUP"),
    ],
)
def test_a_signal(project, args, ending):
    project.write("store.py", WAITING)
    with project.start(*args, "--impl-timeout=60", "--junitxml=junit.xml", "-k", "valid/query/") as process:
        wait_for_the_store(project)
        children = psutil.Process(process.pid).children(recursive=True)
        # A closing terminal signals the workers too.
        for each in [process, *(children if "-n1" in args else [])]:
            each.send_signal(getattr(signal, ending))
        output = process.communicate(timeout=60)[0]
    assert process.returncode == pytest.ExitCode.INTERRUPTED, output
    report = project.read()
    assert (report["verdict"], report["run"]["finished"]) == ("incomplete", False)
    assert project.junit_failures()
    assert [
        child for child in children if child.is_running() and child.status() != psutil.STATUS_ZOMBIE
    ] == []
    assert [path.name for path in project.temp.iterdir() if not path.name.startswith("pytest-of-")] == []


@posix_only
def test_a_hangup_stays_ignored_as_under_nohup(project):
    project.write("store.py", WAITING)
    args = ("--impl=python:store:Store", "--impl-timeout=60", "-k", "valid/add/ or valid/query/")
    with project.start(*args, ignored_signals=[signal.SIGHUP]) as process:
        wait_for_the_store(project)
        process.send_signal(signal.SIGHUP)
        project.write("go", "")
        output = process.communicate(timeout=60)[0]
    assert process.returncode == 0, output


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
