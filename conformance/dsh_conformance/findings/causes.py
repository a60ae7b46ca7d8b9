"""Groups witnesses by the fault that they show, and ranks the groups."""

from collections.abc import Collection
from itertools import combinations

from dsh_conformance.findings.features import feature
from dsh_conformance.findings.likeness import are_one_fault, repeats
from dsh_conformance.findings.roots import root_of
from dsh_conformance.findings.severity import rank, severity
from dsh_conformance.findings.topics import topic
from dsh_conformance.findings.witnesses import Trigger, Witness
from dsh_fixtures.clause_ids import ClauseId
from dsh_fixtures.ledger import CLAUSES

Group = list[Witness]
"""The witnesses of one cause. The first shows it best."""


def grouped(witnesses: list[Witness], missing: Collection[str]) -> list[Group]:
    """The causes, worst first. Each clause keeps its first witness, and any other that adds something."""
    roots = [root_of(witness) for witness in witnesses]
    links = [
        (at, to)
        for at, to in combinations(range(len(roots)), 2)
        if are_one_fault(roots[at], roots[to]) or feature(roots[at]) == feature(roots[to]) in missing
    ]
    links += _links_of_lookalikes(witnesses, links)
    groups = [[witnesses[at] for at in members] for members in _connected(len(roots), links)]
    failed = {witness.clause for witness in witnesses}
    ranked = [sorted(_with_companions(_without_repeats(group), failed), key=_how_plain) for group in groups]
    return sorted(ranked, key=lambda group: (rank(group[0]), -len(group), _place(group[0].clause)))


def _links_of_lookalikes(witnesses: list[Witness], links: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """Lookalikes are too little evidence for a cause of their own, so they stay with what they look like."""

    def model_of(lookalike: Witness) -> int:
        of_clause = [at for at, each in enumerate(witnesses) if each.clause == lookalike.clause]
        return max(
            of_clause, key=lambda at: not witnesses[at].is_lookalike and repeats(witnesses[at], lookalike)
        )

    firsts = [members[0] for members in _connected(len(witnesses), links)]
    return [(at, model_of(witnesses[at])) for at in firsts if witnesses[at].is_lookalike]


def _connected(count: int, links: list[tuple[int, int]]) -> list[list[int]]:
    labels = list(range(count))
    for one, other in links:
        old, new = labels[one], labels[other]
        labels = [new if label == old else label for label in labels]
    return [[at for at in range(count) if labels[at] == label] for label in dict.fromkeys(labels)]


def _without_repeats(group: Group) -> Group:
    return [each for at, each in enumerate(group) if not any(_adds_nothing(each, one) for one in group[:at])]


def _adds_nothing(witness: Witness, earlier: Witness) -> bool:
    """A further witness of a clause stays if it is worse, or if nothing ties it to the earlier one."""
    if witness.clause != earlier.clause or rank(witness) < rank(earlier):
        return False
    has_shrunk_to_the_same = witness.op == earlier.op and repeats(witness, earlier)
    is_tied = _is_symptom(witness) or root_of(witness).shares_a_trigger(root_of(earlier))
    return is_tied or (has_shrunk_to_the_same and not witness.is_lookalike)


def _with_companions(group: Group, failed: set[ClauseId]) -> Group:
    """A clause's own witness may show another fault. Then the same calls stand for it in this cause too."""
    members, absent = list(group), failed - {witness.clause for witness in group}
    for witness in group:
        for other in witness.others():
            is_alike = other.violation.step == witness.violation.step and topic(other) == topic(witness)
            if is_alike and other.clause in absent:
                absent.remove(other.clause)
                members.append(other)
    return members


def _is_symptom(witness: Witness) -> bool:
    return topic(root_of(witness)) != topic(witness)


def _how_plain(witness: Witness) -> tuple[object, ...]:
    fitting = "interleaving" if Trigger.INTERLEAVING in root_of(witness).clear_triggers else "core"
    is_beside_the_point = CLAUSES[witness.clause].capability != fitting
    # That a call succeeded says less than the harm that it did.
    is_vague = witness.violation.actual == "success" and severity(witness) == "harm"
    size = len(witness.case["calls"])
    return rank(witness), _is_symptom(witness), is_beside_the_point, is_vague, size, _place(witness.clause)


def _place(clause: ClauseId) -> int:
    return list(CLAUSES).index(clause)
