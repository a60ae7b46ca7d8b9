"""Runs each witness again by itself, and cuts it down if it breaks its clause again."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from dataclasses import replace

from dsh_conformance.findings.witnesses import Witness
from dsh_conformance.runner.needs import is_interrupted, needs
from dsh_conformance.runner.results import CaseResult
from dsh_conformance.runner.shrink import Shrinker
from dsh_fixtures.cases import Case

_SHRINKING_CALLS = 5000
_POLISHING_CALLS = 60
"""A case that was written for a clause is nearly as small as it gets."""
_SHRINK_SECONDS = 8.0
_ALL_SHRINKING_SECONDS = 30.0
_SECOND_TRIES = 3

Run = Callable[[Case], CaseResult]


def minimized(witnesses: list[Witness], run: Run) -> Iterator[Witness]:
    """Each witness in its final form, for as long as there is time."""
    deadline = time.monotonic() + _ALL_SHRINKING_SECONDS
    for witness in witnesses:
        if time.monotonic() > deadline:
            return
        yield _minimal(witness, run, min(deadline, time.monotonic() + _SHRINK_SECONDS))


def _minimal(witness: Witness, run: Run, deadline: float) -> Witness:
    clause, case = witness.clause, witness.case
    if not any(clause in run(case).violations for _ in range(_SECOND_TRIES)):
        return replace(witness, recurs=False)
    smallest = replace(witness, recurs=True)

    def run_smaller(smaller: Case) -> CaseResult:
        nonlocal smallest
        result = run(smaller)
        if clause in result.violations:
            smallest = Witness(clause, smaller, result.violations, recurs=True)
        return result

    if "restart" not in needs(case):
        effort = _POLISHING_CALLS if clause in case.get("clauses", ()) else _SHRINKING_CALLS
        Shrinker(run_smaller, clause, case, witness.violation).shrink(effort, deadline)
    elif is_interrupted(case):
        # Each try costs a restart. The one try leaves out the calls after the fault.
        Shrinker(run_smaller, clause, case, witness.violation).shrink(1, deadline)
    return smallest
