"""The start and the end of a run in pytest's main process: first calls, reports and exit status."""

from __future__ import annotations

import signal
import threading
import warnings
from collections.abc import Generator
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import pytest

from dsh_conformance.errors import EXPLAINED, explain
from dsh_conformance.plugin.items import ROOT
from dsh_conformance.session import Session
from dsh_conformance.verdict import untested_musts
from dsh_reports import folder, terminal
from dsh_reports.baseline import Baseline
from dsh_reports.files import as_typed
from dsh_reports.model import Report, fails_the_run

_CUT_SHORT = (pytest.ExitCode.INTERRUPTED, pytest.ExitCode.INTERNAL_ERROR)


class Reporter:
    def __init__(
        self, session: Session, report_folder: Path | None, baseline: Baseline | None, *, update: bool
    ) -> None:
        """`report_folder` is None when the run only lists its items."""
        self._session, self._folder, self._baseline, self._update = session, report_folder, baseline, update
        self._lines: list[str] = []

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionstart(self, session: pytest.Session) -> None:
        if threading.current_thread() is threading.main_thread():
            previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
            undo = ExitStack()
            undo.callback(signal.signal, signal.SIGTERM, previous)
            session.config.add_cleanup(undo.close)
        try:
            self._session.start()
        except KeyboardInterrupt:
            self._session.stopped = "the run was interrupted"
            self._write_reports()
            pytest.exit("\n".join(self._lines), pytest.ExitCode.INTERRUPTED)
        if self._session.stopped:
            self._write_reports()
            raise pytest.UsageError("\n".join(self._lines))

    def pytest_report_header(self) -> str:
        options = self._session.options
        return f"dsh-memory-conformance: profile {options.profile}, --impl-seed={options.seed}"

    def pytest_sessionfinish(self, session: pytest.Session, exitstatus: int) -> None:
        if self._folder is None:
            return
        if exitstatus not in _CUT_SHORT:
            with suppress(KeyboardInterrupt, *EXPLAINED), warnings.catch_warnings():
                warnings.simplefilter("default")
                self._session.shrink()
        status = self._write_reports()
        stopped_at_a_failure = session.shouldfail and status == pytest.ExitCode.INTERRUPTED
        session.exitstatus = max(exitstatus, pytest.ExitCode.TESTS_FAILED if stopped_at_a_failure else status)

    def _write_reports(self) -> pytest.ExitCode:
        """Write the reports, and return the lowest exit status that they allow."""
        self._session.close()
        report, errors = self._session.report(), []
        try:
            if self._baseline and self._update:
                self._baseline.update(report)
        except EXPLAINED as error:
            errors.append(explain(error))
        if self._baseline:
            report["baseline"] = self._baseline.review(report)
        try:
            if self._folder:
                folder.write(report, as_typed(self._folder))
        except EXPLAINED as error:
            errors.append(f"the reports were not written: {explain(error)}")
        self._lines = terminal.summary(report, self._folder and as_typed(self._folder)) + errors
        return pytest.ExitCode.INTERRUPTED if errors else _status(report)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_terminal_summary(self, terminalreporter: Any) -> Generator[None, None, None]:
        # One cause can fail hundreds of items, so the summary has one finding for each clause instead.
        stats = terminalreporter.stats
        reports = {kind: stats[kind] for kind in ("failed", "xfailed") if kind in stats}
        stats.update(
            {
                kind: [report for report in reports[kind] if not _is_shown_as_finding(report)]
                for kind in reports
            }
        )
        try:
            return (yield)
        finally:
            stats.update(reports)
            if self._lines:
                terminalreporter.section("dsh-memory-protocol v1")
                for line in self._lines:
                    terminalreporter.line(line)


def _is_shown_as_finding(report: pytest.TestReport) -> bool:
    is_ours = report.nodeid.startswith(f"{ROOT}::") and not report.nodeid.startswith(f"{ROOT}::user/")
    # A traceback, or the death of a worker, is in no finding, so pytest still shows it.
    return is_ours and report.when == "call" and isinstance(report.longrepr, str)


def _status(report: Report) -> pytest.ExitCode:
    run, review = report["run"], report.get("baseline")
    if not run["finished"]:
        return pytest.ExitCode.INTERRUPTED
    failures = (
        review["new"] + review["stale"]
        if review
        else [row for row in report["clauses"] if fails_the_run(row, run)]
    )
    if failures or any(row["required"] and row["status"] == "not-claimed" for row in report["capabilities"]):
        return pytest.ExitCode.TESTS_FAILED
    is_whole = not run["filtered"] and run["profile"] != "quick"
    if is_whole and report["verdict"] != "nonconformant" and untested_musts(report["clauses"]):
        return pytest.ExitCode.INTERRUPTED
    return pytest.ExitCode.OK
