"""Rules on a write's input, whatever the store holds."""

from __future__ import annotations

from dsh_conformance.oracle.model.store import member, writer_of
from dsh_conformance.oracle.model.tags import rule_on_tags
from dsh_conformance.oracle.model.text import has_lone_surrogate, may_be_refused
from dsh_conformance.oracle.outlook import Outlook, Refusal, Request
from dsh_conformance.oracle.rules.documents import faults
from dsh_conformance.oracle.shapes import all_valid
from dsh_conformance.vocabulary import ENVELOPE_LABELS, LAYERS, MAX_IMPORT, MAX_MATCHES, Json
from dsh_fixtures.cases import Call

KEYS = ("workspaceKey", "agentKey")
_FIELDS = {
    "add": {"track", "scope", "text", "source", "tags", *KEYS},
    "replace": {"track", "scope", "match", "text", "tags"},
    "remove": {"track", "scope", "match"},
    "consolidate": {"track", "scope", "matches", "text", "source", "tags"},
}


def read_request(call: Call) -> Request:
    op, given, write = call["op"], call.get("input"), call.get("write")
    request = Request(call, op, writer_of(write))
    if member(write, "agent") is None:
        request.outlook.refusals.append(Refusal("input.agent", "WRITE_REQUIRES_AGENT", "there is no agent"))
    elif request.writer.session is None:
        request.outlook.refusals.append(
            Refusal("input.session", "WRITE_REQUIRES_AGENT", "there is no session")
        )
    if op == "seed":
        _read_batch(request, given)
    elif op == "importEnvelope":
        _read_envelope(request, given)
    else:
        _read_input(request, op, given)
    return request


def _read_batch(request: Request, items: object) -> None:
    if not isinstance(items, list):
        request.outlook.refuse_input("input.types", "the seed is not a list")
        return
    if not items:
        request.outlook.open_codes.add("INVALID_INPUT")
    for item in items:
        _read_input(request, "add", item)


def _read_envelope(request: Request, envelope: object) -> None:
    outlook = request.outlook
    if any(member(envelope, name) != label for name, label in ENVELOPE_LABELS.items()):
        outlook.refuse_input("import.refuses", "the plugin or the schema is wrong")
    entries = member(envelope, "entries")
    if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
        outlook.unruled = not outlook.refusals
        return
    if len(entries) > MAX_IMPORT:
        outlook.refuse_input("import.refuses", f"there are more than {MAX_IMPORT} entries")
    _read_batch(request, [_imported_fields(entry) for entry in entries])
    # In an envelope, an empty key is no open choice: it is how a shared or a global entry is written down.
    if entries and not faults("exportEnvelope", envelope):
        outlook.open_codes.clear()
    outlook.may_fail_anyhow = not outlook.refusals and not all_valid("exportEnvelope", [envelope])


def _imported_fields(entry: Json) -> Json:
    return {
        name: value
        for name, value in entry.items()
        if name in _FIELDS["add"] and (name not in ("source", *KEYS) or isinstance(value, str))
    }


def _read_input(request: Request, op: str, given: object) -> None:
    outlook = request.outlook
    if not isinstance(given, dict):
        outlook.refuse_input("input.types", "the input is not an object")
        return
    fields = _FIELDS[op]
    if not fields.issuperset(given):
        outlook.open_codes.add("INVALID_INPUT")
        outlook.unruled |= op != "add" and any(key in given for key in KEYS)
    layer = (given.get("track"), given.get("scope"))
    in_a_layer = layer in LAYERS
    if in_a_layer:
        request.layer = (given["track"], given["scope"])
    else:
        outlook.refuse_input("input.layer", "the track or the scope is missing or unknown")
    if "text" in fields and _is_text(outlook, given.get("text"), "input.text", "the text") and in_a_layer:
        request.items.append(given)
    if op != "add":
        _read_matches(request, given.get("matches") if op == "consolidate" else [given.get("match")])
    if "tags" in given and "tags" in fields:
        ruling = rule_on_tags(given["tags"])
        if ruling.fault:
            outlook.refuse_input("tags.limits", ruling.fault)
        if ruling.may_refuse:
            outlook.open_codes.add("INVALID_INPUT")
    for name in ("source", *KEYS):
        if name in given and name in fields:
            _read_label(outlook, name, given)


def _read_matches(request: Request, matches: object) -> None:
    if not isinstance(matches, list) or not 1 <= len(matches) <= MAX_MATCHES:
        request.outlook.refuse_input("input.match", f"matches is not a list of 1 to {MAX_MATCHES}")
    if isinstance(matches, list):
        request.matches = [
            match for match in matches if _is_text(request.outlook, match, "input.match", "a match")
        ]


def _is_text(outlook: Outlook, text: object, clause: str, what: str) -> bool:
    if not isinstance(text, str) or not text:
        outlook.refuse_input(clause, f"{what} is missing, empty or not a string")
        return False
    if may_be_refused(text) and clause == "input.text":
        outlook.open_codes.add("INVALID_INPUT")
    outlook.unruled |= has_lone_surrogate(text)
    return True


def _read_label(outlook: Outlook, name: str, given: Json) -> None:
    value = given[name]
    if value is not None and not isinstance(value, str):
        outlook.refuse_input("input.types", f"{name} is neither a string nor null")
    elif (
        not value or may_be_refused(value) or (name == "workspaceKey" and given.get("scope") == "user-global")
    ):
        outlook.open_codes.add("INVALID_INPUT")
    else:
        outlook.unruled |= has_lone_surrogate(value)
