"""Keeps, of all the cases that break a clause, the smallest for each way in which it is broken."""

import json
import re
from dataclasses import dataclass, field
from typing import NamedTuple

from dsh_conformance.oracle.judgement import Violation
from dsh_conformance.runner.needs import is_storage_case
from dsh_conformance.vocabulary import CORE_WRITES
from dsh_fixtures.cases import Case, walk
from dsh_fixtures.clause_ids import ClauseId

# The parts of a violation's words that change from one case to the next.
_PARTICULARS = re.compile(
    "|".join(
        [
            r'"(?:[^"\\]|\\.)*"(?: \(\d+ characters\))?',
            r"(?<!\w)'[^']*'",
            r"[\[{].*[\]}]",
            r"-?\d[\d.]*",
            r"; a store may also refuse it.*",
            r"\b(?:user|agent)/[\w-]+",
            rf"\b(?:{'|'.join(CORE_WRITES)}|after approval|null|true|false)\b",
        ]
    ),
    re.DOTALL,
)


class Way(NamedTuple):
    """How a clause is broken, whatever the operation, the texts and the figures."""

    clause: ClauseId
    expected: str
    actual: str


def way_of(clause: ClauseId, violation: Violation) -> Way:
    def general(words: str) -> str:
        return " ".join(_PARTICULARS.sub("", words).split())

    return Way(clause, general(violation.expected), general(violation.actual))


@dataclass(frozen=True)
class Witness:
    """A case that breaks a clause."""

    clause: ClauseId
    case: Case
    violations: dict[ClauseId, Violation]
    """Of every clause that the case breaks."""
    recurs: bool | None = None
    """Whether the case broke the clause again when it was run by itself, once that has been tried."""
    with_one_provider: dict[ClauseId, Violation] = field(default_factory=dict)
    """For a case with two providers, what the same calls break when one provider gets them all."""

    @property
    def violation(self) -> Violation:
        return self.violations[self.clause]

    @property
    def up_to_fault(self) -> Case:
        """The case without the calls that come after the fault."""
        step = self.violation.step
        return self.case if step is None else {**self.case, "calls": self.case["calls"][: step + 1]}

    @property
    def way(self) -> Way:
        return way_of(self.clause, self.violation)


def _bother(case: Case) -> int:
    """A storage case is slow to replay however short it is, and a lone kill needs luck as well."""
    if is_storage_case(case):
        return 1000
    return 2000 if any(call["op"] == "kill" for call in case["calls"]) else 0


class Witnesses:
    """The order in which cases are added makes no difference, since xdist gives them in any."""

    def __init__(self) -> None:
        self._smallest: dict[Way, tuple[tuple[int, int, str], Witness]] = {}

    def add(self, case: Case, violations: dict[ClauseId, Violation]) -> None:
        for clause, violation in violations.items():
            way = way_of(clause, violation)
            witness = Witness(clause, case, violations)
            calls = witness.up_to_fault["calls"]
            best, length = self._smallest.get(way), sum(1 for _ in walk(calls)) + _bother(case)
            if best is None or length <= best[0][0]:
                # A case aimed at the clause shows it more plainly than one that met it on the way.
                detour = 0 if clause in case.get("clauses", ()) else 500
                size = (length, len(json.dumps(calls)) + detour, case["id"])
                if best is None or size < best[0]:
                    self._smallest[way] = size, witness

    def smallest_first(self) -> list[Witness]:
        ranked = sorted(self._smallest.values(), key=lambda pair: (pair[0], pair[1].clause))
        return [witness for _, witness in ranked]
