"""Runs a failed case again without its special condition, to learn whether that was the cause."""

from collections.abc import Callable, Iterator
from typing import cast

from dsh_conformance.oracle.rules import callers, concurrency
from dsh_conformance.runner.results import CaseResult
from dsh_fixtures.cases import Call, Case, walk
from dsh_fixtures.ledger import CLAUSES


def needs_control(result: CaseResult) -> bool:
    is_special = concurrency.CLAUSE in result.violations or callers.are_broken(result.violations)
    return is_special and not result.problem


def controlled(result: CaseResult, run: Callable[[Case], CaseResult]) -> CaseResult:
    """The result of a plain case that accounts for the failure, or else the result as it is."""
    for case in _plain_cases(result) if needs_control(result) else ():
        plain = run(case)
        if concurrency.CLAUSE in result.violations:
            is_explained = concurrency.is_no_race(result.violations, plain.violations)
        else:
            is_explained = any(CLAUSES[clause].level == "MUST" for clause in plain.violations)
        if is_explained or plain.problem:
            plain.checksum, plain.by_chance = result.checksum, result.by_chance
            return plain
    return result


def _plain_cases(result: CaseResult) -> list[Case]:
    """The calls in the order that fitted best. A fault may lie in one op, so each op also gets to go last."""
    assert result.case
    case, orders = result.case, dict(result.orders)
    ops = [call["op"] for step in case["calls"] for call in walk(step.get("calls", []))]
    cases: list[Case] = []
    for last in dict.fromkeys([None, *ops]):
        plain: Case = {**case, "calls": list(_plain_calls(case, orders, last))}
        cases += [] if plain in cases else [plain]
    return cases


def _plain_calls(case: Case, orders: dict[int | None, list[int]], last: str | None) -> Iterator[Call]:
    for index, call in enumerate(case["calls"]):
        if call["op"] == "together":
            order = dict.fromkeys([*orders.get(index, ()), *range(len(call["calls"]))])
            yield from sorted((call["calls"][at] for at in order), key=lambda each: each["op"] == last)
            if call.get("close"):
                yield {"op": "reopen"}
        elif call["op"] not in ("openAnother", "clock"):
            yield cast(Call, {name: value for name, value in call.items() if name != "reuse"})
