"""Rules on a write's input, whatever the store holds."""

from dsh_conformance.oracle.model.request import KEYS, Request
from dsh_conformance.oracle.model.store import writer_of
from dsh_conformance.oracle.model.text import has_lone_surrogate, may_be_refused
from dsh_conformance.oracle.model.values import member
from dsh_conformance.oracle.rules import entries
from dsh_conformance.vocabulary import LAYERS, MAX_MATCHES, SCOPES, TRACKS, Json
from dsh_fixtures.cases import Call
from dsh_fixtures.clause_ids import ClauseId

FIELDS = {
    "add": {"track", "scope", "text", "source", "tags", *KEYS},
    "replace": {"track", "scope", "match", "text", "tags"},
    "remove": {"track", "scope", "match"},
    "consolidate": {"track", "scope", "matches", "text", "source", "tags"},
}


def read_write(call: Call) -> Request:
    request = read_writer(call)
    if request.op == "seed":
        read_batch(request, call.get("input"))
    else:
        _read_input(request, request.op, call.get("input"))
    return request


def read_writer(call: Call) -> Request:
    """A request that holds the writer, and as yet nothing of the input."""
    request = Request(call, call["op"], writer_of(call.get("write")))
    if member(call.get("write"), "agent") is None:
        request.refuse("input.agent", "there is no agent", "WRITE_REQUIRES_AGENT")
    elif request.writer.session is None:
        request.refuse("input.session", "there is no session", "WRITE_REQUIRES_AGENT")
    return request


def read_batch(request: Request, items: object) -> None:
    if not isinstance(items, list):
        request.refuse("input.types", "the seed is not a list")
        return
    if not items:
        request.open_codes.add("INVALID_INPUT")
    for item in items:
        _read_input(request, "add", item)


def forbidding_refusal(request: Request) -> list[ClauseId]:
    return ["input.match"] if len(request.matches) == MAX_MATCHES else []


def _read_input(request: Request, op: str, given: object) -> None:
    if not isinstance(given, dict):
        request.refuse("input.types", "the input is not an object")
        return
    fields = FIELDS[op]
    if not fields.issuperset(given):
        request.open_codes.add("INVALID_INPUT")
        request.is_unruled |= op != "add" and any(key in given for key in KEYS)
    in_a_layer = (given.get("track"), given.get("scope")) in LAYERS
    if in_a_layer:
        request.layer = (given["track"], given["scope"])
    elif op != "add" and given.get("track", TRACKS[0]) in TRACKS and given.get("scope", SCOPES[0]) in SCOPES:
        # §3 lists the inputs of these writes without a layer, so a store may have a default.
        request.refuse("input.types", "the track or the scope is missing")
    else:
        request.refuse("input.layer", "the track or the scope is missing or unknown")
    if "text" in fields and _is_text(request, given.get("text"), "input.text", "the text"):
        if may_be_refused(given["text"]):
            request.open_codes.add("INVALID_INPUT")
        if in_a_layer:
            request.items.append(given)
    if op != "add":
        _read_matches(request, given.get("matches") if op == "consolidate" else [given.get("match")])
    if "tags" in given and "tags" in fields:
        entries.read_tags(request, given["tags"])
    for name in ("source", *KEYS):
        if name in given and name in fields:
            _read_label(request, name, given)


def _read_matches(request: Request, matches: object) -> None:
    if not isinstance(matches, list) or not 1 <= len(matches) <= MAX_MATCHES:
        request.refuse("input.match", f"matches is not a list of 1 to {MAX_MATCHES}")
    if isinstance(matches, list):
        request.matches = [match for match in matches if _is_text(request, match, "input.match", "a match")]


def _is_text(request: Request, text: object, clause: ClauseId, what: str) -> bool:
    if not isinstance(text, str) or not text:
        request.refuse(clause, f"{what} is missing, empty or not a string")
        return False
    request.is_unruled |= has_lone_surrogate(text)
    return True


def _read_label(request: Request, name: str, given: Json) -> None:
    value = given[name]
    if value is not None and not isinstance(value, str):
        request.refuse("input.types", f"{name} is neither a string nor null")
    elif (
        not value or may_be_refused(value) or (name == "workspaceKey" and given.get("scope") == "user-global")
    ):
        request.open_codes.add("INVALID_INPUT")
    else:
        request.is_unruled |= has_lone_surrogate(value)
