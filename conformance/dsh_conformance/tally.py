"""Adds up case results, keeping of each clause only the smallest case that breaks it."""

from __future__ import annotations

import json
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from dsh_conformance.oracle.judgement import Violation
from dsh_conformance.runner.results import CaseResult
from dsh_fixtures.cases import Case, walk
from dsh_fixtures.clause_ids import ClauseId
from dsh_reports.model import CaseRow, Origin, Problem

_MOST_PROBLEMS = 5


class Witness(NamedTuple):
    size: tuple[int, int, str]
    case: Case
    violation: Violation
    recurs: bool | None = None
    """Whether the case broke the clause again when it was run by itself, once that has been tried."""


@dataclass
class Tally:
    cases: list[CaseRow] = field(default_factory=list)
    calls: int = 0
    tested: Counter[ClauseId] = field(default_factory=Counter)
    failures: Counter[ClauseId] = field(default_factory=Counter)
    codes: Counter[tuple[str, str]] = field(default_factory=Counter)
    witnesses: dict[ClauseId, Witness] = field(default_factory=dict)
    obstacles: dict[ClauseId, str] = field(default_factory=dict)
    """Why a clause could not be tested, as the rules tell it."""
    blockers: defaultdict[ClauseId, Counter[ClauseId]] = field(default_factory=lambda: defaultdict(Counter))
    """For each clause, the others that were broken in the cases aimed at it."""
    checksum: int = 0
    """Of the generated cases, in any order."""
    problems: list[Problem] = field(default_factory=list)
    unjudged: int = 0
    """Cases that a problem kept from being judged."""

    def add(self, result: CaseResult, origin: Origin) -> None:
        if result.problem and len(self.problems) < _MOST_PROBLEMS:
            self.problems.append(result.problem)
        if not result.judged:
            self.unjudged += result.problem is not None
            return
        row: CaseRow = {"id": result.id, "origin": origin, "violations": sorted(result.violations)}
        self.cases.append({**row, "byChance": True} if result.by_chance else row)
        self.calls += result.calls
        self.tested.update(result.tested)
        self.codes.update(result.codes)
        self.obstacles = result.obstacles | self.obstacles
        self.checksum ^= result.checksum if origin == "generated" else 0
        for aimed_at in result.case.get("clauses", ()) if result.case else ():
            self.blockers[aimed_at].update(result.violations.keys())
        self.failures.update(result.violations.keys())
        for clause, violation in result.violations.items():
            assert result.case
            self._consider(clause, result.case, violation)

    def _consider(self, clause: ClauseId, case: Case, violation: Violation) -> None:
        calls = case["calls"] if violation.step is None else case["calls"][: violation.step + 1]
        best = self.witnesses.get(clause)
        length = sum(1 for _ in walk(calls))
        if best is None or length <= best.size[0]:
            # A case aimed at the clause shows it more plainly than one that met it on the way.
            size = (
                length,
                len(json.dumps(calls)) + (0 if clause in case.get("clauses", ()) else 500),
                case["id"],
            )
            if best is None or size < best.size:
                self.witnesses[clause] = Witness(size, case, violation)
