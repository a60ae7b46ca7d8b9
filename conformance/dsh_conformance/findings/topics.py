"""Which part of a store a violation is about, and which parts can make others go wrong."""

import re

from dsh_conformance.findings.severity import rank
from dsh_conformance.findings.witnesses import Witness
from dsh_conformance.oracle.wording import NO_CODE
from dsh_fixtures.ledger import ERROR_CODES, SPOILS, TOPICS

_TOPIC_OF = {clause: topic for topic, clauses in TOPICS.items() for clause in clauses}
# Some clauses have a check that is about another topic than the rest.
_CHECKS = {
    "needed is the projected total, the new text's size or the growth": "budget",
    "it acts on": "targets",
    "it acts on the hits": "targets",
    "the text": "text",
}
WITH_TRIGGERS = ("targets", "hits", "text", "effect", "budget", "use", "result")
"""The topics whose faults are told apart by what a case needs in order to show them."""
_FAILURE = re.compile(rf"(\w+|{NO_CODE}): ")


def topic(witness: Witness) -> str:
    _, expected, actual, *_ = witness.violation
    own = _TOPIC_OF.get(witness.rule, witness.rule)
    lacks_its_code = _FAILURE.match(actual) and not actual.startswith(ERROR_CODES)
    if lacks_its_code and own != "damage" and any(code in expected for code in ERROR_CODES):
        return "codes"
    if own == "targets" and witness.way.expected in ("the entry is in the store", "the entry has"):
        # The write found the right entry, and the listing after it shows harm to another.
        return "effect"
    return _CHECKS.get(witness.way.expected, own)


def can_spoil(cause: Witness, symptom: Witness) -> bool:
    """Whether a fault behind the first violation could by itself bring about the second."""
    if cause.way.expected.startswith("INVALID_INPUT") and cause.way.actual == "success":
        return "meets the schema's" in symptom.way.expected and cause.violation.step == symptom.violation.step
    if topic(cause) == "time" and symptom.way.is_about_times:
        return True
    if cause.way.fields & symptom.way.fields:
        return cause.violation.step == symptom.violation.step and rank(cause) < rank(symptom)
    if topic(cause) == "effect" and cause.way.fields:
        return False
    return not {topic(symptom), symptom.rule}.isdisjoint(SPOILS.get(topic(cause), ()))
