"""What a write would find and cost in the store as it is."""

from dataclasses import dataclass, field
from typing import NamedTuple

from dsh_conformance.oracle.model.request import Refusal, Request
from dsh_conformance.oracle.model.store import Hits, Model, layer_of
from dsh_conformance.oracle.model.text import size_range, units
from dsh_conformance.vocabulary import Entry, Layer


class Charge(NamedTuple):
    """What a write asks of one layer's budget."""

    layer: Layer
    used: int
    texts: list[str]
    freed: int
    exact: bool
    """False when an open choice changes the sums."""
    may_overflow: bool
    must_overflow: bool

    @property
    def projected(self) -> int:
        return self.used + units("".join(self.texts)) - self.freed


@dataclass
class Prediction:
    hits: list[Hits]
    """What each match finds."""
    targets: dict[str, Entry] | None
    """The entries that the write acts on, if that is certain."""
    charges: list[Charge] = field(default_factory=list)
    refusals: list[Refusal] = field(default_factory=list)
    """Why the write has to fail. The rules on matches and budgets fill this and the next in."""
    open_codes: set[str] = field(default_factory=set)

    @property
    def hits_hidden_entries(self) -> bool:
        return any(found.hidden for found in self.hits)


def measure(model: Model, request: Request) -> Prediction:
    layer, prediction = request.layer, Prediction([], None)
    if layer is not None:
        hits = prediction.hits = [model.search(request.writer, layer, match) for match in request.matches]
        if all(len(found.possible) == 1 for found in hits):
            prediction.targets = {found.possible[0]["id"]: found.possible[0] for found in hits}
    texts: dict[Layer, list[str]] = {layer: []} if layer and request.op == "remove" else {}
    for item in request.items:
        texts.setdefault(layer_of(item), []).append(item["text"])
    prediction.charges = [_charge(model, prediction, *added) for added in texts.items()]
    return prediction


def _charge(model: Model, prediction: Prediction, layer: Layer, texts: list[str]) -> Charge:
    used, limit = model.used(layer), model.limits[layer]
    reachable = {entry["id"]: entry["text"] for found in prediction.hits for entry in found.possible}
    most_freed = units("".join(reachable.values()))
    certain = prediction.targets is not None
    least_freed = most_freed if certain else 0
    ranges = [size_range(text) for text in texts]
    least, most = sum(low for low, _ in ranges), sum(high for _, high in ranges)
    return Charge(
        layer,
        used,
        texts,
        most_freed,
        exact=certain and least == most and len(reachable) == len(prediction.hits),
        may_overflow=used + most - least_freed > limit,
        must_overflow=used + least - most_freed > limit and least > most_freed,
    )
