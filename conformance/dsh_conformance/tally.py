"""Adds up case results, keeping only the smallest of the cases that fail alike."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

from dsh_conformance.findings.selection import Witnesses, worth_showing
from dsh_conformance.findings.witnesses import Variety, Witness
from dsh_conformance.runner.results import CaseResult
from dsh_fixtures.clause_ids import ClauseId
from dsh_reports.model import CaseRow, Origin, Problem

_MOST_PROBLEMS = 5


@dataclass
class Tally:
    cases: list[CaseRow] = field(default_factory=list)
    calls: int = 0
    tested: Counter[ClauseId] = field(default_factory=Counter)
    failures: Counter[ClauseId] = field(default_factory=Counter)
    codes: Counter[tuple[str, str]] = field(default_factory=Counter)
    witnesses: Witnesses = field(default_factory=Witnesses)
    minimal: dict[Variety, Witness] = field(default_factory=dict)
    """What each witness has been shrunk to."""
    obstacles: dict[ClauseId, str] = field(default_factory=dict)
    """Why a clause could not be tested, as the rules tell it."""
    blockers: defaultdict[ClauseId, Counter[ClauseId]] = field(default_factory=lambda: defaultdict(Counter))
    """For each clause, the others that were broken in the cases aimed at it."""
    dead_ends: defaultdict[ClauseId, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    """For each clause, what stopped each failing case that was aimed at it. Empty where nothing did."""
    checksum: int = 0
    """Of the generated cases, in any order."""
    problems: list[Problem] = field(default_factory=list)
    cut_short: list[str] = field(default_factory=list)
    """For each generated case that left calls out, why."""
    fallback: str = ""
    """Why the run went back to one job."""
    unjudged: int = 0
    """Cases that a problem kept from being judged."""

    def to_show(self) -> list[Witness]:
        """Each clause's first witness in the ledger's order, then further ones. Shrunk, where they are."""
        chosen = worth_showing(self.witnesses.smallest_first())
        return list(({each.variety: each for each in chosen} | self.minimal).values())

    def add(self, result: CaseResult, origin: Origin) -> None:
        if result.problem and len(self.problems) < _MOST_PROBLEMS:
            self.problems.append(result.problem)
        if not result.judged:
            self.unjudged += result.problem is not None
            return
        row: CaseRow = {"id": result.id, "origin": origin, "violations": sorted(result.violations)}
        self.cases.append({**row, "byChance": True} if result.by_chance else row)
        self.calls += result.calls
        if result.is_cut_short and result.id.startswith(("large/", "crash/")):
            self.cut_short.append(f"In {result.id}, {result.mismatch}.")
        self.tested.update(result.tested)
        self.codes.update(result.codes)
        for clause, why in result.obstacles.items():
            # Results come in any order under xdist, so the first to arrive cannot be the one to stay.
            self.obstacles[clause] = min(why, self.obstacles.get(clause, why))
        self.checksum ^= result.checksum if origin == "generated" else 0
        for aimed_at in result.case.get("clauses", ()) if result.case else ():
            self.blockers[aimed_at].update(result.violations.keys())
            self.dead_ends[aimed_at][
                max((each.blocks for each in result.violations.values()), default="")
            ] += 1
        self.failures.update(result.violations.keys())
        if result.case:
            self.witnesses.add(result.case, result.violations)
