"""Decides whether the run as a whole fails, and shows that to pytest as one more failed test."""

from typing import NamedTuple

import pytest

from dsh_conformance.plugin.items import ROOT
from dsh_conformance.verdict import untested_musts
from dsh_reports import wording
from dsh_reports.model import Report, failed, is_thorough

_NAME = "run"


class Failure(NamedTuple):
    reason: str
    status: pytest.ExitCode


def run_failures(report: Report) -> list[Failure]:
    """What fails the run whether or not an item has failed."""
    failures = [Failure(reason, pytest.ExitCode.TESTS_FAILED) for reason in wording.run_failures(report)]
    is_in_doubt = is_thorough(report["run"]) and report["verdict"] != "nonconformant"
    if is_in_doubt and (untested := untested_musts(report["clauses"])):
        failures.append(Failure(f"no case tested {', '.join(untested)}", pytest.ExitCode.INTERRUPTED))
    return failures


def item_failures(report: Report, *, stopped_at_a_failure: bool) -> list[Failure]:
    """What fails the run and normally an item too, unless a marker, a plugin or a signal prevents that."""
    failures = []
    # With a baseline, `run_failures` has the violations that count.
    if "baseline" not in report and failed(report, "MUST"):
        failures.append(Failure("the store breaks a MUST", pytest.ExitCode.TESTS_FAILED))
    if not report["run"]["finished"]:
        status = pytest.ExitCode.TESTS_FAILED if stopped_at_a_failure else pytest.ExitCode.INTERRUPTED
        failures.append(Failure(next(iter(report["gaps"]), "it did not finish"), status))
    return failures


def report_as_failed_test(session: pytest.Session, message: str) -> None:
    """Put a failed test into JUnit files and pytest's last line. No item could: it may run in any worker."""
    plugins = session.config.pluginmanager
    terminal = plugins.get_plugin("terminalreporter")
    # --last-failed and --stepwise would look for this test next time, and -x would say that it stopped here.
    # The terminal is only told the count, because after SIGHUP it cannot be written to.
    left_out = [session, terminal, plugins.get_plugin("lfplugin"), plugins.get_plugin("stepwiseplugin")]
    log = plugins.subset_hook_caller("pytest_runtest_logreport", list(filter(None, left_out)))
    nodeid, location = f"{ROOT}::{_NAME}", (ROOT, 0, _NAME)
    failure = pytest.TestReport(nodeid, location, {}, "failed", message, "call")
    log(report=pytest.TestReport(nodeid, location, {}, "passed", None, "setup"))
    log(report=failure)
    log(report=pytest.TestReport(nodeid, location, {}, "passed", None, "teardown"))
    session.testsfailed += 1
    if terminal:
        terminal.stats.setdefault("failed", []).append(failure)
