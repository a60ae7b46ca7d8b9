"""Tells two clauses that one fault breaks from two that a case breaks together by chance."""

from collections import Counter, defaultdict
from collections.abc import Collection

from dsh_conformance.findings.witnesses import Way, way_of
from dsh_conformance.oracle.judgement import Violation
from dsh_fixtures.clause_ids import ClauseId

_NEARLY_ALWAYS = 0.9
"""A case that leaves out the reads after a write can miss what the others show."""
_UNLIKELY = 0.1
_UNSEEN_CASES = 20
"""Added to the cases of a run, so that no fault looks common merely because few were run."""


class Coincidences:
    def __init__(self) -> None:
        self._cases = 0
        self._held: Counter[ClauseId] = Counter()
        self._broken: Counter[ClauseId] = Counter()
        self._broken_beside: defaultdict[Way, Counter[ClauseId]] = defaultdict(Counter)
        self._held_beside: defaultdict[ClauseId, Counter[ClauseId]] = defaultdict(Counter)

    def add(self, tested: Collection[ClauseId], violations: dict[ClauseId, Violation]) -> None:
        held = [clause for clause in tested if clause not in violations]
        self._cases += 1
        self._held.update(held)
        self._broken.update(violations.keys())
        for clause, violation in violations.items():
            self._broken_beside[way_of(clause, violation)].update(violations.keys())
            self._held_beside[clause].update(held)

    def goes_with(self, way: Way, other: ClauseId) -> bool:
        """Whether the cases that fail in this way also break the other clause, more than chance explains."""
        beside = self._broken_beside[way]
        cases = beside[way.clause]
        if beside[other] < _NEARLY_ALWAYS * cases:
            return False
        if not self._held[way.clause]:
            return self._broken[other] / (self._cases + _UNSEEN_CASES) < _UNLIKELY
        # The cases in which the clause held show how often such a case breaks the other one anyway.
        anyway = self._held_beside[other][way.clause] / self._held[way.clause]
        return anyway ** max(cases, 1) < _UNLIKELY
