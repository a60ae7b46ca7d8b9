"""Puts a run together from its options, once `--impl` has been given."""

from __future__ import annotations

import pytest

from dsh_conformance.errors import EXPLAINED, CannotRun, explain
from dsh_conformance.plugin.configuration import Configuration
from dsh_conformance.plugin.execution import Execution
from dsh_conformance.plugin.reporting import Reporter
from dsh_conformance.plugin.workers import Controller, start_worker
from dsh_conformance.session import Session
from dsh_reports import folder
from dsh_reports.baseline import Baseline


def register(config: pytest.Config) -> None:
    try:
        plugins = _plugins(config)
    except EXPLAINED as error:
        raise pytest.UsageError(explain(error)) from None
    for plugin in plugins:
        config.pluginmanager.register(plugin)


def _plugins(config: pytest.Config) -> list[object]:
    configuration, impl = Configuration(config), config.getoption("impl")
    worker_input = getattr(config, "workerinput", None)
    report_folder = None if worker_input or config.getoption("collectonly") else configuration.report_folder()
    if report_folder:
        # This comes first, so that a run which is refused or dies leaves no green badge.
        folder.begin(report_folder)
    options = configuration.options()
    update, path = bool(configuration.value("update_baseline")), configuration.path("baseline")
    if update and path is None:
        raise CannotRun("--impl-update-baseline needs --impl-baseline=FILE to say which file to write")
    baseline = Baseline.read(path, missing_ok=update) if path else None

    def is_known(clause: str, case_id: str, origin: str) -> bool:
        return update or (baseline is not None and baseline.excuses(clause, case_id, origin))

    if worker_input:
        return [Execution(start_worker(impl, options, worker_input), is_known, is_worker=True)]
    session = Session(impl, options)
    reporter = Reporter(session, report_folder, baseline, update=update and report_folder is not None)
    return [Execution(session, is_known, is_worker=False), Controller(session), reporter]
