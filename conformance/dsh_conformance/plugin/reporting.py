"""The start and the end of a run in pytest's main process: first calls, reports and exit status."""

import warnings
from collections.abc import Generator
from contextlib import suppress
from pathlib import Path
from typing import Any

import pytest

from dsh_conformance.errors import EXPLAINED, explain
from dsh_conformance.plugin.failures import Failure, item_failures, report_as_failed_test, run_failures
from dsh_conformance.plugin.items import ROOT
from dsh_conformance.plugin.unjudged import ItemLog, why_nothing_ran
from dsh_conformance.session import Session
from dsh_reports import folder, terminal
from dsh_reports.baseline import Baseline
from dsh_reports.files import as_typed
from dsh_reports.model import Report

_CUT_SHORT = (pytest.ExitCode.INTERRUPTED, pytest.ExitCode.INTERNAL_ERROR)


class Reporter:
    def __init__(
        self,
        session: Session,
        items: ItemLog,
        report_folder: Path | None,
        baseline: Baseline | None,
        *,
        update: bool,
    ) -> None:
        """`report_folder` is None when the run only lists its items."""
        self._session, self._items = session, items
        self._folder, self._baseline, self._update = report_folder, baseline, update
        self._failed_start: BaseException | None = None
        self._lines: list[str] = []

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionstart(self) -> None:
        try:
            self._session.start()
        except KeyboardInterrupt as interrupt:
            self._session.stopped, self._failed_start = "the run was interrupted", interrupt
            return
        if self._session.stopped:
            causes = [block[0] for block in terminal.problem_blocks(self._session.report()["problems"])]
            self._failed_start = pytest.UsageError(*causes or [self._session.stopped])

    def pytest_report_header(self) -> str:
        options = self._session.options
        return f"dsh-memory-conformance: profile {options.profile}, --impl-seed={options.seed}"

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection(self) -> None:
        # Raised any earlier, this would keep pytest from writing a JUnit file.
        if self._failed_start:
            raise self._failed_start

    # This runs before pytest writes the JUnit file.
    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session, exitstatus: int) -> None:
        if self._folder is None:
            self._lines = terminal.summary(self._session.report(), None) if self._failed_start else []
            return
        if exitstatus not in _CUT_SHORT:
            with suppress(KeyboardInterrupt, *EXPLAINED), warnings.catch_warnings():
                warnings.simplefilter("default")
                self._session.shrink()
        self._session.close()
        self._session.stopped = self._session.stopped or self._why_unjudged(session, exitstatus)
        report = self._session.report()
        errors = self._apply_baseline(report)
        written: Path | None = as_typed(self._folder)
        try:
            folder.write(report, as_typed(self._folder))
        except EXPLAINED as error:
            written = None
            errors.append(f"the reports were not written: {explain(error)}")
        failures = [Failure(error, pytest.ExitCode.INTERRUPTED) for error in errors] + run_failures(report)
        of_items = item_failures(report, stopped_at_a_failure=bool(session.shouldfail))
        session.exitstatus = max([exitstatus, *(failure.status for failure in of_items + failures)])
        if not self._items.failed:
            failures = of_items + failures
        self._lines = terminal.summary(report, written, [failure.reason for failure in failures])
        if failures:
            # The summary ends with the reasons, and CI systems show a failure's first line.
            report_as_failed_test(session, "\n".join([self._lines[-1], "", *self._lines[:-1]]))

    def _why_unjudged(self, session: pytest.Session, exitstatus: int) -> str:
        """Why pytest kept cases from the suite, or "" if it did not."""
        if self._session.tally.cases or self._items.failed:
            return self._items.skips()
        none_selected = self._session.selected == set()
        cause = self._items.skips() or why_nothing_ran(session, exitstatus, none_selected=none_selected)
        return f"no case was judged, because {cause}"

    def _apply_baseline(self, report: Report) -> list[str]:
        """Update the baseline if asked to, add its review to the report, and return any error."""
        if self._baseline is None:
            return []
        errors = []
        try:
            if self._update:
                self._baseline.update(report)
        except EXPLAINED as error:
            errors.append(explain(error))
        report["baseline"] = self._baseline.review(report)
        return errors

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_terminal_summary(self, terminalreporter: Any) -> Generator[None]:
        # One cause can fail hundreds of items, so the summary has one finding for each clause instead.
        stats = terminalreporter.stats
        everything = {kind: stats[kind] for kind in ("failed", "xfailed") if kind in stats}
        for kind, reports in everything.items():
            stats[kind] = [report for report in reports if not _is_in_our_summary(report)]
        try:
            return (yield)
        finally:
            stats.update(everything)
            if self._lines:
                terminalreporter.section("dsh-memory-protocol v1")
                for line in self._lines:
                    terminalreporter.line(line)


def _is_in_our_summary(report: pytest.TestReport) -> bool:
    is_ours = report.nodeid.startswith(f"{ROOT}::") and not report.nodeid.startswith(f"{ROOT}::user/")
    # A traceback, or the death of a worker, is in no finding, so pytest still shows it.
    return is_ours and report.when == "call" and isinstance(report.longrepr, str)
