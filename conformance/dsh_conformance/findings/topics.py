"""Which part of a store a violation is about, and which parts can make others go wrong."""

import re

from dsh_conformance.findings.severity import rank
from dsh_conformance.findings.ways import TIMES
from dsh_conformance.findings.witnesses import Witness
from dsh_conformance.oracle.wording import NO_CODE
from dsh_fixtures.clause_ids import ClauseId
from dsh_fixtures.ledger import ERROR_CODES

# The clauses of one topic rest on the same few lines of a store. Any other clause is a topic by itself.
_CLAUSES: dict[str, tuple[ClauseId, ...]] = {
    "keys": ("entry.agent-key", "entry.workspace-key", "entry.workspace-normalized", "entry.given-keys"),
    "targets": (
        *("match.literal", "match.case", "match.exact", "match.layer", "match.none", "match.many"),
        *("visibility.targets", "visibility.no-interference", "visibility.shared"),
        *("entry.workspace-case", "gate.re-resolve"),
    ),
    "text": ("entry.text", "entry.verbatim"),
    "effect": (
        *("add.inserts", "add.duplicates", "seed.batch", "remove.one", "consolidate.merges"),
        *("replace.rewrites", "replace.keeps"),
    ),
    "budget": ("budget.hard", "budget.net", "budget.unit", "budget.layers", "gate.recheck"),
    "hits": ("query.filter", "visibility.query"),
    "page": ("query.limit", "query.total", "query.cap"),
    "rows": (
        *("audit.write", "audit.consolidate", "audit.denied", "audit.denied-session"),
        *("audit.truthful", "audit.append-only"),
    ),
    "answer": ("gate.denied", "gate.fails-closed"),
    "writer": ("input.agent", "input.session"),
    "damage": ("store.corrupt", "store.damaged"),
    "converter": ("format.payload", "format.pure", "format.reference", "format.registry"),
}
_TOPICS = {clause: topic for topic, clauses in _CLAUSES.items() for clause in clauses}
# Some clauses have a check that is about another topic than the rest.
_CHECKS = {
    "needed is the projected total, the new text's size or the growth": "budget",
    "it acts on": "targets",
    "it acts on the hits": "targets",
    "the text": "text",
}
WITH_TRIGGERS = ("targets", "hits", "text", "effect", "budget", "budget.report", "shape.result")
"""The topics whose faults are told apart by what a case needs in order to show them."""
_USE = ("budget", "budget.report", "budget.used", "budget.details", "write.usage")
_CAN_SPOIL: dict[str, tuple[str, ...]] = {
    "keys": ("targets", "hits"),
    "targets": ("effect", "gate.payload", "gate.no-futile-ask", *_USE),
    "text": ("effect", "gate.payload", "targets", *_USE),
    "effect": ("hits", "page", "query.order", "export.complete", "audit.truthful", *_USE),
    "write.atomic": ("audit.truthful", *_USE),
    "budget": ("gate.precheck", *_USE),
    "budget.report": ("write.usage",),
    "hits": ("page", "query.order", "query.recall"),
    "page": ("query.order", "query.recall"),
    "audit.seq": ("audit.limit",),
    "rows": ("audit.append-only",),
}
"""For each topic, the topics and clauses that go wrong when it does. No other failure is a symptom."""
_FAILURE = re.compile(rf"(\w+|{NO_CODE}): ")


def topic(witness: Witness) -> str:
    _, expected, actual, *_ = witness.violation
    own = _TOPICS.get(witness.rule, witness.rule)
    lacks_its_code = _FAILURE.match(actual) and not actual.startswith(ERROR_CODES)
    if lacks_its_code and own != "damage" and any(code in expected for code in ERROR_CODES):
        return "codes"
    if witness.rule == "visibility.targets" and witness.way.expected != "the entry is untouched":
        # The write found the right entry, and the listing after it shows harm to another.
        return "effect"
    return _CHECKS.get(witness.way.expected, own)


def can_spoil(cause: Witness, symptom: Witness) -> bool:
    """Whether a fault behind the first violation could by itself bring about the second."""
    if symptom.clause == "export.shape":
        return cause.rule in ("shape.entry", "entry.id") and "/entries/" in symptom.violation.actual
    if cause.way.expected.startswith("INVALID_INPUT") and cause.way.actual == "success":
        return "meets the schema's" in symptom.way.expected and cause.violation.step == symptom.violation.step
    if cause.rule == "entry.time" and not symptom.way.fields.isdisjoint(TIMES):
        return True
    if cause.way.fields & symptom.way.fields:
        return cause.violation.step == symptom.violation.step and rank(cause) < rank(symptom)
    if topic(cause) == "effect" and cause.way.fields:
        return False
    return not {topic(symptom), symptom.rule}.isdisjoint(_CAN_SPOIL.get(topic(cause), ()))
