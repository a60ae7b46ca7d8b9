"""A run that is refused, by pytest or by the plugin, leaves no green badge."""

import pytest

from dsh_reports.folder import write
from tests.reports.build import make_report

IMPL = "--impl=reference"


class RefusesFirst:
    @pytest.hookimpl(tryfirst=True)
    def pytest_configure(self):
        raise pytest.UsageError("another plugin says no")


def leave_a_green_badge(project, folder="conformance-report"):
    write(make_report(), project.path / folder)


def badge(project, folder="conformance-report"):
    return project.read("badge.json", folder)["message"]


@pytest.mark.parametrize(
    ("args", "settings", "cause"),
    [
        ([IMPL, "--impl-sede=3"], "", "unrecognized arguments: --impl-sede=3"),
        ([IMPL, "--impl-seed"], "", "--impl-seed: expected one argument"),
        (["--impl"], "", "--impl: expected one argument"),
        ([IMPL, "-n", "many"], "", "many"),
        ([IMPL, "-n2", "--pdb"], "", "--pdb is incompatible"),
        (["--typo"], f"addopts = {IMPL}", "unrecognized arguments: --typo"),
        ([IMPL, "--impl-timeout=soon"], "", "--impl-timeout is 'soon'"),
        ([IMPL, "--impl-require=speed"], "", "--impl-require names 'speed'"),
        ([IMPL], "impl_strict = maybe", "impl_strict is 'maybe'; it has to be true or false"),
    ],
)
def test_a_refusal_gives_its_cause_and_takes_the_badge_down(project, args, settings, cause):
    project.write("pytest.ini", f"[pytest]\n{settings}\n")
    leave_a_green_badge(project)
    assert project.pytest_here(*args) == pytest.ExitCode.USAGE_ERROR
    assert cause in project.output
    assert "Traceback" not in project.output
    assert badge(project) == "incomplete"


def test_a_refusal_by_another_plugin(project):
    leave_a_green_badge(project)
    assert project.pytest_here(IMPL, plugins=[RefusesFirst()]) == pytest.ExitCode.USAGE_ERROR
    assert badge(project) == "incomplete"


def test_a_conftest_that_cannot_be_imported(project):
    project.write("conftest.py", "import nowhere")
    leave_a_green_badge(project)
    assert project.pytest(IMPL, ".") == pytest.ExitCode.USAGE_ERROR
    assert badge(project) == "incomplete"


@pytest.mark.parametrize(
    ("args", "settings"),
    [(["--impl-report", "out"], ""), ([], "impl_report = out"), ([], "addopts = --impl-report=out")],
)
def test_only_the_runs_own_folder_is_touched(project, args, settings):
    project.write("pytest.ini", f"[pytest]\n{settings}\n")
    leave_a_green_badge(project)
    leave_a_green_badge(project, "out")
    assert project.pytest_here(IMPL, *args, "--impl-seed") == pytest.ExitCode.USAGE_ERROR
    assert (badge(project, "out"), badge(project)) == ("incomplete", "conformant")


@pytest.mark.parametrize(
    "args", [["--typo"], [IMPL, "--help"], [IMPL, "--fixtures"], [IMPL, "--collect-only", "--typo"]]
)
def test_what_is_no_run_of_the_suite_leaves_the_badge(project, args):
    project.write("pytest.ini", "[pytest]\naddopts = --impl-seed=7\n")
    leave_a_green_badge(project)
    project.pytest_here(*args)
    assert badge(project) == "conformant"
