"""Groups witnesses by the fault that they show, and ranks the groups."""

from dataclasses import replace
from itertools import combinations

from dsh_conformance.findings.coincidence import Coincidences
from dsh_conformance.findings.likeness import are_alike, feature, operation
from dsh_conformance.findings.severity import rank, severity
from dsh_conformance.findings.witnesses import Witness, way_of
from dsh_conformance.oracle.rules.concurrency import depends_on_order
from dsh_fixtures.clause_ids import ClauseId
from dsh_fixtures.ledger import CLAUSES

Group = list[Witness]
"""The witnesses of one cause. The first shows it best."""


def grouped(witnesses: list[Witness], coincidences: Coincidences) -> list[Group]:
    """The causes, worst first. Each clause keeps its first witness, and any other that adds something."""
    everyone = list(witnesses)
    missing = [coincidences.is_missing(area) and area for area in map(feature, witnesses)]
    links = [
        (at, to)
        for at, to in combinations(range(len(everyone)), 2)
        if are_alike(everyone[at], everyone[to]) or (missing[at] and missing[at] == missing[to])
    ]
    for at, witness in enumerate(witnesses):
        for clause in _companions(witness, coincidences):
            to = _showing_the_same(everyone, witness, clause)
            if to is None and clause in witness.violations:
                # The other clause's own witnesses show other faults, so this case stands for both.
                to = len(everyone)
                everyone.append(replace(witness, clause=clause))
            links += [] if to is None else [(at, to)]
    groups = [
        _without_repeats([everyone[at] for at in members]) for members in _connected(len(everyone), links)
    ]
    ranked = [sorted(group, key=_how_plain) for group in groups]
    return sorted(ranked, key=lambda group: (rank(group[0]), -len(group), _place(group[0].clause)))


def _companions(witness: Witness, coincidences: Coincidences) -> list[ClauseId]:
    """The other clauses that the witness's fault has broken by the time that it shows."""
    step = witness.violation.step
    on_the_way = [
        clause
        for clause, violation in witness.violations.items()
        if clause != witness.clause and (step is None or (violation.step or 0) <= step)
    ]
    companions = [clause for clause in on_the_way if coincidences.goes_with(witness.way, clause)]
    # A fault that spoils the entries with one provider needs no second one to explain it.
    return companions + [clause for clause in witness.with_one_provider if depends_on_order(clause)]


def _showing_the_same(everyone: list[Witness], witness: Witness, clause: ClauseId) -> int | None:
    """The position of the witness for what this one's case does to another clause."""
    violation = (witness.with_one_provider | witness.violations)[clause]
    of_clause = [at for at, each in enumerate(everyone) if each.clause == clause]
    same_way = [at for at in of_clause if everyone[at].way == way_of(clause, violation)]
    candidates = same_way or of_clause
    if clause in witness.violations and violation.step == witness.violation.step:
        candidates = [at for at in candidates if operation(everyone[at]) == operation(witness)]
    return next(iter(candidates), None)


def _connected(count: int, links: list[tuple[int, int]]) -> list[list[int]]:
    labels = list(range(count))
    for one, other in links:
        old, new = labels[one], labels[other]
        labels = [new if label == old else label for label in labels]
    return [[at for at in range(count) if labels[at] == label] for label in dict.fromkeys(labels)]


def _without_repeats(group: Group) -> Group:
    kept: Group = []
    for witness in group:
        if all(each.clause != witness.clause or rank(witness) < rank(each) for each in kept):
            kept.append(witness)
    return kept


def _how_plain(witness: Witness) -> tuple[object, ...]:
    is_optional = CLAUSES[witness.clause].capability != "core"
    # That a call succeeded says less than the harm that it did.
    is_vague = witness.violation.actual == "success" and severity(witness) == "harm"
    return rank(witness), is_optional, is_vague, len(witness.case["calls"]), _place(witness.clause)


def _place(clause: ClauseId) -> int:
    return list(CLAUSES).index(clause)
