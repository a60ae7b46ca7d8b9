"""The rule on calls that run at the same time: what they did is what they would have done in some order."""

from collections.abc import Collection, Mapping
from string import ascii_lowercase
from typing import NamedTuple

from dsh_conformance.oracle.judgement import Judge, Violation
from dsh_conformance.oracle.transcript import Step
from dsh_conformance.oracle.wording import Phrase, outcome_of
from dsh_fixtures.clause_ids import ClauseId
from dsh_fixtures.ledger import CLAUSES

CLAUSE: ClauseId = "concurrency.order"
_AREAS_ABOUT_STATE = ("Matching", "Writes", "Visibility", "Budgets", "Queries")
_EXPECTED = "the results of these calls in some order"


class NearMiss(NamedTuple):
    """The longest start of an order that fits, and what goes wrong next."""

    order: list[int]
    position: int | None
    """The call that does not fit. None if all do, and the entries afterwards do not."""
    violations: Mapping[ClauseId, Violation]

    def completed(self, count: int) -> list[int]:
        return list(
            dict.fromkeys([*self.order, *([] if self.position is None else [self.position]), *range(count)])
        )


def depends_on_order(clause: ClauseId) -> bool:
    return CLAUSES[clause].area in _AREAS_ABOUT_STATE or CLAUSES[clause].capability == "interleaving"


def fail_no_order(judge: Judge, calls: list[Step], nearest: NearMiss) -> None:
    _, expected, actual, *_ = next(iter(nearest.violations.values()))
    letters = [ascii_lowercase[at] for at in (*nearest.order, nearest.position) if at is not None]
    where = "After that" if nearest.position is None else f"At {letters[-1]}"
    why = f"The nearest starts {' then '.join(letters)}. {where}, expected: {expected}. Got: {actual}"
    judge.fail(CLAUSE, _EXPECTED, Phrase(f"{_outcomes(calls)}. No order fits. {why}"))


def check_nothing_broke(judge: Judge, calls: list[Step], known: Collection[ClauseId]) -> None:
    """An order may explain the entries while a call takes another's approval, or leaves the wrong rows."""
    violations = judge.judgement.violations
    judge.test(CLAUSE)
    for clause in [
        clause for clause in violations if clause not in known and CLAUSES[clause].level == "MUST"
    ]:
        _, expected, actual, *_ = violations[clause]
        why = f"In any order, {clause} is broken. Expected: {expected}. Got: {actual}"
        judge.fail(CLAUSE, _EXPECTED, Phrase(f"{_outcomes(calls)}. {why}"))


def is_no_race(together: Mapping[ClauseId, Violation], one_by_one: Collection[ClauseId]) -> bool:
    """Whether the clauses that the calls break one by one account for those that they break together."""
    musts = {clause for clause in one_by_one if CLAUSES[clause].level == "MUST"}
    # A fault in the calls that came before says nothing about the race.
    at_once = {clause for clause, found in together.items() if found.step == together[CLAUSE].step}
    named = {clause for clause in at_once if CLAUSES[clause].level == "MUST"} - {CLAUSE}
    return any(map(depends_on_order, musts)) or (bool(named) and named <= musts)


def _outcomes(calls: list[Step]) -> str:
    return ", ".join(
        f"{letter}: {outcome_of(step.reply)}" for letter, step in zip(ascii_lowercase, calls, strict=False)
    )
