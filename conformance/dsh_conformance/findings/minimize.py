"""Picks the witnesses to show, runs each again by itself, and cuts it down if it fails again."""

import time
from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from typing import cast

from dsh_conformance.findings.likeness import repeats
from dsh_conformance.findings.severity import rank
from dsh_conformance.findings.witnesses import Witness
from dsh_conformance.runner.needs import condition_in, is_interrupted, needs
from dsh_conformance.runner.results import CaseResult
from dsh_conformance.runner.shrink import Shrinker, as_finding
from dsh_conformance.vocabulary import ALLOWED, WRITES
from dsh_fixtures.cases import Call, Case, calls_during
from dsh_fixtures.clause_ids import ClauseId
from dsh_fixtures.ledger import CLAUSES

_MOST_OF_A_CLAUSE = 3
_SHRINKING_CALLS = 5000
_POLISHING_CALLS = 60
"""A case that was written for a clause is nearly as small as it gets."""
_SHRINK_SECONDS = 8.0
_ALL_SHRINKING_SECONDS = 30.0
_SECOND_TRIES = 3

Run = Callable[[Case], CaseResult]


def worth_showing(witnesses: list[Witness]) -> list[Witness]:
    """The first witness of each clause in the ledger's order, then a few that may show other faults."""
    by_clause: dict[ClauseId, list[Witness]] = {}
    for witness in witnesses:
        chosen = by_clause.setdefault(witness.clause, [])
        is_new = not any(repeats(each, witness) and rank(each) <= rank(witness) for each in chosen)
        if is_new and len(chosen) < _MOST_OF_A_CLAUSE:
            chosen.append(witness)
    in_order = [by_clause[clause] for clause in CLAUSES if clause in by_clause]
    return [chosen[0] for chosen in in_order] + [other for chosen in in_order for other in chosen[1:]]


def minimized(witnesses: list[Witness], run: Run, claimed: Collection[str]) -> Iterator[Witness]:
    """Each witness in its final form, for as long as there is time."""
    deadline = time.monotonic() + _ALL_SHRINKING_SECONDS
    for witness in witnesses:
        if time.monotonic() > deadline:
            return
        minimal = _minimal(witness, run, min(deadline, time.monotonic() + _SHRINK_SECONDS))
        if condition_in(minimal.case) == "two writers":
            for leader in (0, -1):
                plain = run(_with_one_provider(minimal.case, leader, interleaves="interleaving" in claimed))
                minimal = replace(minimal, with_one_provider=plain.violations | minimal.with_one_provider)
        yield minimal


def _with_one_provider(case: Case, leader: int, *, interleaves: bool) -> Case:
    """Calls that overlapped now arrive while the one at `leader` waits for approval, or else follow it."""

    def plain(call: Call) -> list[Call]:
        others = list(call["calls"]) if call["op"] == "together" else [call, *calls_during(call)]
        first = others.pop(leader if call["op"] == "together" else 0)
        first, during = cast(Call, dict(first)), [each for other in others for each in plain(other)]
        first.pop("handle", None)
        if "gate" in first:
            first["gate"] = {**first["gate"], "during": []}
        if during and interleaves and first["op"] in WRITES:
            first.setdefault("gate", {"outcome": ALLOWED})["during"] = during
            return [first]
        return [first, *during]

    return {**case, "calls": [each for call in case["calls"] for each in plain(call)]}


def _minimal(witness: Witness, run: Run, deadline: float) -> Witness:
    clause, case = witness.clause, witness.case
    smallest = replace(witness, recurs=True)

    def run_smaller(smaller: Case) -> CaseResult:
        nonlocal smallest
        result = run(smaller)
        found = Witness(clause, smaller, result.violations, recurs=True)
        # A case that slid over to another fault of the clause would hide its own.
        if clause not in result.violations or not repeats(witness, found):
            return replace(result, violations={})
        smallest = found
        return result

    # Each try of such a case is slow, so it only loses the calls after its fault.
    if is_interrupted(case) and run_smaller(as_finding(witness.up_to_fault)).violations:
        return smallest
    if not any(clause in run(case).violations for _ in range(_SECOND_TRIES)):
        return replace(witness, recurs=False)
    if "restart" not in needs(case):
        effort = _POLISHING_CALLS if clause in case.get("clauses", ()) else _SHRINKING_CALLS
        Shrinker(run_smaller, clause, case, witness.violation).shrink(effort, deadline)
    return smallest
