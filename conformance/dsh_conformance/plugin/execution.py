"""Collects and runs the suite's items, in pytest's main process or in an xdist worker."""

from collections.abc import Generator

import pytest

from dsh_conformance.plugin.isolation import SUITE_ONLY
from dsh_conformance.plugin.items import ROOT, PartItem, SuiteCollector
from dsh_conformance.plugin.workers import attach_results
from dsh_conformance.session import Session


class Execution:
    def __init__(self, session: Session, *, is_worker: bool) -> None:
        self._session, self._is_worker = session, is_worker

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection(self, session: pytest.Session) -> None:
        if session.config.stash.get(SUITE_ONLY, False):
            session.config.args.clear()

    @pytest.hookimpl(wrapper=True)
    def pytest_make_collect_report(
        self, collector: pytest.Collector
    ) -> Generator[None, pytest.CollectReport, pytest.CollectReport]:
        report = yield
        if isinstance(collector, pytest.Session):
            suite = SuiteCollector.from_parent(collector, name=ROOT, nodeid=ROOT, run=self._session)
            report.result.append(suite)
        return report

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        parts = [item.part for item in session.items if isinstance(item, PartItem)]
        self._session.selected = {part.id for part in parts}
        if not self._is_worker and not session.config.getoption("collectonly"):
            self._session.queue(parts)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item, nextitem: pytest.Item | None) -> None:
        # A worker knows of its next item and no further.
        if self._is_worker:
            self._session.queue(each.part for each in (item, nextitem) if isinstance(each, PartItem))

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if isinstance(item, PartItem) and item.outcome is not None:
            (results, complete), item.outcome = item.outcome, None
            if self._is_worker:
                attach_results(report, self._session, item.part, results, complete)
            else:
                self._session.record(item.part, results, complete)
        return report

    def pytest_unconfigure(self) -> None:
        self._session.close()
