"""Rules on what a successful write returns, and its effect on the model."""

from __future__ import annotations

from typing import NamedTuple

from dsh_conformance.oracle.blame import wrong_target
from dsh_conformance.oracle.context import Context
from dsh_conformance.oracle.entries import admit, check_new_entry, check_replaced
from dsh_conformance.oracle.judgement import Said, show
from dsh_conformance.oracle.model.store import layer_of, member
from dsh_conformance.oracle.model.tags import rule_on_tags
from dsh_conformance.oracle.model.text import tidied
from dsh_conformance.oracle.outlook import Request
from dsh_conformance.oracle.prediction import Prediction
from dsh_conformance.oracle.shapes import records
from dsh_conformance.vocabulary import Entry, Json

# By op, the members of a result that hold the entries which went and those which came.
_MEMBERS = {
    "add": (None, "entry"),
    "replace": ("previous", "entry"),
    "remove": ("entry", None),
    "consolidate": ("removed", "entry"),
    "seed": (None, "entries"),
    "importEnvelope": (None, "entries"),
}
_LISTS = ("removed", "entries")
EFFECT_CLAUSES = {
    "add": "add.inserts",
    "replace": "replace.rewrites",
    "remove": "remove.one",
    "consolidate": "consolidate.merges",
    "seed": "seed.batch",
    "importEnvelope": "seed.batch",
}


class Change(NamedTuple):
    """A write's own account of what it did."""

    gone: list[Entry]
    made: list[Entry]


def read_change(context: Context, op: str, result: object) -> Change | None:
    sides: list[list[Entry]] = []
    for name in _MEMBERS[op]:
        value = member(result, name) if name else []
        if value is None:
            context.judgement.fail("shape.result", f"the result of {op} has `{name}`", result)
            return None
        entries = records(
            context.judgement, "entry", value if name in (None, *_LISTS) else [value], f"`{name}`"
        )
        if entries is None:
            return None
        sides.append(entries)
    context.judgement.test("shape.result")
    return Change(*sides)


def check_targets(context: Context, request: Request, prediction: Prediction, change: Change) -> None:
    """The entries that went are those that the matches hit."""
    judgement, model, clause = context.judgement, context.model, EFFECT_CLAUSES[request.op]
    reachable = {entry["id"] for found in prediction.hits for entry in found.possible}
    gone_ids = [entry["id"] for entry in change.gone]
    for entry in change.gone:
        stored = model.entries.get(entry["id"])
        if stored is not None and entry["id"] not in reachable:
            verb = "changed" if request.op == "replace" else "deleted"
            expected = f"the entry {show(stored['text'])} is untouched"
            judgement.fail(wrong_target(model, request, stored), expected, Said(f"it was {verb}"))
    if any(found.hidden for found in prediction.hits):
        judgement.test("visibility.targets")
    if prediction.refusals:
        return
    each_match_served = all(
        any(entry["id"] in gone_ids for entry in found.sure or found.possible) for found in prediction.hits
    )
    holds = (
        each_match_served and reachable.issuperset(gone_ids) and len(set(gone_ids)) <= len(request.matches)
    )
    texts = [entry["text"] for entry in change.gone]
    wanted = [entry["text"] for entry in (prediction.targets or {}).values()]
    if not holds:
        judgement.fail(clause, f"it acts on {show(wanted) if wanted else 'the hits'}", texts)
    elif request.op != "replace":
        for entry in change.gone:
            judgement.same(clause, "it returns", model.entries[entry["id"]], entry)


def check_made(context: Context, request: Request, result: Json, change: Change) -> None:
    """The entries that came are those that were asked for."""
    judgement = context.judgement
    if request.op == "replace":
        if old := context.model.entries.get(change.gone[0]["id"]):
            check_replaced(context, request, old, change.gone[0], change.made[0])
        return
    if _MEMBERS[request.op][1] == "entries":
        judgement.same("seed.batch", "the number of entries", len(request.items), len(change.made))
        if judgement.check("shape.result", "added" in result, "the result has `added`", list(result)):
            judgement.same("seed.batch", "added is", len(request.items), result["added"])
    shares = any(entry["agentKey"] == "" for entry in change.gone)
    for item, entry in _paired(request, change.made):
        check_new_entry(context, request, item, entry, shares)


def apply_change(context: Context, op: str, change: Change) -> None:
    entries, clause = context.model.entries, EFFECT_CLAUSES[op]
    for entry in change.gone:
        entries.pop(entry["id"], None)
        context.unconfirmed[entry["id"]] = clause
    for entry in change.made:
        if op != "replace":
            admit(context, entry)
        entries[entry["id"]] = entry
        context.unconfirmed[entry["id"]] = clause


def _wishes(request: Request, item: Json) -> Json:
    wishes = {
        "tags": rule_on_tags(item.get("tags", [])).stored,
        "source": item.get("source") or None,
        "agentKey": item.get("agentKey", request.writer.preset),
        "workspaceKey": item.get("workspaceKey") or None,
        "text": item["text"],
    }
    return {name: value for name, value in wishes.items() if value is not None}


def _paired(request: Request, entries: list[Entry]) -> list[tuple[Json, Entry]]:
    """Pair each input with its entry, though a batch may come back in any order."""
    if len(entries) == 1 == len(request.items):
        return [(request.items[0], entries[0])]
    alike: dict[object, list[Entry]] = {}
    for entry in entries:
        alike.setdefault((layer_of(entry), tidied(entry["text"])), []).append(entry)
    pairs, unpaired = [], []
    wishing = [(item, _wishes(request, item)) for item in request.items]
    for item, wishes in sorted(wishing, key=lambda pair: -len(pair[1])):
        candidates = alike.get((layer_of(item), tidied(item["text"])))
        if not candidates:
            unpaired.append(item)
            continue
        best, fewest = 0, len(wishes)
        for position, candidate in enumerate(candidates):
            missed = sum(candidate[name] != value for name, value in wishes.items())
            if missed < fewest:
                best, fewest = position, missed
            if not missed:
                break
        pairs.append((item, candidates.pop(best)))
    leftover = [entry for candidates in alike.values() for entry in candidates]
    return pairs + list(zip(unpaired, leftover, strict=False))
