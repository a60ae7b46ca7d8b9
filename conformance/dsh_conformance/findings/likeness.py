"""The signs that two witnesses show one fault, as far as each tells by itself."""

import re
from typing import NamedTuple

from dsh_conformance.findings.witnesses import Witness
from dsh_conformance.oracle.model.schema import fields_of
from dsh_conformance.oracle.model.store import writer_of
from dsh_conformance.oracle.model.values import member
from dsh_conformance.oracle.wording import NO_CODE
from dsh_conformance.runner.needs import condition_in, is_interrupted
from dsh_conformance.vocabulary import WRITES
from dsh_fixtures.cases import Call, Case, calls_during, walk
from dsh_fixtures.clause_ids import ClauseId
from dsh_fixtures.ledger import CLAUSES, ERROR_CODES

_INSERTS = ("add", "seed", "importEnvelope")
_TARGET_CODES = ("ENTRY_NOT_FOUND", "AMBIGUOUS_MATCH")
_ONE_MECHANISM = ("Budgets", "Formats")
"""In these areas, the clauses that one operation can break all rest on the same few lines of a store."""
_TELLING_WORDS = 6
"""A complaint of this many words comes from one check, whichever clause it is counted under."""
_LONG_TEXT = 60
# Nearly every complaint names one of the others.
_TELLING_FIELDS = set(fields_of("entry")) - {"id", "track", "scope", "text"}


class _Shape(NamedTuple):
    """What is special about a failing call."""

    is_interleaved: bool
    has_several_writers: bool
    odd_search: str


def failing_call(case: Case, step: int | None) -> Call:
    """A fault that belongs to no step shows when the store is opened or closed."""
    return {"op": "open"} if step is None else case["calls"][step]


def operation(witness: Witness, clause: ClauseId | None = None) -> str:
    """The kind of call at which the witness breaks its own clause, or this other one."""
    op = failing_call(witness.case, witness.violations[clause or witness.clause].step)["op"]
    return _INSERTS[0] if op in _INSERTS else op


def feature(witness: Witness) -> str:
    """The area that the witness is about. A missing method or member breaks only a clause on shapes."""
    clause, expected = CLAUSES[witness.clause], witness.violation.expected
    is_about_budgets = (
        expected.startswith(("budgets ", "BUDGET_EXCEEDED")) or "`usage`" in expected + clause.rule
    )
    return "Budgets" if is_about_budgets else clause.area


def are_alike(first: Witness, second: Witness) -> bool:
    return (
        (repeats if first.clause == second.clause else are_worded_alike)(first, second)
        or _have_one_shape(first, second)
        or _are_about_one_field(first, second)
        or (_is_about_units(first) and _is_about_units(second))
    )


def repeats(first: Witness, second: Witness) -> bool:
    """Whether two witnesses of one clause show it broken in the same way, through whichever operation."""
    if (condition := condition_in(first.case)) and condition == condition_in(second.case):
        # Such a clause is about the condition, and any other rule that gives way is only a symptom.
        return True
    are_about_targets = _subject(first) == _subject(second) == "targets"
    return are_worded_alike(first, second) or (are_about_targets and _shape(first) == _shape(second))


def are_worded_alike(first: Witness, second: Witness) -> bool:
    one, other = first.way, second.way
    if one.actual.startswith(NO_CODE) and first.violation.actual == second.violation.actual:
        # This is one exception, such as that for a method which is not there.
        return True
    if one.clause == other.clause and first.violation.actual == second.violation.actual != "success":
        # The store did the very same thing, whatever the reason why it should not have.
        return True
    if one.expected == other.expected:
        words = f"{one.expected} {one.actual}".split()
        is_telling = len(words) >= _TELLING_WORDS or operation(first) == operation(second)
        if one.clause == other.clause:
            return one.actual == other.actual or one.expected != "success"
        return one.actual == other.actual and is_telling
    due = one.expected.partition(",")[0]
    if due not in ERROR_CODES or not other.expected.startswith(due):
        return False
    if one.clause == other.clause:
        # The reasons may differ only in the field that they begin with.
        return (
            one.actual == other.actual
            or one.expected.split(" is ")[1:] == other.expected.split(" is ")[1:] != []
        )
    shorter, longer = sorted((one.expected, other.expected), key=len)
    return one.actual == other.actual and longer.startswith(shorter)


def _have_one_shape(first: Witness, second: Witness) -> bool:
    if is_interrupted(first.case) != is_interrupted(second.case):
        # What a crash or a full disk does to a call has nothing to do with its text.
        return False
    shape, same_operation = _shape(first), operation(first) == operation(second)
    if same_operation and _subject(first) == _subject(second) == "Audit":
        # Most cases begin with an add, so that it fails first says nothing.
        return operation(first) != _INSERTS[0]
    if (
        same_operation
        and first.clause != second.clause
        and feature(first) == feature(second) in _ONE_MECHANISM
    ):
        return True
    if shape != _shape(second):
        return False
    are_about_targets = _subject(first) == _subject(second) == "targets"
    if shape.odd_search or (_took_another_entry(first) and _took_another_entry(second)):
        return True
    return same_operation and (shape.is_interleaved or are_about_targets)


def _is_about_units(witness: Witness) -> bool:
    """Budgets that go wrong only with text outside ASCII are counted in the wrong unit."""
    return feature(witness) == "Budgets" and not str(witness.case["calls"]).isascii()


def _took_another_entry(witness: Witness) -> bool:
    return witness.violation.expected.endswith("is untouched")


def _subject(witness: Witness) -> str:
    area, way = CLAUSES[witness.clause].area, witness.way
    # A bad input that is taken for a match says nothing about matching.
    codes = (way.expected,) if area == "Input" else (way.expected, way.actual)
    has_target_code = any(words.startswith(_TARGET_CODES) for words in codes)
    is_about_targets = has_target_code or _took_another_entry(witness)
    return "targets" if is_about_targets or area in ("Matching", "Visibility") else area


def _shape(witness: Witness) -> _Shape:
    step = witness.violation.step
    call, so_far = failing_call(witness.case, step), witness.case["calls"][: (step or 0) + 1]
    writers = {writer_of(each.get("write"))[1:] for each in walk(so_far) if each["op"] in WRITES}
    return _Shape(bool(calls_during(call)), len(writers) > 1, _odd_search(call))


def _odd_search(call: Call) -> str:
    """What is unusual about the text that the call looks for."""
    given = call.get("input")
    texts = member(given, "matches") or [member(given, "text" if call["op"] == "query" else "match")]
    texts = [text for text in texts if isinstance(text, str)] if isinstance(texts, list) else []
    if any(len(text) > _LONG_TEXT for text in texts):
        return "long"
    if not all(map(str.isascii, texts)):
        return "not ASCII"
    return "punctuation" if re.search(r"[^a-zA-Z0-9 ]", "".join(texts)) else ""


def _are_about_one_field(first: Witness, second: Witness) -> bool:
    are_near = operation(first) == operation(second) or first.clause in second.violations
    fields = _fields(first)
    return (are_near or second.clause in first.violations) and len(fields) == 1 and fields == _fields(second)


def _fields(witness: Witness) -> set[str]:
    violation = witness.violation
    if violation.expected.startswith(ERROR_CODES):
        # The reason for a refusal names fields of the input, and not of what was stored.
        return set()
    in_expected, in_actual = (
        _TELLING_FIELDS.intersection(re.findall(r"\w+", words))
        for words in (violation.expected, violation.actual)
    )
    return in_expected or in_actual
