"""Tells entries apart by their texts, where a store gives them no valid id, track or scope."""

from dsh_conformance.oracle.model.request import Request
from dsh_conformance.oracle.model.store import Model
from dsh_conformance.oracle.model.values import UNKNOWN, StandIn
from dsh_conformance.vocabulary import Entry, Json

_IDENTITY = ("id", "track", "scope", "text")


def is_known(entry: Entry) -> bool:
    return all(entry[name] is not UNKNOWN for name in _IDENTITY)


def of_stored(model: Model, entries: list[Entry], *, is_listing: bool = False) -> list[Entry]:
    """Only in a whole listing does it not matter which of two entries with one text is which."""
    spare: dict[str, list[Entry]] = {}
    for stored in model.entries.values():
        spare.setdefault(stored["text"], []).append(stored)
    identified = []
    for entry in entries:
        alike = spare.get(entry["text"], [])
        fitting = [each for each in alike if all(each[name] == entry[name] for name in _IDENTITY)]
        if len(fitting) == 1 or (fitting and is_listing):
            alike.remove(stored := next((each for each in fitting if each == entry), fitting[0]))
            identified.append(_filled(entry, stored))
        else:
            identified.append(_filled(entry, {"id": _new_id(model)}) if is_listing else entry)
    return identified


def of_written(model: Model, request: Request, gone: list[Entry], made: list[Entry]) -> list[Entry]:
    if request.op == "replace":
        return [_filled(made[0], gone[0])]
    if len(made) != len(request.items):
        return made
    # A batch may come back in another order, and then its layers stay unknown.
    is_in_order = len(made) == 1 or [e["text"] for e in made] == [item["text"] for item in request.items]
    return [
        _filled(entry, {**(item if is_in_order else {}), "id": _new_id(model)})
        for entry, item in zip(made, request.items, strict=True)
    ]


def _new_id(model: Model) -> str:
    model.stand_ins += 1
    return f"(malformed {model.stand_ins})"


def _filled(entry: Entry, source: Json) -> Entry:
    lacking = [name for name in ("id", "track", "scope") if entry[name] is UNKNOWN]
    known = [name for name in lacking if isinstance(source.get(name), str)]
    return entry | {name: StandIn(source[name]) for name in known}
