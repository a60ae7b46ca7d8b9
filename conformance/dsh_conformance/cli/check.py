"""`dsh-conformance check`: a store's first few calls, with a hint at the first that goes wrong."""

import argparse
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from typing import NamedTuple

from dsh_adapters.base import AdapterError, LoadError
from dsh_conformance import calls
from dsh_conformance.cli.store_arguments import add_store_arguments, settings_from
from dsh_conformance.debugging import Excerpt, add_output
from dsh_conformance.errors import explain
from dsh_conformance.runner.link import Link
from dsh_conformance.runner.probe import FIRST_WRITE, Probe, Stopped
from dsh_conformance.runner.results import CaseResult
from dsh_conformance.runner.single_case import run_case
from dsh_conformance.target import describe, open_link
from dsh_fixtures.cases import Call
from dsh_fixtures.ledger import CLAUSES
from dsh_reports import terminal
from dsh_reports.commands import run_command
from dsh_reports.text import printable

_TIMEOUT = 3.0
_MEND = "The store's own code fails as it is loaded or first opened. Mend that, and check again."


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
            hint = _MEND if isinstance(error, LoadError) else "docs/adapters.md shows each form of --impl."
            return _print_failure("start", explain(error).split("\n"), hint)
        print("ok     start")
        probe = Probe(link)
        for stage in _stages(link, probe):
            result = _attempt(stage, link)
            if result and (lines := _failure_lines(result)):
                cannot_start = stage.name == "hello" and result.problem and result.problem["party"] == "store"
                return _print_failure(stage.name, lines, _MEND if cannot_start else stage.hint)
            print(f"ok     {stage.name}")
            if "core" not in probe.claims.capabilities:
                break
    _print_next_command(args)
    return 0


def _print_next_command(args: argparse.Namespace) -> None:
    given = {"--impl": args.impl, "--impl-start": args.impl_start, "--impl-ca": args.impl_ca}
    options = [f"{option}={describe(str(value))}" for option, value in given.items() if value]
    print(f"Next: {run_command(*options)}")
    if args.impl_header:
        print("Add the same --impl-header options. They are not shown, because they may be secret.")


def _stages(link: Link, probe: Probe) -> list[Stage]:
    def run_call(call: Call) -> CaseResult:
        javascript = "javascript" in probe.claims.capabilities
        return run_case(link, {"id": "check", "calls": [call]}, javascript=javascript, call_by_call=True)

    def first_write() -> CaseResult:
        probe.write()
        return run_call(FIRST_WRITE)

    return [
        Stage(
            "hello",
            probe.hello,
            'A harness answers {"id": 1, "hello": {"wire": 1}} with the same id and a hello that has '
            "wire, name, version and capabilities, on one flushed line.",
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
            partial(run_call, calls.add(("user", "user-global"), "", FIRST_WRITE["write"])),
            'A failure has a code and a message. On the wire it is {"error": {"code": ..., "message": ...}}.',
        ),
        Stage(
            "one approval",
            partial(run_call, calls.gated(FIRST_WRITE, "rejected")),
            "The gate answers with the call's gate.outcome. After `rejected` the store changes no entry, "
            "leaves an add-denied row and fails with WRITE_DENIED and that outcome.",
        ),
    ]


def _attempt(stage: Stage, link: Link) -> CaseResult | None:
    link.adapter.listen(excerpt := Excerpt())
    try:
        result = stage.attempt()
    except Stopped as stop:
        result = stop.result
    link.adapter.listen(None)
    if result:
        add_output(result, excerpt.text())
    return result


def _failure_lines(result: CaseResult) -> list[str]:
    lines = terminal.problem_blocks([result.problem])[0] if result.problem else _violation_lines(result)
    if lines and result.violations:
        stack = next((each.stack for each in result.violations.values() if each.stack), "")
        output = next(iter(result.violations.values())).output
        lines += [f"  {printable(line)}" for line in terminal.quoted_lines([stack], [output])]
    return lines


def _violation_lines(result: CaseResult) -> list[str]:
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


def _print_failure(stage: str, lines: list[str], hint: str) -> int:
    print(f"WRONG  {stage}", *(f"  {line}" for line in lines), f"  Hint: {hint}", sep="\n")
    return 1
