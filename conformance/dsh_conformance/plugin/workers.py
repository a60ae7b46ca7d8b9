"""Under pytest-xdist: the controller tells each worker the seed and the claims, and gathers their results."""

import json
from dataclasses import replace
from typing import Any

import pytest

from dsh_conformance.options import Options
from dsh_conformance.plugin.items import ROOT
from dsh_conformance.runner.probe import Claims
from dsh_conformance.runner.results import CaseResult
from dsh_conformance.session import Session
from dsh_conformance.suite import Part
from dsh_reports.text import printable

_KEY = "dsh_conformance"


def start_worker(impl: str, options: Options, given: dict[str, Any]) -> Session:
    seed, claims = json.loads(given[_KEY])
    # The controller has started the server, if there is one to start. A worker is itself one job.
    session = Session(
        impl, replace(options, seed=seed, jobs=1, settings=replace(options.settings, start_command=None))
    )
    # There are no claims if the controller has found that the run cannot go on, or is not safe.
    if claims is not None:
        session.start(Claims(**claims), given["workercount"])
    return session


def attach_results(
    report: pytest.TestReport, worker: Session, part: Part, results: list[CaseResult], complete: bool
) -> None:
    # An attribute crosses xdist as a user property does, but stays out of JUnit files.
    message = [part.id, [vars(result) for result in results], complete, worker.stopped, worker.tally.problems]
    setattr(report, _KEY, json.dumps(message))


class Controller:
    def __init__(self, session: Session) -> None:
        self._session = session

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        claims = None if self._session.stopped else vars(self._session.claims)
        node.workerinput[_KEY] = json.dumps([self._session.options.seed, claims])
        self._parts = {part.id: part for part in self._session.parts}

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_node_collection_finished(self, ids: list[str]) -> None:
        collected = set(ids)
        self._session.selected = {name for name in self._parts if f"{ROOT}::{printable(name)}" in collected}

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if message := vars(report).pop(_KEY, None):
            session = self._session
            name, results, complete, stopped, problems = json.loads(message)
            session.record(self._parts[name], [CaseResult.from_json(result) for result in results], complete)
            if stopped and not session.stopped:
                session.stopped = stopped
                session.tally.problems += problems
