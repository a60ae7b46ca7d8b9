"""Puts a run together from its options, once `--impl` has been given."""

from functools import cache, partial

import pytest

from dsh_conformance.errors import EXPLAINED, CannotRun, explain
from dsh_conformance.plugin.configuration import Configuration
from dsh_conformance.plugin.console import NoPromptInTheSuite, console_of
from dsh_conformance.plugin.execution import Execution
from dsh_conformance.plugin.reporting import Reporter
from dsh_conformance.plugin.signals import interrupt_on_signals
from dsh_conformance.plugin.unjudged import ItemLog
from dsh_conformance.plugin.workers import Controller, start_worker
from dsh_conformance.runner.needs import depends_on_timing
from dsh_conformance.session import Session
from dsh_reports import folder
from dsh_reports.baseline import Baseline


def register(config: pytest.Config) -> None:
    config.add_cleanup(interrupt_on_signals())
    try:
        plugins = _plugins(config)
    except EXPLAINED as error:
        raise pytest.UsageError(explain(error)) from None
    for plugin in plugins:
        config.pluginmanager.register(plugin)


def _plugins(config: pytest.Config) -> list[object]:
    configuration, impl = Configuration(config, vars(config.option)), config.getoption("impl")
    worker_input = getattr(config, "workerinput", None)
    report_folder = None if worker_input or config.getoption("collectonly") else configuration.report_folder()
    if report_folder:
        # This comes first, so that a run which is refused or dies leaves no green badge.
        folder.begin(report_folder)
        config.add_cleanup(partial(folder.release, report_folder))
    options = configuration.options()
    update, path = configuration.flag("update_baseline"), configuration.path("baseline")
    if update and path is None:
        raise CannotRun("--impl-update-baseline needs --impl-baseline=FILE to say which file to write")
    baseline = Baseline.read(path, missing_ok=update) if path else None

    console = console_of(config)
    session = (
        start_worker(impl, options, worker_input) if worker_input else Session(impl, options, console=console)
    )

    @cache
    def by_chance() -> set[str]:
        written = (case for part in session.parts if part.origin != "generated" for case in part.cases())
        return {case["id"] for case in written if depends_on_timing(case)}

    def is_known(clause: str, case_id: str, origin: str) -> bool:
        return update or (baseline is not None and baseline.excuses(clause, case_id, origin, by_chance()))

    session.is_known, session.stops_at_failure = is_known, bool(config.getoption("maxfail"))
    if worker_input:
        return [Execution(session, is_worker=True)]
    items = ItemLog()
    reporter = Reporter(session, items, report_folder, baseline, update=update)
    plugins = [Execution(session, is_worker=False), Controller(session), items, reporter]
    return [*plugins, NoPromptInTheSuite()] if console.post_mortem else plugins
