"""Tells two clauses that one fault breaks from two that a case breaks together by chance."""

from collections import Counter, defaultdict
from collections.abc import Collection

from dsh_conformance.findings.witnesses import Way, way_of
from dsh_conformance.oracle.judgement import Violation
from dsh_fixtures.clause_ids import ClauseId
from dsh_fixtures.ledger import CLAUSES

_NEARLY_ALWAYS = 0.9
"""A case that leaves out the reads after a write can miss what the others show."""
_UNLIKELY = 0.1
_UNSEEN_CASES = 20
"""Added to the cases of a run, so that no fault looks common merely because few were run."""
_FEATURES = ("Input", "Approval", "Budgets", "Audit")
"""The areas that a store can work without."""
_FEWEST_OF_A_FEATURE = 3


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

    def is_missing(self, area: str) -> bool:
        """Whether so much of a feature fails that the store lacks it, which is one thing to mend."""
        tested = [clause for clause in self._held + self._broken if CLAUSES[clause].area == area]
        broken = sum(clause in self._broken for clause in tested)
        return area in _FEATURES and broken >= _FEWEST_OF_A_FEATURE and 2 * broken > len(tested)

    def goes_with(self, way: Way, other: ClauseId) -> bool:
        """Whether the cases that fail in this way also break the other clause, more than chance explains."""
        beside = self._broken_beside[way]
        cases = beside[way.clause]
        if beside[other] < _NEARLY_ALWAYS * cases:
            return False
        overall = self._broken[other] / (self._cases + _UNSEEN_CASES)
        # A clause that fails wherever it is tested fails here too, whatever else is wrong.
        if not (self._held[way.clause] and self._held[other]):
            return overall < _UNLIKELY
        # The cases in which the clause held show how often such a case breaks the other one anyway.
        anyway = self._held_beside[other][way.clause] / self._held[way.clause]
        return max(anyway, overall) ** max(cases, 1) < _UNLIKELY
