"""Picks the witnesses to show, runs each again by itself, cuts it down and has it traced."""

import time
from collections.abc import Collection, Iterator
from dataclasses import replace

from dsh_conformance.findings import plainer
from dsh_conformance.findings.likeness import repeats
from dsh_conformance.findings.roots import Run, traced
from dsh_conformance.findings.severity import rank
from dsh_conformance.findings.ways import TIMES
from dsh_conformance.findings.witnesses import Witness
from dsh_conformance.runner.link import weight
from dsh_conformance.runner.needs import is_interrupted, is_storage_case, needs
from dsh_conformance.runner.results import CaseResult
from dsh_conformance.runner.shrink import Shrinker, as_finding
from dsh_fixtures.cases import Case
from dsh_fixtures.clause_ids import ClauseId
from dsh_fixtures.ledger import CLAUSES

_MOST_OF_A_CLAUSE = 3
_SHRINKING_CALLS = 5000
_POLISHING_CALLS = 60
"""A case that was written for a clause is nearly as small as it gets."""
_SHRINK_SECONDS = 8.0
_ALL_SHRINKING_SECONDS = 30.0
_SECOND_TRIES = 3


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
        own_deadline = min(deadline, time.monotonic() + _SHRINK_SECONDS)
        minimal = _minimal(witness, run, own_deadline)
        has_time = time.monotonic() < own_deadline
        yield traced(minimal, run, interleaves="interleaving" in claimed) if has_time else minimal


def _minimal(witness: Witness, run: Run, deadline: float) -> Witness:
    clause, case = witness.clause, witness.case
    smallest = replace(witness, recurs=True)

    def run_smaller(smaller: Case) -> CaseResult:
        nonlocal smallest
        result = run(smaller)
        found = replace(witness, case=smaller, violations=result.violations, recurs=True)
        # A case that slid over to another fault of the clause would hide its own.
        if clause not in result.violations or not repeats(witness, found):
            return replace(result, violations={})
        smallest = found
        return result

    # Each try of such a case is slow, so it only loses the calls after its fault.
    if is_interrupted(case) and run_smaller(as_finding(witness.up_to_fault)).violations:
        return smallest
    is_about_times = not witness.way.fields.isdisjoint(TIMES)
    if is_about_times and not is_storage_case(case) and run_smaller(plainer.paused(witness)).violations:
        case = smallest.case
    elif not any(clause in run(case).violations for _ in range(_SECOND_TRIES)):
        return replace(witness, recurs=False)
    if "restart" not in needs(case):
        # However large its batches are, a case gets about one try for each of its calls.
        polishing = max(_POLISHING_CALLS, len(case["calls"]) * weight(case["calls"]))
        effort = polishing if clause in case.get("clauses", ()) else _SHRINKING_CALLS
        Shrinker(run_smaller, clause, case, smallest.violation, keeps_pauses=is_about_times).shrink(
            effort, deadline
        )
    return smallest
