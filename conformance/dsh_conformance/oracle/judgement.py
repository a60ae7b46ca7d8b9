"""What the oracle concludes about one case, and the judge through which the rules record it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from dsh_conformance.oracle.aftermath import Aftermath
from dsh_conformance.oracle.model.clock import Clock
from dsh_conformance.oracle.model.store import Model
from dsh_conformance.oracle.model.trail import Trail
from dsh_conformance.oracle.model.values import holds_unknown
from dsh_conformance.oracle.wording import show
from dsh_fixtures.clause_ids import ClauseId
from dsh_fixtures.ledger import Severity

MALFORMED = "a field that it needs is missing or malformed"


class Violation(NamedTuple):
    step: int | None
    expected: str
    actual: str
    stack: str = ""
    """Where the store threw. The runner adds this and what the store printed."""
    output: str = ""
    severity: Severity | None = None
    """Given where what happened says more than the clause does."""
    blocks: str = ""
    """Why the rest of the case could not test what it was written for."""
    rule: ClauseId | None = None
    """The clause whose rule was broken, where that counts under another, as it does in an import."""


class LostTrack(Exception):
    """Too little is known of the store to judge the rest of the case. Its message, if any, says why."""


@dataclass
class Judgement:
    violations: dict[ClauseId, Violation] = field(default_factory=dict)
    """The first violation of each clause."""
    tested: set[ClauseId] = field(default_factory=set)
    """The clauses that the case could have shown to be broken."""
    obstacles: dict[ClauseId, str] = field(default_factory=dict)
    """Why a clause that the case came close to could not be tested."""
    aftermaths: dict[ClauseId, Aftermath] = field(default_factory=dict)
    """The first that broke each clause."""
    has_malformed_fields: bool = False
    codes: set[tuple[str, str]] = field(default_factory=set)
    """Each error code that was due, with the outcome that came."""
    calls: int = 0
    orders: dict[int | None, list[int]] = field(default_factory=dict)
    """For each step whose calls ran at the same time, the order that fits them best."""


class Judge(NamedTuple):
    """What is known of the store, and where the results of checks go. Copies share all but the last two."""

    judgement: Judgement
    model: Model
    trail: Trail
    clock: Clock
    javascript: bool
    has_gate: bool
    step: int | None = None
    renaming: Callable[[ClauseId], ClauseId] | None = None

    def at(self, step: int | None) -> Judge:
        return self._replace(step=step)

    def under(self, renaming: Callable[[ClauseId], ClauseId] | None) -> Judge:
        """A judge that applies core rules to an optional call, and counts them under that call's clauses."""
        return self._replace(renaming=renaming)

    def counted_as(self, clause: ClauseId) -> ClauseId:
        return self.renaming(clause) if self.renaming else clause

    def test(self, *clauses: ClauseId) -> None:
        self.judgement.tested.update(map(self.renaming, clauses) if self.renaming else clauses)

    def cannot_test(self, clause: ClauseId, why: str) -> None:
        self.judgement.obstacles.setdefault(self.counted_as(clause), why)

    def blocked(self, why: str) -> None:
        """Say what kept the case from its aim. The reason travels with its latest violation."""
        violations = self.judgement.violations
        if violations and not any(violation.blocks for violation in violations.values()):
            latest = next(reversed(violations))
            violations[latest] = violations[latest]._replace(blocks=why)

    def fail(self, clause: ClauseId, expected: str, actual: object, severity: Severity | None = None) -> None:
        """`actual` may be a function, where describing it is work that a passing check should not do."""
        self.test(clause)
        counted, violations = self.counted_as(clause), self.judgement.violations
        if counted not in violations:
            shown = show(actual() if callable(actual) else actual)
            violations[counted] = Violation(self.step, expected, shown, severity=severity, rule=clause)

    def check(self, clause: ClauseId, holds: object, expected: str, actual: object) -> bool:
        if not holds:
            self.fail(clause, expected, actual)
            return False
        if self.judgement.has_malformed_fields and holds_unknown(actual):
            self.cannot_test(clause, MALFORMED)
        else:
            self.judgement.tested.add(self.renaming(clause) if self.renaming else clause)
        return True

    def same(self, clause: ClauseId, what: str, expected: object, actual: object) -> bool:
        # Python takes True for 1, and JSON does not.
        is_same_type = isinstance(expected, bool) == isinstance(actual, bool)
        if expected == actual and (is_same_type or holds_unknown((expected, actual))):
            return self.check(clause, True, "", (expected, actual))
        return self.check(clause, False, f"{what} {show(expected)}", actual)
