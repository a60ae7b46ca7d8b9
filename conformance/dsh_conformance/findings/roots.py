"""Traces a finding to its root, by running plainer versions of its case against the store."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from dsh_conformance.findings import plainer
from dsh_conformance.findings.topics import WITH_TRIGGERS, can_spoil, topic
from dsh_conformance.findings.witnesses import Trigger, Witness
from dsh_conformance.oracle.rules.concurrency import depends_on_order
from dsh_conformance.runner.needs import condition_in, is_storage_case
from dsh_conformance.runner.results import CaseResult
from dsh_fixtures.cases import Case
from dsh_fixtures.clause_ids import ClauseId
from dsh_fixtures.ledger import CLAUSES

Run = Callable[[Case], CaseResult]


def traced(witness: Witness, run: Run, *, interleaves: bool) -> Witness:
    """The witness with its root. A storage case is too slow to be run again and again."""
    if is_storage_case(witness.case):
        return witness
    overlaps = condition_in(witness.case) in ("two writers", "together")
    first = _without_overlap(witness, run, interleaves) if overlaps else _when_watched(witness, run)
    # If a fault comes and goes by itself, its absence from a plainer case means nothing.
    return witness if first.recurs is False else replace(witness, root=_root(first, run, frozenset()))


def root_of(witness: Witness) -> Witness:
    """Without a trace, the witness's own case has to tell."""
    root = witness.root or next(_suspects(witness), witness)
    return replace(root, ops=frozenset({root.op, *(witness.ops if topic(root) == topic(witness) else ())}))


def _without_overlap(witness: Witness, run: Run, interleaves: bool) -> Witness:
    """A fault that spoils the entries without a race needs no race to explain it."""
    for leader in (0, -1):
        for found in _found_in(plainer.without_overlap(witness.case, leader, interleaves=interleaves), run):
            if _is_about_entries(found):
                return found
    return witness


def _when_watched(witness: Witness, run: Run) -> Witness:
    """A write that is not read back can do harm that only a later call is blamed for."""
    case = plainer.watched(witness.case)
    found = _found_in(case, run) if case != witness.case else []
    known = {(clause, violation.step) for clause, violation in witness.violations.items()}
    if any((each.clause, each.violation.step) == (witness.clause, witness.violation.step) for each in found):
        return witness
    new = (each for each in found if (each.clause, each.violation.step) not in known)
    return next(filter(_is_about_entries, new), witness)


def _is_about_entries(witness: Witness) -> bool:
    clause = witness.clause
    return CLAUSES[clause].level == "MUST" and (depends_on_order(clause) or topic(witness) == "reopen")


def _root(witness: Witness, run: Run, seen: frozenset[ClauseId]) -> Witness:
    """Take away each thing that the fault can do without, then follow the first suspect that is left."""
    if condition_in(witness.case) or not (topic(witness) in WITH_TRIGGERS or any(_suspects(witness))):
        return next(_suspects(witness), witness)
    seen |= {witness.clause}
    triggers, cleared = set(), set(seen)
    for trigger, without in plainer.WITHOUT.items():
        case = without(replace(witness, case=witness.up_to_fault))
        if case == witness.up_to_fault:
            continue
        found = _found_in(case, run)
        if again := _shown_again(witness, found):
            witness = again
            continue
        triggers.add(trigger)
        if trigger != Trigger.INTERLEAVING:
            # What is still broken when the symptom has gone is not its cause.
            cleared.update(each.clause for each in found)
    for suspect in _suspects(witness):
        if suspect.clause not in cleared:
            return _root(suspect, run, seen)
    return replace(witness, triggers=frozenset(triggers))


def _shown_again(witness: Witness, found: list[Witness]) -> Witness | None:
    """In a plainer case the same fault may break another clause of its topic."""
    in_last_call = (each for each in found if each.violation.step == len(each.case["calls"]) - 1)
    alike = [each for each in found if each.way == witness.way]
    return next(iter(alike or (each for each in in_last_call if topic(each) == topic(witness))), None)


def _suspects(witness: Witness) -> Iterator[Witness]:
    """The other violations in its case that can account for this one."""
    step = witness.violation.step
    for other in witness.others():
        if (step is None or (other.violation.step or 0) <= step) and can_spoil(other, witness):
            yield other


def _found_in(case: Case, run: Run) -> list[Witness]:
    violations = run(case).violations
    return [Witness(clause, case, violations) for clause in violations]
