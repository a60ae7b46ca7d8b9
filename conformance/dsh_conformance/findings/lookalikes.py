"""Two faults can break a clause in the same words. Finds the cases that may show the second one."""

from collections.abc import Iterator
from dataclasses import replace

from dsh_conformance.findings.likeness import are_one_fault, repeats
from dsh_conformance.findings.roots import root_of
from dsh_conformance.findings.topics import WITH_TRIGGERS, topic
from dsh_conformance.findings.witnesses import Witness
from dsh_conformance.runner.link import weight
from dsh_conformance.runner.needs import condition_in, is_storage_case
from dsh_fixtures.cases import calls_during

_MOST_CALLS = 12
"""A longer case takes too long to shrink for the small chance that it adds something."""


def lookalikes(witness: Witness, candidates: list[Witness]) -> Iterator[tuple[Witness, bool]]:
    """Each comes with whether it was picked for its operation, and not for its kind of text."""
    alike = [each for each in candidates if each.clause == witness.clause and repeats(witness, each)]
    alike = [replace(each, is_lookalike=True) for each in alike if _is_plain(each)]
    by_op = {each.op: each for each in reversed([witness, *alike])}
    # A fault that shows through more than two operations is in code that they share.
    if len(by_op) == 2:
        yield from ((each, True) for each in by_op.values() if each is not witness)
    if topic(witness) in WITH_TRIGGERS:
        by_text = {each.variety.text: each for each in reversed([witness, *alike])}
        yield from ((each, False) for each in by_text.values() if each is not witness)


def adds_something(lookalike: Witness, shown: list[Witness], *, for_its_op: bool) -> bool:
    """Whether its trace sets it apart from each witness of its clause that is shown already."""
    root = root_of(lookalike)

    def is_apart(other: Witness) -> bool:
        is_elsewhere = for_its_op and root.op != other.op and not root.shares_a_trigger(other)
        return is_elsewhere or not are_one_fault(root, other)

    return all(is_apart(root_of(each)) for each in shown if each.clause == lookalike.clause)


def _is_plain(witness: Witness) -> bool:
    case = witness.up_to_fault
    is_special = condition_in(case) or is_storage_case(case) or calls_during(witness.call)
    return not is_special and weight(case["calls"]) <= _MOST_CALLS
