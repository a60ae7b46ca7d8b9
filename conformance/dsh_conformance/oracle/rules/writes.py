"""Rules on what each kind of write does to the entries, and what it says that it did."""

from collections.abc import Iterator

from dsh_conformance.oracle.judgement import Judge, LostTrack
from dsh_conformance.oracle.model.attempt import Attempt, Change
from dsh_conformance.oracle.model.pairing import paired
from dsh_conformance.oracle.model.request import Request
from dsh_conformance.oracle.model.store import Model, Writer, layer_of
from dsh_conformance.oracle.model.tags import rule_on_tags
from dsh_conformance.oracle.model.text import tidied, units
from dsh_conformance.oracle.model.values import member
from dsh_conformance.oracle.rules import budgets, entries, listing, shapes
from dsh_conformance.oracle.transcript import Step
from dsh_conformance.oracle.wording import Phrase, show
from dsh_conformance.vocabulary import LAYERS, WRITES, Entry, Json, Layer
from dsh_fixtures.clause_ids import ClauseId

_EFFECTS: dict[str, ClauseId] = {
    "add": "add.inserts",
    "replace": "replace.rewrites",
    "remove": "remove.one",
    "consolidate": "consolidate.merges",
    "seed": "seed.batch",
    "importEnvelope": "seed.batch",
}
_BATCHES = ("seed", "importEnvelope")
_KEPT_BY_REPLACE = ("track", "scope", "workspaceKey", "agentKey", "createdAt")
_COARSE_TICK_MS = 50


# What the result says


def check_targets(judge: Judge, attempt: Attempt, change: Change) -> None:
    """Each match took an entry that it hits, and the result returns that entry as it was."""
    request, prediction, clause = attempt.request, attempt.after, _EFFECTS[attempt.request.op]
    if prediction.refusals:
        return
    reachable = {entry["id"] for found in prediction.hits for entry in found.possible}
    gone = {entry["id"] for entry in change.gone}
    each_match_served = all(
        any(entry["id"] in gone for entry in found.sure or found.possible) for found in prediction.hits
    )
    if not (each_match_served and gone <= reachable and len(gone) <= len(request.matches)):
        wanted = [entry["text"] for entry in (prediction.targets or {}).values()]
        texts = [entry["text"] for entry in change.gone]
        judge.fail(clause, f"it acts on {show(wanted) if wanted else 'the hits'}", texts)
    elif request.op != "replace":
        for entry in change.gone:
            judge.same(clause, "it returns", judge.model.entries[entry["id"]], entry)


def check_new_entries(judge: Judge, attempt: Attempt, change: Change) -> None:
    """The entries that came are those that were asked for."""
    request, result, stored = attempt.request, attempt.step.reply["result"], judge.model.entries
    if request.op == "replace":
        if old := stored.get(change.gone[0]["id"]):
            _check_replaced(judge, request, old, change)
        return
    new_ids = {entry["id"] for entry in change.made if entry["id"] not in stored}
    if len(new_ids) < len(request.items) and _repeats_a_text(request, list(stored.values())):
        judge.fail("add.duplicates", "each input gets its own entry", Phrase("it merged equal texts"))
        raise LostTrack
    if request.op in _BATCHES:
        judge.same("seed.batch", "the number of entries", len(request.items), len(change.made))
        if shapes.has_member(judge, result, "added"):
            judge.same("seed.batch", "added is", len(request.items), result["added"])
    merges_a_shared_entry = any(entry["agentKey"] == "" for entry in change.gone)
    for item, entry in paired(request, change.made):
        entries.check_new(judge, request, item, entry, may_be_shared=merges_a_shared_entry)
        if request.op == "consolidate" and item.get("tags"):
            entries.check_tags(judge, item["tags"], entry, "consolidate.merges")


def _check_replaced(judge: Judge, request: Request, old: Entry, change: Change) -> None:
    item, entry = request.items[0], change.made[0]
    judge.same("replace.rewrites", "previous is", old, change.gone[0])
    judge.same("replace.rewrites", "the id", old["id"], entry["id"])
    judge.same("replace.rewrites", "the version", old["version"] + 1, entry["version"])
    if entry["text"] != item["text"] and tidied(entry["text"]) != tidied(item["text"]):
        judge.same("replace.rewrites", "the text", item["text"], entry["text"])
    for name in _KEPT_BY_REPLACE:
        judge.same("replace.keeps", f"the {name}", old[name], entry[name])
    entries.check_content(judge, request, item, entry)
    if "tags" not in item:
        judge.same("replace.keeps", "the tags", old["tags"], entry["tags"])
    elif item["tags"] and entry["tags"] == old["tags"] and (given := rule_on_tags(item["tags"]).stored):
        judge.same("replace.tags", "the tags", given, entry["tags"])
    elif item["tags"] or old["tags"] or entry["tags"]:
        entries.check_tags(
            judge, item["tags"], entry, "replace.tags" if item["tags"] else "replace.clears-tags"
        )
    before, after = old["updatedAt"], entry["updatedAt"]
    clock_moved = judge.clock.stamp(old["id"], "updatedAt")
    never_fell = judge.check("replace.time", after >= before, f"updatedAt is at least {before}", after)
    # A round figure may come from a clock that is too coarse to have moved.
    if never_fell and clock_moved and (after > before or after % _COARSE_TICK_MS):
        judge.check("replace.touches", after > before, f"updatedAt is above {before}", after)
    elif clock_moved:
        judge.cannot_test("replace.touches", "the store's clock may be too coarse to have moved")


def check_usage(judge: Judge, attempt: Attempt) -> None:
    for lenient, layer, row in _usage_of(judge, attempt.step):
        budgets.check_row(lenient, layer, row)


def check_usage_at_some_moment(judge: Judge, start: Model, calls: list[Step]) -> None:
    """Among other writes, a `usage` may count any of them and leave out any."""
    succeeded = [step for step in calls if step.call["op"] in WRITES and "result" in step.reply]
    changes = [shapes.read_change(judge, step.call["op"], step.reply["result"]) for step in succeeded]
    for lenient, layer, row in (usage for step in succeeded for usage in _usage_of(judge, step)):
        possible = {start.used(layer)}
        for change in filter(None, changes):
            gone, made = (units("".join(e["text"] for e in side if layer_of(e) == layer)) for side in change)
            possible |= {used + made - gone for used in possible}
        lenient.check(
            "write.usage", row["used"] in possible, f"used is one of {sorted(possible)}", row["used"]
        )


def _usage_of(judge: Judge, step: Step) -> Iterator[tuple[Judge, Layer, Json]]:
    given, result = step.call.get("input"), step.reply["result"]
    if step.call["op"] in _BATCHES or not isinstance(result, dict) or not isinstance(given, dict):
        return
    if (given.get("track"), given.get("scope")) in LAYERS and shapes.has_member(judge, result, "usage"):
        # No source gives its shape or its moment, so nothing that is wrong with it breaks a MUST.
        lenient = judge.under(lambda _: "write.usage")
        for row in shapes.records(lenient, budgets.ROW, [result["usage"]], "`usage`") or ():
            yield lenient, layer_of(given), row


def forbidding_refusal(model: Model, request: Request) -> list[ClauseId]:
    return ["add.duplicates"] if _repeats_a_text(request, list(model.entries.values())) else []


def _repeats_a_text(request: Request, older: list[Entry]) -> bool:
    if request.op not in ("add", "seed"):
        return False
    texts = {item["text"] for item in request.items}
    return len(texts) < len(request.items) or any(entry["text"] in texts for entry in older)


# What the store holds afterwards


def apply(judge: Judge, request: Request, change: Change) -> None:
    """Take the write's account of itself into the model."""
    stored, at_stake = judge.model.entries, judge.model.unlisted.by_entry
    for entry in change.gone:
        stored.pop(entry["id"], None)
        at_stake[entry["id"]] = _EFFECTS[request.op]
    for entry in change.made:
        if request.op != "replace":
            entries.take_id(judge, entry)
        stored[entry["id"]] = entry
        judge.model.last_writes[entry["id"]] = (request.op, request.call["input"])
        at_stake[entry["id"]] = _EFFECTS[request.op]


def check_effect(judge: Judge, attempt: Attempt, change: Change) -> None:
    """The store holds what the write said, and is otherwise as it was."""
    request, stored = attempt.request, judge.model.entries
    clause: ClauseId = "replace.keeps" if request.op == "replace" else _EFFECTS[request.op]
    listed = member(attempt.step.entries, "result")
    if isinstance(listed, list) and len(listed) < len(stored):
        made = {entry["id"] for entry in change.made}
        if _repeats_a_text(request, [entry for entry in stored.values() if entry["id"] not in made]):
            clause = "add.duplicates"
            judge.model.unlisted.by_entry.update(dict.fromkeys(made, clause))
    check_entries_after(judge, attempt.step, clause, request.writer)


def check_nothing_changed(judge: Judge, step: Step) -> None:
    check_entries_after(judge, step, "write.atomic")


def check_entries_after_several(judge: Judge, listed: dict[str, Entry]) -> None:
    listing.check_entries(judge, listed, "write.atomic")


def check_unknown_effect(judge: Judge, attempt: Attempt) -> None:
    """Of a write that no rule foresees, only its writer's reach can be judged."""
    if not listing.check_listing(judge, attempt.step.entries, None, attempt.request.writer):
        raise LostTrack


def check_entries_after(judge: Judge, step: Step, clause: ClauseId, writer: Writer | None = None) -> None:
    """Hold the listing after a write to the model, or keep the clause for the next listing."""
    was_listed = listing.check_listing(judge, step.entries, clause, writer)
    # Of several writes with no listing, one that failed is the likeliest to have left something wrong.
    if not was_listed and judge.model.unlisted.other_entries != "write.atomic":
        judge.model.unlisted.other_entries = clause
