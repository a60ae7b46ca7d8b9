"""Runs each witness again by itself, cuts it down and has it traced."""

import time
from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import partial

from dsh_conformance.findings import plainer
from dsh_conformance.findings.likeness import repeats
from dsh_conformance.findings.lookalikes import adds_something, lookalikes
from dsh_conformance.findings.roots import Run, traced
from dsh_conformance.findings.witnesses import Witness
from dsh_conformance.runner.link import weight
from dsh_conformance.runner.needs import is_interrupted, is_storage_case, needs
from dsh_conformance.runner.results import CaseResult
from dsh_conformance.runner.shrink import Shrinker, as_finding
from dsh_fixtures.cases import Case

_SHRINKING_CALLS = 5000
_POLISHING_CALLS = 60
"""A case that was written for a clause is nearly as small as it gets."""
_SHRINK_SECONDS = 8.0
_ALL_SHRINKING_SECONDS = 30.0
_SECOND_TRIES = 3


def minimized(
    witnesses: list[Witness], candidates: list[Witness], run: Run, claimed: Collection[str]
) -> Iterator[tuple[Witness, Witness]]:
    """Each witness with its final form, then any lookalike that shows another fault, while there is time."""
    deadline = time.monotonic() + _ALL_SHRINKING_SECONDS
    trace = partial(traced, run=run, interleaves="interleaving" in claimed)

    def final(witness: Witness) -> Witness:
        own_deadline = min(deadline, time.monotonic() + _SHRINK_SECONDS)
        minimal = _minimal(witness, run, own_deadline)
        return trace(minimal) if time.monotonic() < own_deadline else minimal

    shown: list[Witness] = []
    for witness in witnesses:
        if time.monotonic() < deadline:
            shown.append(final(witness))
            yield witness, shown[-1]
    taken = {witness.variety for witness in witnesses}
    for witness in witnesses:
        for other, for_its_op in lookalikes(witness, candidates):
            if time.monotonic() < deadline and other.variety not in taken:
                taken.add(other.variety)
                minimal = final(other)
                if minimal.recurs and adds_something(minimal, shown, for_its_op=for_its_op):
                    shown.append(minimal)
                    yield other, minimal


def _minimal(witness: Witness, run: Run, deadline: float) -> Witness:
    clause, case = witness.clause, witness.case
    smallest = replace(witness, recurs=True)

    def run_smaller(smaller: Case) -> CaseResult:
        nonlocal smallest
        result = run(smaller)
        found = replace(witness, case=smaller, violations=result.violations, recurs=True)
        # A case that slid over to another fault of the clause would hide its own.
        if clause not in result.violations or not _shows_the_same(witness, found):
            return replace(result, violations={})
        smallest = found
        return result

    # Each try of such a case is slow, so it only loses the calls after its fault.
    if is_interrupted(case) and run_smaller(as_finding(witness.up_to_fault)).violations:
        return smallest
    is_about_times = witness.way.is_about_times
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


def _shows_the_same(witness: Witness, smaller: Witness) -> bool:
    keeps_its_op = not witness.is_lookalike or smaller.op == witness.op
    return keeps_its_op and repeats(witness, smaller)
