"""Rules on a write against what the store holds: its targets and its cost."""

from __future__ import annotations

from dataclasses import dataclass, field

from dsh_conformance.oracle.model.store import Hits, Model, layer_of
from dsh_conformance.oracle.model.text import may_be_refused, size_range, units
from dsh_conformance.oracle.outlook import Charge, Outlook, Refusal, Request
from dsh_conformance.vocabulary import Entry, Layer

_SAME_TARGET_CODES = ("ENTRY_NOT_FOUND", "AMBIGUOUS_MATCH", "INVALID_INPUT")


@dataclass
class Prediction(Outlook):
    hits: list[Hits] = field(default_factory=list)
    """What each match finds."""
    targets: dict[str, Entry] | None = None
    """The entries that the write acts on, if that is certain."""
    charges: list[Charge] = field(default_factory=list)


def predict(model: Model, request: Request) -> Prediction:
    prediction = Prediction()
    if request.layer is not None:
        _resolve(prediction, model, request, request.layer)
    texts: dict[Layer, list[str]] = {}
    for item in request.items:
        texts.setdefault(layer_of(item), []).append(item["text"])
    if request.op == "remove" and request.layer is not None:
        texts[request.layer] = []
    for layer, new_texts in texts.items():
        _charge(prediction, model, layer, new_texts)
    return prediction


def _resolve(prediction: Prediction, model: Model, request: Request, layer: Layer) -> None:
    claimed: list[str] = []
    for match in request.matches:
        # Blank text and NUL may be refused. A store that holds this very text has chosen not to.
        if may_be_refused(match) and not any(entry["text"] == match for entry in model.entries.values()):
            prediction.open_codes.add("INVALID_INPUT")
        found = model.search(request.writer, layer, match)
        prediction.hits.append(found)
        claimed += [entry["id"] for entry in found.possible if len(found.sure) < 2]
        if not found.possible:
            prediction.refusals.append(Refusal("match.none", "ENTRY_NOT_FOUND", "a match has no hit"))
        elif len(found.sure) > 1:
            why = f"a match has {len(found.sure)} hits"
            prediction.refusals.append(Refusal("match.many", "AMBIGUOUS_MATCH", why))
        else:
            if not found.sure:
                prediction.open_codes.add("ENTRY_NOT_FOUND")
            if len(found.possible) > 1:
                prediction.open_codes.add("AMBIGUOUS_MATCH")
    if len(set(claimed)) < len(claimed) or len(set(request.matches)) < len(request.matches):
        prediction.open_codes.update(_SAME_TARGET_CODES)
    if all(len(found.possible) == 1 for found in prediction.hits):
        prediction.targets = {found.possible[0]["id"]: found.possible[0] for found in prediction.hits}


def _charge(prediction: Prediction, model: Model, layer: Layer, texts: list[str]) -> None:
    used, limit = model.used(layer), model.limits[layer]
    reachable = {entry["id"]: entry["text"] for found in prediction.hits for entry in found.possible}
    most_freed = units("".join(reachable.values()))
    certain = prediction.targets is not None
    least_freed = most_freed if certain else 0
    ranges = [size_range(text) for text in texts]
    least, most = sum(low for low, _ in ranges), sum(high for _, high in ranges)
    exact = certain and least == most and len(reachable) == len(prediction.hits)
    may_overflow = used + most - least_freed > limit
    prediction.charges.append(Charge(layer, used, texts, most_freed, exact, may_overflow))
    if used + least - most_freed > limit and least > most_freed:
        why = f"{'/'.join(layer)} would hold {used + units(''.join(texts)) - most_freed} of {limit}"
        prediction.refusals.append(Refusal("budget.hard", "BUDGET_EXCEEDED", why))
    elif may_overflow:
        prediction.open_codes.add("BUDGET_EXCEEDED")
