"""Keeps the smallest case for each variety of failure, and picks those that are worth showing."""

import json
from collections import defaultdict
from dataclasses import replace

from dsh_conformance.findings.likeness import repeats
from dsh_conformance.findings.severity import rank
from dsh_conformance.findings.ways import Way
from dsh_conformance.findings.witnesses import Variety, Witness
from dsh_conformance.oracle.judgement import Violation
from dsh_conformance.runner.needs import is_storage_case
from dsh_fixtures.cases import Case, walk
from dsh_fixtures.clause_ids import ClauseId
from dsh_fixtures.ledger import CLAUSES

_MOST_OF_A_CLAUSE = 3


def _bother(case: Case) -> int:
    """A storage case is slow to replay however short it is, and a lone kill needs luck as well."""
    if is_storage_case(case):
        return 1000
    return 2000 if any(call["op"] == "kill" for call in case["calls"]) else 0


class Witnesses:
    """The order in which cases are added makes no difference, since xdist gives them in any."""

    def __init__(self) -> None:
        self._smallest: dict[Variety, tuple[tuple[int, int, str], Witness]] = {}

    def add(self, case: Case, violations: dict[ClauseId, Violation]) -> None:
        for clause in violations:
            witness = Witness(clause, case, violations)
            calls = witness.up_to_fault["calls"]
            best, length = self._smallest.get(witness.variety), sum(1 for _ in walk(calls)) + _bother(case)
            if best is None or length <= best[0][0]:
                # A case aimed at the clause shows it more plainly than one that met it on the way.
                detour = 0 if clause in case.get("clauses", ()) else 500
                # So does one that breaks nothing else.
                clutter = detour + 200 * len(violations)
                size = (length, len(json.dumps(calls)) + clutter, case["id"])
                if best is None or size < best[0]:
                    self._smallest[witness.variety] = size, witness

    def smallest_first(self) -> list[Witness]:
        ranked = sorted(self._smallest.values(), key=lambda pair: (pair[0], pair[1].clause))
        ops: defaultdict[Way, set[str]] = defaultdict(set)
        for way, op, _ in self._smallest:
            ops[way].add(op)
        return [replace(witness, ops=frozenset(ops[witness.way])) for _, witness in ranked]


def worth_showing(witnesses: list[Witness]) -> list[Witness]:
    """The first witness of each clause in the ledger's order, then a few that may show other faults."""
    by_clause: dict[ClauseId, list[Witness]] = {}
    for witness in witnesses:
        chosen = by_clause.setdefault(witness.clause, [])
        is_new = not any(repeats(each, witness) and rank(each) <= rank(witness) for each in chosen)
        if is_new and len(chosen) < _MOST_OF_A_CLAUSE:
            chosen.append(witness)
    in_order = [by_clause[clause] for clause in CLAUSES if clause in by_clause]
    return [chosen[0] for chosen in in_order] + [other for chosen in in_order for other in chosen[1:]]
