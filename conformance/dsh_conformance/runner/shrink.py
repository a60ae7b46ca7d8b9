"""Cuts a failing case down to the calls, and the parts of them, that it needs to break a clause."""

import time
from collections.abc import Callable, Iterator, Mapping
from typing import Any, cast

from dsh_conformance.oracle.judgement import Violation
from dsh_conformance.runner.link import weight
from dsh_conformance.runner.needs import depends_on_timing
from dsh_conformance.runner.results import CaseResult
from dsh_fixtures.cases import Call, Case
from dsh_fixtures.clause_ids import ClauseId

_TRIES = 3
"""How often a case that depends on timing is run, before it is taken to pass."""
_OPTIONAL_INPUTS = ("tags", "source", "agentKey", "limit")


def _without[Record: Mapping[str, object]](record: Record, *optional: str) -> Record:
    return cast(Record, {name: value for name, value in record.items() if name not in optional})


def as_finding(case: Case) -> Case:
    """The case without what its author expected, which no longer holds once calls are gone."""

    def bare(call: Call) -> Call:
        call = _without(call, "expect")
        if call.get("gate", {}).get("during"):
            call["gate"] = {**call["gate"], "during": [bare(nested) for nested in call["gate"]["during"]]}
        return {**call, "calls": [bare(each) for each in call["calls"]]} if "calls" in call else call

    return {**_without(case, "about", "clauses"), "calls": [bare(call) for call in case["calls"]]}


def _shorter(items: list[Any]) -> Iterator[list[Any]]:
    """The list with a run of items left out, the longest runs first."""
    size = len(items) // 2
    while size:
        for start in range(0, len(items), size):
            yield items[:start] + items[start + size :]
        size //= 2


def _simpler(call: Call) -> Iterator[Call]:
    for name in ("watch", "gate", "options", "order"):
        if name in call:
            yield _without(call, name)
    if during := call.get("gate", {}).get("during"):
        for calls in ([], *_shorter(during), *_with_one_simpler(during)):
            yield {**call, "gate": {**call["gate"], "during": calls}}
    if "calls" in call:
        yield from _with_fewer_together(call)
        for calls in _with_one_simpler(call["calls"]):
            yield {**call, "calls": calls}
    given = call.get("input")
    if call["op"] == "seed" and isinstance(given, list) and len(given) == 1:
        yield {**call, "op": "add", "input": given[0]}
    for simpler in _simpler_inputs(call["op"], given):
        yield {**call, "input": simpler}


def _with_fewer_together(step: Call) -> Iterator[Call]:
    for kept in _shorter(list(range(len(step["calls"])))):
        if len(kept) > 1:
            fewer: Call = {**step, "calls": [step["calls"][position] for position in kept]}
            if "order" in step:
                fewer["order"] = [kept.index(position) for position in step["order"] if position in kept]
            yield fewer


def _simpler_inputs(op: str, given: object) -> Iterator[object]:
    if op == "seed" and isinstance(given, list):
        yield from _shorter(given)
    elif isinstance(given, dict) and op != "validate":
        yield from (_without(given, name) for name in _OPTIONAL_INPUTS if name in given)
        if isinstance(given.get("matches"), list):
            yield from ({**given, "matches": fewer} for fewer in _shorter(given["matches"]))


def _with_one_simpler(calls: list[Call]) -> Iterator[list[Call]]:
    for position, call in enumerate(calls):
        for simpler in _simpler(call):
            yield [*calls[:position], simpler, *calls[position + 1 :]]


class Shrinker:
    def __init__(
        self,
        run: Callable[[Case], CaseResult],
        clause: ClauseId,
        case: Case,
        violation: Violation,
        *,
        keeps_pauses: bool,
    ) -> None:
        self._run, self._clause, self._keeps_pauses = run, clause, keeps_pauses
        self.case, self.violation = as_finding(case), violation

    def shrink(self, effort: int, deadline: float) -> None:
        """`effort` is how many calls to spend. It, and not the clock, normally ends the search."""
        self._effort, self._deadline = effort, deadline
        if self.violation.step is not None:
            self._try_calls(self.case["calls"][: self.violation.step + 1])
        self._drop_calls()
        while any(map(self._try_calls, _with_one_simpler(self.case["calls"]))):
            self._drop_calls()
        if "budgets" in self.case and self._try(_without(self.case, "budgets")):
            self._drop_calls()

    def _drop_calls(self) -> None:
        size = max(1, len(self.case["calls"]) // 2)
        while size:
            # From the end, so a call goes before those that only it needed. The last shows the fault.
            end = len(self.case["calls"]) - 1
            while end > 0:
                calls = self.case["calls"]
                start = max(0, end - size)
                self._try_calls(calls[:start] + self._needed_pause(calls, start, end) + calls[end:])
                end -= size
            size //= 2

    def _needed_pause(self, calls: list[Call], start: int, end: int) -> list[Call]:
        """Without its sleep, a case about times would fail only when the clock happened to tick."""
        is_needed = self._keeps_pauses and start > 0 and calls[start - 1]["op"] != "sleep"
        return [call for call in calls[start:end] if call["op"] == "sleep"][:1] if is_needed else []

    def _try_calls(self, calls: list[Call]) -> bool:
        return calls != self.case["calls"] and self._try({**self.case, "calls": calls})

    def _try(self, case: Case) -> bool:
        if self._effort <= 0 or time.monotonic() > self._deadline:
            return False
        self._effort -= weight(case["calls"])
        tries = (
            self._run(case).violations.get(self._clause)
            for _ in range(_TRIES if depends_on_timing(case) else 1)
        )
        violation = next(filter(None, tries), None)
        if violation:
            self.case, self.violation = case, violation
        return violation is not None
