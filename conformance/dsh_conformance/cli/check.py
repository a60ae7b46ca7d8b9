"""`dsh-conformance check`: a store's first few calls, with a hint at the first that goes wrong."""

from __future__ import annotations

import argparse
import shlex
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from typing import NamedTuple

from dsh_adapters.base import AdapterError
from dsh_conformance.cli.reaching import add_store_arguments, settings_from
from dsh_conformance.errors import explain
from dsh_conformance.runner.alone import run_alone
from dsh_conformance.runner.link import Link
from dsh_conformance.runner.probe import FIRST_WRITE, LAYER, Probe, Stopped
from dsh_conformance.runner.results import CaseResult
from dsh_conformance.target import describe, open_link
from dsh_fixtures.cases import Call
from dsh_fixtures.ledger import CLAUSES
from dsh_reports import terminal
from dsh_reports.text import printable

_TIMEOUT = 3.0


class Stage(NamedTuple):
    name: str
    attempt: Callable[[], CaseResult | None]
    hint: str


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_store_arguments(parser, _TIMEOUT)


def run(args: argparse.Namespace) -> int:
    settings = settings_from(args)
    with ExitStack() as stack:
        try:
            link = stack.enter_context(open_link(args.impl, settings))
        except AdapterError as error:
            return _wrong("start", explain(error).split("\n"), "docs/adapters.md shows each form of --impl.")
        print("ok     start")
        probe = Probe(link)
        for stage in _stages(link, probe):
            if complaints := _complaints(stage):
                return _wrong(stage.name, complaints, stage.hint)
            print(f"ok     {stage.name}")
            if "core" not in probe.claims.capabilities:
                break
    print(printable(f"Next: pytest --impl={shlex.quote(describe(args.impl))}"))
    return 0


def _stages(link: Link, probe: Probe) -> list[Stage]:
    def judged(call: Call) -> CaseResult:
        javascript = "javascript" in probe.claims.capabilities
        return run_alone(link, {"id": "check", "calls": [call]}, javascript=javascript, singly=True)

    def first_write() -> CaseResult:
        probe.write()
        return judged(FIRST_WRITE)

    return [
        Stage(
            "hello",
            probe.hello,
            'A harness answers {"id": 1, "hello": {"wire": 1}} with the same id and a hello that has '
            "wire, name, version and capabilities, on one flushed line. "
            "For python: and node:, this is where the factory is first called.",
        ),
        Stage(
            "open",
            probe.open,
            "open makes an empty store for each new name or dbPath, and listEntries gives [].",
        ),
        Stage(
            "one write",
            first_write,
            "add asks the gate, stores the entry, leaves an audit row and returns {entry, usage}. "
            "A harness records each question to the gate under `approvals` in that call's reply.",
        ),
        Stage(
            "one failure",
            partial(judged, {**FIRST_WRITE, "input": {**LAYER, "text": ""}}),
            'A failure has a code and a message. On the wire it is {"error": {"code": ..., "message": ...}}.',
        ),
        Stage(
            "one approval",
            partial(judged, {**FIRST_WRITE, "gate": {"outcome": "rejected"}}),
            "The gate answers with the call's gate.outcome. After `rejected` the store changes no entry, "
            "leaves an add-denied row and fails with WRITE_DENIED and that outcome.",
        ),
    ]


def _complaints(stage: Stage) -> list[str]:
    try:
        result = stage.attempt()
    except Stopped as stop:
        result = stop.result
    if result is None:
        return []
    if result.problem:
        return terminal.problem_blocks([result.problem])[0]
    return [
        printable(line)
        for clause, violation in result.violations.items()
        if CLAUSES[clause].level == "MUST"
        for line in (
            f"{clause}: {CLAUSES[clause].rule}",
            f"  expected  {violation.expected}",
            f"  got       {violation.actual}",
        )
    ]


def _wrong(stage: str, complaints: list[str], hint: str) -> int:
    print(f"WRONG  {stage}", *(f"  {line}" for line in complaints), f"  Hint: {hint}", sep="\n")
    return 1
