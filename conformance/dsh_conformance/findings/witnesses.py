"""Keeps, of all the cases that break a clause, the smallest for each way in which it is broken."""

import json
from collections import defaultdict
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property

from dsh_conformance.findings.ways import Way, way_of
from dsh_conformance.oracle.judgement import Violation
from dsh_conformance.runner.needs import is_storage_case
from dsh_fixtures.cases import Call, Case, walk
from dsh_fixtures.clause_ids import ClauseId


class Trigger(StrEnum):
    """Something in a case that a fault may need, in the words of a title."""

    INTERLEAVING = "calls during its approval"
    WRITERS = "several writers"
    LAYERS = "several layers"
    LONG_SEARCH = "a long search text"
    NOT_ASCII = "text outside printable ASCII"
    PUNCTUATION = "punctuation or spaces"
    CAPITALS = "capital letters"


@dataclass(frozen=True)
class Witness:
    """A case that breaks a clause."""

    clause: ClauseId
    case: Case
    violations: dict[ClauseId, Violation]
    """Of every clause that the case breaks."""
    recurs: bool | None = None
    """Whether the case broke the clause again when it was run by itself, once that has been tried."""
    ops: frozenset[str] = frozenset()
    """The kinds of call at which the run saw the clause broken in this way."""
    root: Witness | None = None
    """The violation that this one has been traced to, in the plainest case that shows it."""
    triggers: frozenset[Trigger] | None = None
    """Of a root, the things without which it does not show, once that has been tried."""

    @property
    def violation(self) -> Violation:
        return self.violations[self.clause]

    @property
    def rule(self) -> ClauseId:
        return self.violation.rule or self.clause

    @property
    def call(self) -> Call:
        """The one that fails. A fault that belongs to no step shows when the store is opened or closed."""
        step = self.violation.step
        return {"op": "open"} if step is None else self.case["calls"][step]

    @property
    def op(self) -> str:
        return self.call["op"].partition(".")[0]

    @property
    def up_to_fault(self) -> Case:
        """The case without the calls that come after the fault."""
        step = self.violation.step
        return self.case if step is None else {**self.case, "calls": self.case["calls"][: step + 1]}

    @cached_property
    def way(self) -> Way:
        return way_of(self.clause, self.violation)

    @property
    def clear_triggers(self) -> frozenset[Trigger]:
        """A case may need several writers or layers only to keep its entries apart."""
        return (self.triggers or frozenset()) - {Trigger.WRITERS, Trigger.LAYERS}

    def others(self) -> list[Witness]:
        """The same case, as a witness for each other clause that it breaks."""
        return [replace(self, clause=clause) for clause in self.violations if clause != self.clause]


def _bother(case: Case) -> int:
    """A storage case is slow to replay however short it is, and a lone kill needs luck as well."""
    if is_storage_case(case):
        return 1000
    return 2000 if any(call["op"] == "kill" for call in case["calls"]) else 0


class Witnesses:
    """The order in which cases are added makes no difference, since xdist gives them in any."""

    def __init__(self) -> None:
        self._smallest: dict[Way, tuple[tuple[int, int, str], Witness]] = {}
        self._ops: defaultdict[Way, set[str]] = defaultdict(set)

    def add(self, case: Case, violations: dict[ClauseId, Violation]) -> None:
        for clause in violations:
            witness = Witness(clause, case, violations)
            way = witness.way
            self._ops[way].add(witness.op)
            calls = witness.up_to_fault["calls"]
            best, length = self._smallest.get(way), sum(1 for _ in walk(calls)) + _bother(case)
            if best is None or length <= best[0][0]:
                # A case aimed at the clause shows it more plainly than one that met it on the way.
                detour = 0 if clause in case.get("clauses", ()) else 500
                # So does one that breaks nothing else.
                clutter = detour + 200 * len(violations)
                size = (length, len(json.dumps(calls)) + clutter, case["id"])
                if best is None or size < best[0]:
                    self._smallest[way] = size, witness

    def smallest_first(self) -> list[Witness]:
        ranked = sorted(self._smallest.values(), key=lambda pair: (pair[0], pair[1].clause))
        return [replace(witness, ops=frozenset(self._ops[witness.way])) for _, witness in ranked]
