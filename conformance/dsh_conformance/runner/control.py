"""Runs a failed case again without its special condition, to learn whether that was the cause."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import cast

from dsh_conformance.oracle.rules import callers, concurrency
from dsh_conformance.runner.results import CaseResult
from dsh_fixtures.cases import Call, Case
from dsh_fixtures.ledger import CLAUSES


def needs_control(result: CaseResult) -> bool:
    return not result.problem and (
        concurrency.CLAUSE in result.violations or callers.are_broken(result.violations)
    )


def controlled(result: CaseResult, run: Callable[[Case], CaseResult]) -> CaseResult:
    """The result of the plain case if that accounts for the failure, or else the result as it is."""
    if not needs_control(result):
        return result
    assert result.case
    plain = run({**result.case, "calls": list(_plain_calls(result.case, dict(result.orders)))})
    if concurrency.CLAUSE in result.violations:
        is_explained = concurrency.is_no_race(result.violations, plain.violations)
    else:
        is_explained = any(CLAUSES[clause].level == "MUST" for clause in plain.violations)
    plain.checksum, plain.by_chance = result.checksum, result.by_chance
    return plain if is_explained or plain.problem else result


def _plain_calls(case: Case, orders: dict[int | None, list[int]]) -> Iterator[Call]:
    for index, call in enumerate(case["calls"]):
        if call["op"] == "together":
            yield from (
                call["calls"][at]
                for at in dict.fromkeys([*orders.get(index, ()), *range(len(call["calls"]))])
            )
            if call.get("close"):
                yield {"op": "reopen"}
        elif call["op"] not in ("openAnother", "clock"):
            yield cast(Call, {name: value for name, value in call.items() if name != "reuse"})
