"""Decides whether two witnesses show one fault."""

from dsh_conformance.findings.topics import topic
from dsh_conformance.findings.witnesses import Trigger, Witness
from dsh_conformance.oracle.wording import NO_CODE
from dsh_conformance.runner.needs import condition_in, is_interrupted
from dsh_fixtures.ledger import ERROR_CODES, TOPICS

_ONE_PLACE = ("codes", "converter")
"""Topics that a store has one piece of code for, whatever the call."""
# A text that is mishandled can also make the call throw, or be counted wrongly.
_ONE_SLIP = (
    {"targets", "result"},
    {"hits", "result"},
    {"text", "budget"},
    {"budget", "use"},
)


def repeats(first: Witness, second: Witness) -> bool:
    """Whether two witnesses of one clause show it broken in the same way, through whichever operation."""
    # Such a clause is about the condition, and any other rule that gives way is only a symptom.
    return _share_a_condition(first, second) or _are_worded_alike(first, second)


def are_one_fault(first: Witness, second: Witness) -> bool:
    """Takes two roots. Unless they show a sure sign of one fault, they need one topic and no difference."""
    if is_interrupted(first.case) or is_interrupted(second.case):
        # What a crash or a full disk does to a call has nothing to do with its text.
        return is_interrupted(first.case) == is_interrupted(second.case) and first.op == second.op
    if any(sign(first, second) for sign in (_give_one_error, _share_a_condition, _share_a_trigger)):
        return True
    if topic(first) != topic(second):
        return _miss_one_check(first, second) or _spoil_one_field(first, second)
    if topic(first) in _ONE_PLACE:
        return True
    if _differ_in_triggers(first, second) or _differ_in_fields(first, second):
        return False
    return _are_in_one_place(first, second) or _are_worded_alike(first, second)


def _are_in_one_place(first: Witness, second: Witness) -> bool:
    """Whether two roots of one topic meet in an operation or a trigger. In a lone clause that says little."""
    if len(TOPICS.get(topic(first), ())) < 2 or condition_in(first.case) != condition_in(second.case):
        return False
    return bool(first.ops & second.ops) or first.shares_a_trigger(second)


def _give_one_error(first: Witness, second: Witness) -> bool:
    """The message of an exception, or of a refused input, comes from one line of the store."""
    error = first.violation.actual
    return error.startswith((NO_CODE, "INVALID_INPUT")) and error == second.violation.actual


def _share_a_condition(first: Witness, second: Witness) -> bool:
    cases = first.case, second.case
    are_races = all(any(call["op"] == "together" for call in case["calls"]) for case in cases)
    return are_races or condition_in(first.case) == condition_in(second.case) is not None


def _share_a_trigger(first: Witness, second: Witness) -> bool:
    shared, topics = first.clear_triggers & second.clear_triggers, {topic(first), topic(second)}
    is_one_op = bool(first.ops & second.ops)
    if Trigger.INTERLEAVING in shared:
        # A write that does not look again after approval gets its targets, their fields and its room wrong.
        return is_one_op and topics <= {"targets", "effect", "budget"}
    # Writes and queries often share their search.
    return bool(shared) and (topics <= {"targets", "hits"} or (is_one_op and topics in _ONE_SLIP))


def _differ_in_triggers(first: Witness, second: Witness) -> bool:
    one, other = first.triggers, second.triggers
    if one is None or other is None:
        return False
    if first.clear_triggers or second.clear_triggers:
        return first.clear_triggers.isdisjoint(second.clear_triggers)
    # A write that harms further entries does so in other layers and for other writers alike.
    return topic(first) != "effect" and bool(one and other) and one.isdisjoint(other)


def _differ_in_fields(first: Witness, second: Witness) -> bool:
    one, other = first.way.fields, second.way.fields
    return one != other and one.isdisjoint(other)


def _spoil_one_field(first: Witness, second: Witness) -> bool:
    """The clauses on a write's effect cover every field, and so overlap with each field's own clause."""
    is_one_field = bool(first.way.fields) and first.way.fields == second.way.fields
    return is_one_field and first.op == second.op and "effect" in (topic(first), topic(second))


def _miss_one_check(first: Witness, second: Witness) -> bool:
    """Whether one check on the input is due in both, though it may be of different members."""
    shorter, longer = sorted((first.way.expected, second.way.expected), key=len)
    if not (shorter.startswith("INVALID_INPUT") and longer.startswith("INVALID_INPUT")):
        return False
    return longer.startswith(shorter) or shorter.split(" is ")[1:] == longer.split(" is ")[1:] != []


def _are_worded_alike(first: Witness, second: Witness) -> bool:
    one, other = first.way, second.way
    if _differ_in_fields(first, second):
        return False
    if first.violation.actual == second.violation.actual != "success":
        # The store did the very same thing, whatever the reason why it should not have.
        return True
    if one.expected == other.expected:
        return one.actual == other.actual or one.expected != "success"
    due = one.expected.partition(",")[0]
    is_one_refusal = due in ERROR_CODES and other.expected.startswith(due) and one.actual == other.actual
    return is_one_refusal or _miss_one_check(first, second)
