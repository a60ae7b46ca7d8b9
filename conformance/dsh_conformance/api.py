"""A conformance run as a function call, for use inside your own tests."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from functools import partial

from dsh_adapters.base import Settings
from dsh_conformance.options import DEEP_SECONDS, DEFAULT_JOBS, DEFAULT_SEED, Options
from dsh_conformance.session import Session
from dsh_conformance.suite import Part
from dsh_conformance.target import Target
from dsh_fixtures.cases import Case
from dsh_reports import terminal
from dsh_reports.model import Report, fails_the_run


def run(
    impl: Target,
    *,
    profile: str = "standard",
    seed: int = DEFAULT_SEED,
    sequences: int | None = None,
    seconds: float = DEEP_SECONDS,
    strict: bool = False,
    timeout: float = Settings.timeout,
    jobs: int = DEFAULT_JOBS,
    select: Callable[[Case], bool] | None = None,
    shrink: bool = True,
    stop_at_first: bool = False,
) -> Report:
    """Judge a factory or an `--impl` value, and return what report.json would hold. No file is written."""
    options = Options(profile, seed, sequences, seconds, strict, settings=Settings(timeout), jobs=jobs)
    with closing(Session(impl, options)) as session:
        session.stops_at_failure = stop_at_first
        session.start()
        parts = session.parts if select is None else _selected(session.parts, select)
        session.queue(parts)
        for part in parts:
            session.record(part, *session.run(part))
            if session.stopped or (stop_at_first and any(map(session.fails, session.tally.failures))):
                break
        if select is not None:
            session.selected = {part.id for part in parts}
            session.narrowed = True
        if shrink:
            session.shrink()
        return session.report()


def _selected(parts: list[Part], select: Callable[[Case], bool]) -> list[Part]:
    def narrowed(part: Part) -> Part:
        return replace(part, cases=partial(lambda cases: filter(select, cases()), part.cases))

    return [narrowed(part) for part in parts if part.origin == "generated" or any(map(select, part.cases()))]


def assert_conformant(impl: Target, *, seed: int = DEFAULT_SEED, strict: bool = False) -> None:
    """Make a standard run, and raise AssertionError with the findings unless it passes."""
    __tracebackhide__ = True
    report = run(impl, seed=seed, strict=strict)
    if report["verdict"] != "conformant" or any(
        fails_the_run(row, report["run"]) for row in report["clauses"]
    ):
        raise AssertionError("\n".join(terminal.summary(report, None)))
