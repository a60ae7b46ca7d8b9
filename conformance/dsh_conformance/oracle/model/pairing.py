"""Pairs each input of a batch with its entry, though the entries may come back in any order."""

from dsh_conformance.oracle.model.request import Request
from dsh_conformance.oracle.model.store import layer_of
from dsh_conformance.oracle.model.tags import rule_on_tags
from dsh_conformance.oracle.model.text import tidied
from dsh_conformance.vocabulary import Entry, Json


def paired(request: Request, entries: list[Entry]) -> list[tuple[Json, Entry]]:
    if len(entries) == 1 == len(request.items):
        return [(request.items[0], entries[0])]
    alike: dict[object, list[Entry]] = {}
    for entry in entries:
        alike.setdefault((layer_of(entry), tidied(entry["text"])), []).append(entry)
    pairs, unpaired = [], []
    # The input that fixes the most fields chooses first, since the others fit more entries.
    choosing = [(item, _fixed_fields(request, item)) for item in request.items]
    for item, fixed in sorted(choosing, key=lambda pair: -len(pair[1])):
        if candidates := alike.get((layer_of(item), tidied(item["text"]))):
            pairs.append((item, candidates.pop(_best_fit(candidates, fixed))))
        else:
            unpaired.append(item)
    leftover = [entry for candidates in alike.values() for entry in candidates]
    return pairs + list(zip(unpaired, leftover, strict=False))


def _fixed_fields(request: Request, item: Json) -> Json:
    fields = {
        "tags": rule_on_tags(item.get("tags", [])).stored,
        "source": item.get("source") or None,
        "agentKey": item.get("agentKey", request.writer.preset),
        "workspaceKey": item.get("workspaceKey") or None,
        "text": item["text"],
    }
    return {name: value for name, value in fields.items() if value is not None}


def _best_fit(candidates: list[Entry], fixed: Json) -> int:
    best, fewest = 0, len(fixed)
    for position, candidate in enumerate(candidates):
        missed = sum(candidate[name] != value for name, value in fixed.items())
        if not missed:
            return position
        if missed < fewest:
            best, fewest = position, missed
    return best
