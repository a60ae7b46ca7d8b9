"""Whatever fails a run shows in its exit status, its JUnit file and pytest's last line."""

import json

import pytest

from dsh_conformance.session import Session
from dsh_reports import folder

JUNIT = "--junitxml=junit.xml"
RUN = ("--impl=reference", JUNIT)
FEW = ("-k", "valid/add/")
STALE = "dsh-conformance baseline 1\n\nno.such-clause\n"
SKIP_ALL = """
import pytest
def pytest_collection_modifyitems(items):
    for item in items:
        if item.name != "test_own":
            item.add_marker(pytest.mark.skip(reason="needs --runslow"))
"""


class Marks:
    def __init__(self, mark, prefix=""):
        self.mark, self.prefix = mark, prefix

    def pytest_collection_modifyitems(self, items):
        next(item for item in items if item.name.startswith(self.prefix)).add_marker(self.mark)


class DropsItems:
    def pytest_collection_modifyitems(self, items):
        items.clear()


class RunsNoItems:
    def pytest_runtestloop(self):
        return True


@pytest.fixture
def own_test(project):
    project.write("test_own.py", "import pytest\n@pytest.mark.unit\ndef test_own(): pass")
    return "test_own.py"


@pytest.mark.parametrize("workers", [[], ["-n1"]])
def test_a_marker_in_addopts_that_leaves_out_the_whole_suite(project, own_test, workers):
    project.write("pytest.ini", "[pytest]\naddopts = -m unit\nmarkers = unit\n")
    assert project.pytest(*RUN, own_test, *workers) == pytest.ExitCode.INTERRUPTED
    assert project.shows_the_failure(
        "no case was judged, because no item of the suite is selected; see -m 'unit'"
    )


@pytest.mark.parametrize(
    ("args", "plugins", "cause"),
    [
        (["-k", "nothing-is-named-so"], [], "-k 'nothing-is-named-so'"),
        (["--deselect=dsh-conformance"], [], "--deselect"),
        (["--lf", "--lfnf=none"], [], "--last-failed"),
        (["--setup-plan", *FEW], [], "--setup-plan runs no test"),
        ([], [DropsItems()], "a plugin or a conftest.py removed the suite's items"),
        (FEW, [RunsNoItems()], "a plugin or a conftest.py kept the suite's items from running"),
    ],
)
def test_judging_nothing(project, args, plugins, cause):
    assert project.pytest_here(*RUN, *args, plugins=plugins) >= pytest.ExitCode.INTERRUPTED
    assert project.shows_the_failure(cause), project.output
    assert cause in project.read()["gaps"][0]


def test_judging_nothing_writes_no_baseline(project):
    project.pytest_here(*RUN, "--impl-baseline=known.txt", "--impl-update-baseline", "-m", "unit")
    assert not (project.path / "known.txt").exists()


def test_listing_the_items_is_no_failure(project):
    assert project.pytest_here(*RUN, "--collect-only", *FEW) == 0
    assert project.junit_failures() == []
    assert not (project.path / "conformance-report").exists()


def test_a_conftest_that_skips_the_suite_in_a_worker(project, own_test):
    project.write("conftest.py", SKIP_ALL)
    status = project.pytest(*RUN, own_test, "-n1", "-k", "valid/add/ or test_own")
    assert status == pytest.ExitCode.INTERRUPTED, project.output
    assert project.shows_the_failure("of the suite (needs --runslow)")


def test_one_skipped_item(project):
    skip = Marks(pytest.mark.skip(reason="too slow"), "valid/add/")
    assert project.pytest_here(*RUN, *FEW, "-rs", plugins=[skip]) == pytest.ExitCode.INTERRUPTED
    assert project.shows_the_failure("pytest skipped 1 item of the suite (too slow)")
    assert project.read()["totals"]["cases"] > 0


def test_an_xfail_marker_hides_no_violation(project):
    project.write(
        "removes_nothing.py",
        "from dsh_conformance.reference.provider import Provider\n"
        "class Store(Provider):\n    def remove(self, *args): return None\n",
    )
    project.write(
        "conftest.py",
        "def pytest_collection_modifyitems(items):\n    for item in items: item.add_marker('xfail')",
    )
    assert project.pytest("--impl=python:removes_nothing:Store", JUNIT, ".", "-k", "valid/remove/") == 1
    assert project.shows_the_failure("the store breaks a MUST")


@pytest.mark.parametrize("workers", [[], ["-n1"]])
def test_a_stale_baseline(project, workers):
    project.write("known.txt", STALE)
    assert project.pytest_here(*RUN, "--impl-baseline=known.txt", *FEW, *workers) == 1
    assert project.shows_the_failure("no.such-clause names no clause")
    # --last-failed must not look for a test that no run collects.
    last_failed = project.path / ".pytest_cache/v/cache/lastfailed"
    assert not last_failed.exists() or json.loads(last_failed.read_text()) == {}


def test_a_required_capability_that_is_not_claimed(project):
    impl = "--impl=python:dsh_conformance.reference.store:Store"
    assert project.pytest_here(impl, JUNIT, "--impl-require=core,envelope", *FEW) == 1
    assert project.shows_the_failure("envelope is required, but not claimed")
    assert [row["id"] for row in project.read()["capabilities"] if row["required"]] == ["core", "envelope"]
    assert project.pytest_here(impl, JUNIT, "--impl-require=persistence", *FEW) == 0
    assert project.junit_failures() == []


def test_an_untested_must_in_a_whole_run(project, monkeypatch):
    start = Session.start

    def start_with_one_case(session):
        start(session)
        session.parts = [part for part in session.parts if part.id.startswith("valid/add/")][:1]

    monkeypatch.setattr(Session, "start", start_with_one_case)
    assert project.pytest_here(*RUN) == pytest.ExitCode.INTERRUPTED
    assert project.shows_the_failure("no case tested"), project.output


def test_reports_that_cannot_be_written(project, monkeypatch):
    def disk_is_full(*args):
        raise OSError("No space left on device")

    monkeypatch.setattr(folder, "write", disk_is_full)
    assert project.pytest_here(*RUN, *FEW) == pytest.ExitCode.INTERRUPTED
    assert project.shows_the_failure("the reports were not written: No space left on device")
    assert "report.html" not in project.output


@pytest.mark.parametrize("workers", [[], ["-n1"]])
def test_a_store_that_cannot_be_reached(project, workers):
    assert project.pytest_here("--impl=python:nowhere:make", JUNIT, *workers) == pytest.ExitCode.USAGE_ERROR
    assert project.shows_the_failure("nowhere")
    assert "Traceback" not in project.output
    assert project.read("badge.json")["message"] == "incomplete"
