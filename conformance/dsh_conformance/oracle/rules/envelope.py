"""Rules on export and import. An import is held to the rules of seed, under clauses of its own."""

from dsh_conformance.oracle.judgement import Judge
from dsh_conformance.oracle.model.request import KEYS, Request
from dsh_conformance.oracle.model.schema import all_valid
from dsh_conformance.oracle.model.values import member
from dsh_conformance.oracle.rules import budgets, entries, input, shapes
from dsh_conformance.oracle.rules.documents import faults
from dsh_conformance.oracle.rules.listing import differing_ids
from dsh_conformance.oracle.rules.read_only import check_read_only
from dsh_conformance.oracle.transcript import Step
from dsh_conformance.oracle.wording import Phrase, difference, show
from dsh_conformance.vocabulary import ENVELOPE_LABELS, MAX_IMPORT, Json
from dsh_fixtures.cases import Call
from dsh_fixtures.clause_ids import ClauseId
from dsh_fixtures.ledger import CLAUSES

_IN_AN_IMPORT: dict[ClauseId, ClauseId] = {
    "shape.entry": "shape.entry",
    "entry.given-keys": "import.round-trip",
    "tags.normalized": "import.round-trip",
    "input.layer": "import.refuses",
    "input.text": "import.refuses",
    "tags.limits": "import.refuses",
}


def check_export(judge: Judge, step: Step) -> None:
    is_ruled = len(judge.model.entries) <= MAX_IMPORT
    if is_ruled and shapes.succeeded(judge, "exportEnvelope", step.reply, "export.shape"):
        envelope = step.reply["result"]
        found = [fault for fault in faults("exportEnvelope", envelope) if fault.ground == "schema"]
        shapes.check_closed(judge, "an export", [fault.rule for fault in found if fault.is_further_field][:1])
        broken = [fault for fault in found if not fault.is_further_field]
        actual = Phrase(f"at {show(broken[0].pointer)}, {broken[0].rule[:200]}") if broken else None
        judge.check("export.shape", not broken, "a valid exportEnvelope", actual)
        _check_exported_entries(judge, member(envelope, "entries"))
        if not broken:
            budgets.check_report(_counting_as(judge, "export.complete"), envelope["budgets"])
    check_read_only(judge, step, "export.complete")


def _counting_as(judge: Judge, own: ClauseId) -> Judge:
    return judge.under(lambda clause: own if CLAUSES[clause].level == "MUST" else clause)


def _check_exported_entries(judge: Judge, given: object) -> None:
    stored, of_shape = judge.model.entries, _counting_as(judge, "export.shape")
    listed = shapes.stored_entries(of_shape, given, "`entries`", is_listing=True)
    exported = stored if listed is None else entries.by_id(of_shape, listed)
    for entry_id in differing_ids(stored, exported):
        expected, _ = difference(stored.get(entry_id), exported.get(entry_id))
        judge.fail("export.complete", f"as exported, {expected}", exported.get(entry_id, Phrase("it is not")))


def read_import(call: Call) -> Request:
    request, envelope = input.read_writer(call), call.get("input")
    if any(member(envelope, name) != label for name, label in ENVELOPE_LABELS.items()):
        request.refuse("import.refuses", "the plugin or the schema is wrong")
    given = member(envelope, "entries")
    if not isinstance(given, list) or not all(isinstance(entry, dict) for entry in given):
        request.is_unruled = not request.refusals
        return request
    if len(given) > MAX_IMPORT:
        request.refuse("import.refuses", f"there are more than {MAX_IMPORT} entries")
    input.read_batch(request, [_as_input(entry) for entry in given])
    # In an envelope, an empty key is no open choice: it is how a shared or a global entry is written down.
    if given and not faults("exportEnvelope", envelope):
        request.open_codes.clear()
    request.may_fail_anyhow = not request.refusals and not all_valid("exportEnvelope", [envelope])
    return request


def _as_input(entry: Json) -> Json:
    return {
        name: value
        for name, value in entry.items()
        if name in input.FIELDS["add"] and (name not in ("source", *KEYS) or isinstance(value, str))
    }


def import_clause(clause: ClauseId) -> ClauseId:
    """The clause that an import breaks when it breaks this one."""
    if clause in _IN_AN_IMPORT:
        return _IN_AN_IMPORT[clause]
    if clause.startswith(("import.", "contract.")) or CLAUSES[clause].level != "MUST":
        return clause
    return "import.round-trip" if clause.startswith("entry.") else "import.as-seed"
