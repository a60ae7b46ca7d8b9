"""Names the clause that a wrong outcome breaks, and the clauses that a right one has put to the test."""

from __future__ import annotations

from dsh_conformance.oracle.inputs import KEYS
from dsh_conformance.oracle.model.store import Model, layer_of
from dsh_conformance.oracle.model.text import hits, units
from dsh_conformance.oracle.outlook import Charge, Request
from dsh_conformance.oracle.prediction import Prediction
from dsh_conformance.vocabulary import MAX_MATCHES, Entry, Json

CLAUSES_BY_CODE = {
    "ENTRY_NOT_FOUND": ("match.case", "visibility.shared", "match.literal", "match.exact"),
    "AMBIGUOUS_MATCH": ("visibility.no-interference", "match.layer", "match.literal"),
    "BUDGET_EXCEEDED": ("budget.net", "budget.unit", "budget.hard", "budget.layers"),
    "INVALID_INPUT": ("entry.given-keys", "input.match", "tags.limits", "add.duplicates"),
}
"""The clauses that can forbid each code, the most telling first."""


def at_stake(model: Model, request: Request, prediction: Prediction, code: str) -> list[str]:
    """The clauses that forbid this write to fail with this code, the most telling first."""
    if code == "WRITE_DENIED":
        return ["gate.once"]
    if code == "ENTRY_NOT_FOUND":
        clauses = _finding(model, request, prediction)
    elif code == "AMBIGUOUS_MATCH":
        clauses = _telling_apart(model, request, prediction)
    elif code == "BUDGET_EXCEEDED":
        clauses = {clause for charge in prediction.charges for clause in _fitting(model, request, charge)}
    elif code == "INVALID_INPUT":
        clauses = _accepting(model, request)
    else:
        return []
    return [clause for clause in CLAUSES_BY_CODE[code] if clause in clauses]


def _finding(model: Model, request: Request, prediction: Prediction) -> set[str]:
    clauses, writer = set(), request.writer
    for match, found in zip(request.matches, prediction.hits, strict=False):
        for entry in found.sure:
            if match not in entry["text"]:
                clauses.add("match.case")
            elif any(not char.isascii() and char.lower() != char.upper() for char in match):
                return {"match.exact"}
            else:
                clauses.add("match.literal")
            home = model.homes.get(entry["id"], writer)
            if (entry["agentKey"] == "" and writer.preset) or home.cwd != writer.cwd:
                clauses.add("visibility.shared")
    return clauses


def _telling_apart(model: Model, request: Request, prediction: Prediction) -> set[str]:
    if not request.matches:
        return set()
    clauses = {"match.literal"}
    if any(found.hidden for found in prediction.hits):
        clauses.add("visibility.no-interference")
    elsewhere = (entry["text"] for entry in model.entries.values() if layer_of(entry) != request.layer)
    if any(hits(match, text) for text in elsewhere for match in request.matches):
        clauses.add("match.layer")
    return clauses


def _overhead(item: Json) -> int:
    """What a store might wrongly charge besides the text: its escapes, tags and source."""
    escapes = sum(map(item["text"].count, '"\\\n<&'))
    return escapes + sum(len(str(item.get(name) or "")) for name in ("tags", "source"))


def _fitting(model: Model, request: Request, charge: Charge) -> set[str]:
    limit, new = model.limits[charge.layer], "".join(charge.texts)
    projected = charge.used + units(new) - charge.freed
    in_bytes = len("".join([*model.texts(charge.layer), new]).encode("utf-8", "replace")) - charge.freed
    everything = units("".join([*(entry["text"] for entry in model.entries.values()), new])) - charge.freed
    would_fail = {
        "budget.net": projected + charge.freed > limit,
        "budget.unit": in_bytes + sum(map(_overhead, request.items)) > limit,
        "budget.hard": projected == limit,
        "budget.layers": everything > limit or projected > min(model.limits.values()),
    }
    return {clause for clause, applies in would_fail.items() if applies}


def _accepting(model: Model, request: Request) -> set[str]:
    has_keys = any(item.get(key) for item in request.items for key in KEYS)
    might_be_refused = {
        "entry.given-keys": has_keys and request.op != "importEnvelope",
        "input.match": len(request.matches) == MAX_MATCHES,
        "tags.limits": any(item.get("tags") for item in request.items),
        "add.duplicates": repeats_a_text(model, request),
    }
    return {clause for clause, applies in might_be_refused.items() if applies}


def repeats_a_text(model: Model, request: Request) -> bool:
    if request.op not in ("add", "seed"):
        return False
    texts = {item["text"] for item in request.items}
    return len(texts) < len(request.items) or any(entry["text"] in texts for entry in model.entries.values())


def wrong_target(model: Model, request: Request, entry: Entry) -> str:
    """The clause broken by acting on an entry that no match hits."""
    if layer_of(entry) != request.layer:
        return "match.layer"
    return "visibility.targets" if model.sees(request.writer, entry) is False else "match.literal"


def overdrawn(model: Model, request: Request, prediction: Prediction) -> list[str]:
    """The further clauses that explain why a write with nothing to free was let past its limit."""
    clauses = []
    for charge in prediction.charges:
        if charge.may_overflow and not request.matches:
            limit, new = model.limits[charge.layer], "".join(charge.texts)
            if len("".join(model.texts(charge.layer)) + new) <= limit:
                clauses.append("budget.unit")
            entries = (entry for entry in model.entries.values() if layer_of(entry) == charge.layer)
            own = "".join(entry["text"] for entry in entries if model.sees(request.writer, entry))
            if units(own + new) <= limit:
                clauses.append("budget.layers")
    return clauses
