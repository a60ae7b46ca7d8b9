"""Finds out why pytest did not run the suite's items, in its main process, with or without xdist."""

import pytest

from dsh_conformance.plugin.items import ROOT
from dsh_reports.text import counted

# The keys are pytest's own names for these options.
_SELECTING = {
    "markexpr": "-m",
    "keyword": "-k",
    "deselect": "--deselect",
    "lf": "--last-failed",
    "stepwise": "--stepwise",
}
_RUNNING_NO_TEST = {
    "setupplan": "--setup-plan",
    "setuponly": "--setup-only",
}
_STOPPED = (pytest.ExitCode.INTERRUPTED, pytest.ExitCode.INTERNAL_ERROR, pytest.ExitCode.USAGE_ERROR)


class ItemLog:
    """Counts the suite's items that pytest reports as failed or skipped."""

    def __init__(self) -> None:
        self.failed = 0
        self.skip_reasons: list[str] = []

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if not report.nodeid.startswith(f"{ROOT}::"):
            return
        self.failed += report.failed
        if report.skipped and isinstance(report.longrepr, tuple | list):
            self.skip_reasons.append(report.longrepr[2].removeprefix("Skipped: "))

    def skips(self) -> str:
        """The skipped items in words, or "" if there are none."""
        reasons = self.skip_reasons
        return (
            f"pytest skipped {counted(len(reasons), 'item')} of the suite ({reasons[0]})" if reasons else ""
        )


def why_nothing_ran(session: pytest.Session, exitstatus: int, *, none_selected: bool) -> str:
    option = session.config.getoption
    for name, spelling in _RUNNING_NO_TEST.items():
        if option(name, None):
            return f"{spelling} runs no test"
    if session.shouldfail or exitstatus in _STOPPED:
        return "pytest stopped before it reached the suite"
    if not none_selected:
        return "a plugin or a conftest.py kept the suite's items from running"
    selectors = [
        f"{spelling} {value!r}" if isinstance(value, str) else spelling
        for name, spelling in _SELECTING.items()
        if (value := option(name, None))
    ]
    if not selectors:
        return "a plugin or a conftest.py removed the suite's items"
    return (
        f"no item of the suite is selected; see {' and '.join(selectors)}, on the command line or in addopts"
    )
