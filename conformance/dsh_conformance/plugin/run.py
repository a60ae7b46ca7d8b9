"""Puts a run together from its options, once `--impl` has been given."""

from __future__ import annotations

import pytest

from dsh_conformance.errors import EXPLAINED, CannotRun, explain
from dsh_conformance.plugin.choices import Choices
from dsh_conformance.plugin.conclusion import Conclusion
from dsh_conformance.plugin.distribution import Controller, start_worker
from dsh_conformance.plugin.execution import Execution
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
    choices, impl = Choices(config), config.getoption("impl")
    worker_input = getattr(config, "workerinput", None)
    place = None if worker_input or config.getoption("collectonly") else choices.report_folder()
    if place:
        # First of all, so that a run which is refused or dies leaves no green badge.
        folder.begin(place)
    options, update, path = (
        choices.options(),
        bool(choices.value("update_baseline")),
        choices.path("baseline"),
    )
    if update and path is None:
        raise CannotRun("--impl-update-baseline needs --impl-baseline=FILE to say which file to write")
    baseline = Baseline.read(path, missing_ok=update) if path else None

    def excuses(clause: str, case_id: str, origin: str) -> bool:
        return update or (baseline is not None and baseline.excuses(clause, case_id, origin))

    if worker_input:
        return [Execution(start_worker(impl, options, worker_input), excuses, is_worker=True)]
    session = Session(impl, options)
    conclusion = Conclusion(session, place, baseline, update=update and place is not None)
    return [Execution(session, excuses, is_worker=False), Controller(session), conclusion]
