"""Rules on the form of replies: results, records, errors and the calling convention."""

from typing import NamedTuple

from dsh_conformance.oracle.judgement import Judge, LostTrack
from dsh_conformance.oracle.model import identity
from dsh_conformance.oracle.model.attempt import Change
from dsh_conformance.oracle.model.request import Refusal, Request
from dsh_conformance.oracle.model.schema import all_valid, fields_of, schema_errors
from dsh_conformance.oracle.model.store import writer_of
from dsh_conformance.oracle.model.values import UNKNOWN, is_integer, member
from dsh_conformance.oracle.transcript import NoReply, Step
from dsh_conformance.oracle.wording import Phrase, describe, failure_of, or_else, outcome_of, show
from dsh_conformance.vocabulary import CORE_WRITES, Entry, Json, Reply
from dsh_fixtures.clause_ids import ClauseId
from dsh_fixtures.ledger import CLAUSES, ERROR_CODES, Severity


class Shape(NamedTuple):
    kind: str
    """Its name in the schema."""
    noun: str
    clause: ClauseId


ENTRY = Shape("entry", "an entry", "shape.entry")
AUDIT_ROW = Shape("auditRow", "an audit row", "shape.audit-row")

# By op, the members of a result that hold the entries which went and those which came.
_MEMBERS = {
    "add": (None, "entry"),
    "replace": ("previous", "entry"),
    "remove": ("entry", None),
    "consolidate": ("removed", "entry"),
    "seed": (None, "entries"),
    "importEnvelope": (None, "entries"),
}
_LISTS = (None, "removed", "entries")
# The runner adds these reads to every case, but only these clauses depend on them.
_SEEN_THROUGH: dict[str, list[ClauseId]] = {
    "budgets": ["budget.report"],
    "auditList": [AUDIT_ROW.clause, *(clause for clause in CLAUSES if "audit" in clause)],
}
# A write that ignores one of these was not approved, or has changed an entry that nobody picked.
_IF_IGNORED: dict[str, Severity] = dict.fromkeys(
    ("WRITE_DENIED", "ENTRY_NOT_FOUND", "AMBIGUOUS_MATCH"), "harm"
)
# The details that upstream's own cases read from `details` and nowhere else.
_NESTED_IN_JAVASCRIPT = {"BUDGET_EXCEEDED": ("limit", "needed"), "AMBIGUOUS_MATCH": ("candidates",)}


# Results


def succeeded(judge: Judge, what: str, reply: Reply, clause: ClauseId = "shape.result") -> bool:
    """Check that a call which cannot fail did not."""
    if "result" not in reply:
        judge.fail(clause, f"{what} succeeds", describe(reply), "wrong-result")
        for unseen in _SEEN_THROUGH.get(what, ()):
            judge.cannot_test(unseen, failure_of(what, reply))
    return "result" in reply


def fail_valid_call(judge: Judge, op: str, open_codes: set[str], reply: Reply) -> None:
    judge.fail("shape.result", f"success{or_else(open_codes)}", describe(reply), "wrong-result")
    judge.blocked(failure_of(op, reply))


def has_member(judge: Judge, result: Json, name: str) -> bool:
    actual = "" if name in result else Phrase(f"it has only {show(list(result))}")
    return judge.check("shape.result", name in result, f"the result has `{name}`", actual)


def read_change(judge: Judge, op: str, result: object, request: Request | None = None) -> Change | None:
    """Give the request only while the model is as the write found it."""
    sides: list[list[Entry]] = []
    for name in _MEMBERS[op]:
        value = member(result, name) if name else []
        if value is None:
            judge.fail("shape.result", f"the result of {op} has `{name}`", result)
            judge.blocked(f"the result of {op} has no `{name}`")
            return None
        entries = records(judge, ENTRY, value if name in _LISTS else [value], f"`{name}`")
        if entries is None:
            return None
        sides.append(entries)
    judge.test("shape.result")
    gone, made = sides
    if request and judge.judgement.has_malformed_fields:
        gone = identity.of_stored(judge.model, gone)
        made = identity.of_written(judge.model, request, gone, made)
    return Change(identified(judge, gone), identified(judge, made))


def read_page(judge: Judge, result: object) -> list[Entry] | None:
    """The entries in a query's result."""
    is_complete = is_integer(member(result, "total")) and isinstance(member(result, "truncated"), bool)
    if not judge.check("shape.result", is_complete, "a whole `total` and a boolean `truncated`", result):
        return None
    return stored_entries(judge, member(result, "entries"), "`entries`")


# Records


def records(judge: Judge, shape: Shape, values: object, what: str) -> list[Json] | None:
    """Check a list of entries or rows, and make it safe to judge further. None means that it is of no use."""
    if not isinstance(values, list):
        judge.fail("shape.result", f"{what} is a list", values)
        return None
    if all_valid(shape.kind, values):
        if values:
            judge.test(shape.clause, "shape.closed")
        return values
    for value in values:
        if not isinstance(value, dict):
            judge.fail("shape.result", f"{what} holds {shape.noun}", value)
            return None
    fields = fields_of(shape.kind)
    extra = {name: None for value in values for name in value if name not in fields}
    check_closed(judge, shape.noun, list(extra))
    known = [{name: value[name] for name in fields if name in value} for value in values]
    if all_valid(shape.kind, known):
        judge.test(shape.clause)
        return known
    judge.judgement.has_malformed_fields = True
    return [_mended(judge, shape, record) for record in known]


def stored_entries(
    judge: Judge, values: object, what: str, *, is_listing: bool = False
) -> list[Entry] | None:
    entries = records(judge, ENTRY, values, what)
    if entries and judge.judgement.has_malformed_fields and not all(map(identity.is_known, entries)):
        return identified(judge, identity.of_stored(judge.model, entries, is_listing=is_listing))
    return entries


def identified(judge: Judge, entries: list[Entry]) -> list[Entry]:
    if judge.judgement.has_malformed_fields and not all(map(identity.is_known, entries)):
        raise LostTrack("an entry lacks the id, track, scope or text that would tell it from the others")
    return entries


def check_closed(judge: Judge, noun: str, further_fields: object) -> None:
    judge.check("shape.closed", not further_fields, f"{noun} has no further fields", further_fields)


def _mended(judge: Judge, shape: Shape, record: Json) -> Json:
    """The record with UNKNOWN for each field that is missing or of the wrong type."""
    fields = fields_of(shape.kind)
    mended = {name: record.get(name, UNKNOWN) for name in fields}
    for error in schema_errors(shape.kind, record):
        if not error.instance_path:
            missing = ", ".join(name for name in fields if name not in record)
            judge.fail(shape.clause, f"{shape.noun} has all its fields", Phrase(f"it has no {missing}"))
            continue
        name, keyword = str(error.instance_path[0]), error.schema_path[-1]
        actual = Phrase(show(record[name]))
        if (name, keyword) == ("id", "pattern"):
            judge.fail("entry.id", "a UUID v4", actual)
        else:
            judge.fail(shape.clause, f"the {name} of {shape.noun} meets the schema's {keyword}", actual)
        if keyword in ("type", "enum"):
            mended[name] = UNKNOWN
    return mended


# Errors


def details_of(error: Json) -> Json:
    """The details of a failure, in whichever of the three spellings it has them."""
    nested = error.get("details")
    merged = {**error, **nested} if isinstance(nested, dict) else error
    usage = merged.get("usage")
    return {**usage, **merged} if isinstance(usage, dict) else merged


def check_code(judge: Judge, reason: Refusal, reply: Reply, **details: object) -> bool:
    """Check that a call failed for this reason, with these details. A detail of None may be any string."""
    outcome = outcome_of(reply)
    judge.judgement.codes.add((reason.code, outcome))
    if outcome != reason.code:
        is_core_must = reason.is_must and CLAUSES[reason.clause].capability == "core"
        is_uncoded = is_core_must and "error" in reply and outcome not in ERROR_CODES
        clause: ClauseId = "shape.error" if is_uncoded else reason.clause
        # A call that had to fail, and did, has only the wrong code.
        severity = "shape" if "error" in reply else _IF_IGNORED.get(reason.code)
        judge.fail(clause, reason.expectation, describe(reply), severity)
        return False
    judge.test(reason.clause)
    if reason.is_must:
        message = reply["error"].get("message")
        judge.check("shape.error", isinstance(message, str), "a message that is a string", message)
    for name, value in details.items():
        found = details_of(reply["error"]).get(name)
        holds = isinstance(found, str) if value is None else found == value
        judge.check("error.details", holds, f"{reason.code} carries {name}", reply["error"])
    return True


def check_write_details(judge: Judge, request: Request, error: Json) -> None:
    """Judge the details of a write's failure, whose code is right."""
    code, details = error["code"], details_of(error)
    if code == "ENTRY_NOT_FOUND":
        layer = (details.get("track"), details.get("scope"))
        holds = layer == request.layer and details.get("match") in request.matches
        judge.check("error.details", holds, "ENTRY_NOT_FOUND carries track, scope and match", details)
    for name in _NESTED_IN_JAVASCRIPT.get(code, ()) if judge.javascript else ():
        is_nested = member(error.get("details"), name) is not None
        is_elsewhere = name in details or "usage" in details
        judge.check("contract.javascript", is_nested or not is_elsewhere, f"{name} under `details`", error)


# The provider contract


def check_convention(judge: Judge, op: str, reply: Reply) -> None:
    if "javascript" in reply or op in CORE_WRITES:
        expected = "the module can be called as dsh-memento's runner calls it"
        actual = Phrase(f"{op}: {reply.get('javascript')}")
        judge.check("contract.javascript", "javascript" not in reply, expected, actual)


def opened(judge: Judge, reply: Reply) -> bool:
    return succeeded(judge, "opening the store", reply, "contract.answers")


def starts_empty(judge: Judge, entries: list[Entry]) -> bool:
    return judge.check("contract.answers", not entries, "a new store is empty", entries)


def check_gate_argument(judge: Judge, request: Request, write: object) -> None:
    judge.check(
        "contract.answers", writer_of(write) == request.writer, "the gate gets the call's write", write
    )


def fail_skipped(judge: Judge, step: Step) -> None:
    judge.fail("contract.answers", f"{step.call['op']} returns or fails", describe(step.reply))


def fail_no_reply(judge: Judge, event: NoReply) -> None:
    judge.fail("contract.answers", event.expectation, Phrase(event.cause))
