"""Names the clause that a wrong outcome breaks, and the clauses that a right one has put to the test."""

from __future__ import annotations

from dsh_conformance.oracle.context import Context
from dsh_conformance.oracle.inputs import KEYS
from dsh_conformance.oracle.model import Model, layer_of
from dsh_conformance.oracle.outlook import Charge, Request
from dsh_conformance.oracle.prediction import Prediction
from dsh_conformance.oracle.text import hits, units
from dsh_conformance.vocabulary import MAX_MATCHES, Entry

CLAUSES_BY_CODE = {
    "ENTRY_NOT_FOUND": ("match.case", "visibility.shared", "match.literal", "match.exact"),
    "AMBIGUOUS_MATCH": ("visibility.no-interference", "match.layer", "match.literal"),
    "BUDGET_EXCEEDED": ("budget.net", "budget.unit", "budget.hard", "budget.layers"),
    "INVALID_INPUT": ("entry.given-keys", "input.match", "tags.limits", "add.duplicates"),
}


def at_stake(context: Context, request: Request, prediction: Prediction, code: str) -> list[str]:
    """The clauses that forbid this write to fail with this code, the most telling first."""
    model = context.model
    if code == "ENTRY_NOT_FOUND":
        return _finding(model, request, prediction)
    if code == "AMBIGUOUS_MATCH":
        return _telling_apart(model, request, prediction)
    if code == "BUDGET_EXCEEDED":
        return [clause for charge in prediction.charges for clause in _fitting(model, charge)]
    if code == "WRITE_DENIED":
        return ["gate.once"]
    return _accepting(model, request)


def _finding(model: Model, request: Request, prediction: Prediction) -> list[str]:
    clauses = set()
    for match, found in zip(request.matches, prediction.hits, strict=False):
        for entry in found.sure:
            home = model.homes.get(entry["id"], request.writer)
            if match not in entry["text"]:
                clauses.add("match.case")
            elif match.isascii() or match.lower() == match.upper():
                clauses.add("match.literal")
            if not match.isascii() and match in entry["text"]:
                clauses.add("match.exact")
            if (entry["agentKey"] == "" and request.writer.preset) or home.cwd != request.writer.cwd:
                clauses.add("visibility.shared")
    if "match.exact" in clauses and any(
        match.lower() != match.upper() and not match.isascii() for match in request.matches
    ):
        return ["match.exact"]
    return [clause for clause in CLAUSES_BY_CODE["ENTRY_NOT_FOUND"] if clause in clauses]


def _telling_apart(model: Model, request: Request, prediction: Prediction) -> list[str]:
    clauses = ["visibility.no-interference"] if any(found.hidden for found in prediction.hits) else []
    elsewhere = (entry["text"] for entry in model.entries.values() if layer_of(entry) != request.layer)
    if request.matches and any(hits(match, text) for text in elsewhere for match in request.matches):
        clauses.append("match.layer")
    return [*clauses, "match.literal"] if request.matches else []


def _fitting(model: Model, charge: Charge) -> list[str]:
    limit, new = model.limits[charge.layer], "".join(charge.texts)
    projected = charge.used + units(new) - charge.freed
    clauses = []
    if charge.freed and projected + charge.freed > limit:
        clauses.append("budget.net")
    held = "".join(model.texts(charge.layer)) + new
    if not held.isascii() and len(held.encode("utf-8", "replace")) - charge.freed > limit:
        clauses.append("budget.unit")
    if projected == limit:
        clauses.append("budget.hard")
    everything = units("".join([entry["text"] for entry in model.entries.values()]) + new)
    if everything > limit or projected > min(model.limits.values()):
        clauses.append("budget.layers")
    return clauses


def _accepting(model: Model, request: Request) -> list[str]:
    clauses = []
    if any(item.get(key) for item in request.items for key in KEYS) and request.op != "importEnvelope":
        clauses.append("entry.given-keys")
    if len(request.matches) == MAX_MATCHES:
        clauses.append("input.match")
    if any(item.get("tags") for item in request.items):
        clauses.append("tags.limits")
    if repeats_a_text(model, request):
        clauses.append("add.duplicates")
    return clauses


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
