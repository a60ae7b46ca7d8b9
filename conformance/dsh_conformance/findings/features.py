"""Notices that a store lacks a whole feature, which is one thing to mend however many clauses it breaks."""

from collections import Counter

from dsh_conformance.findings.witnesses import Witness
from dsh_fixtures.clause_ids import ClauseId
from dsh_fixtures.ledger import CLAUSES

_FEATURES = ("Input", "Budgets", "Audit")
"""The areas that a store can work without."""
_FEWEST_CLAUSES = 3
_SHARE_OF_CASES = 1 / 3
"""A few faults in a feature that is there break as many clauses, but in far fewer cases."""


def missing_features(tested: Counter[ClauseId], failures: Counter[ClauseId]) -> set[str]:
    def is_missing(area: str) -> bool:
        clauses = [clause for clause in tested if CLAUSES[clause].area == area]
        failed = [failures[clause] for clause in clauses if failures[clause]]
        cases = sum(tested[clause] for clause in clauses)
        return len(failed) >= _FEWEST_CLAUSES and sum(failed) > _SHARE_OF_CASES * cases

    return set(filter(is_missing, _FEATURES))


def feature(witness: Witness) -> str:
    """The area that the witness is about. A missing method or member breaks only a clause on shapes."""
    clause, expected = CLAUSES[witness.clause], witness.violation.expected
    is_about_budgets = (
        expected.startswith(("budgets ", "BUDGET_EXCEEDED")) or "`usage`" in expected + clause.rule
    )
    return "Budgets" if is_about_budgets else clause.area
