"""The rule on two providers that share a store. Either may refuse a write, or read what is stale."""

from collections import Counter
from collections.abc import Iterator

from dsh_conformance.oracle.judgement import Judge
from dsh_conformance.oracle.model.attempt import Change
from dsh_conformance.oracle.rules import listing, shapes
from dsh_conformance.oracle.transcript import NoReply, Step
from dsh_conformance.oracle.wording import Phrase, outcome_of, show
from dsh_conformance.vocabulary import WRITES, limits_of

# A write that lost the race gives one of these codes.
_TOOK_PART = ("success", "BUDGET_EXCEEDED", "ENTRY_NOT_FOUND", "AMBIGUOUS_MATCH")


def check_case(judge: Judge, steps: list[Step]) -> None:
    """The runner ends such a case by closing both providers and opening the store again."""
    model = judge.model
    last = next(step for step in reversed(steps) if step.call["op"] == "reopen")
    changes, writing_handles = [], set()
    for step in _as_they_ended(steps):
        if "budgets" in step.call:
            model.limits = limits_of(step.call["budgets"])
        if step.call["op"] in WRITES and "result" in step.reply:
            change = shapes.read_change(judge.at(step.index), step.call["op"], step.reply["result"])
            if change is None:
                return
            changes.append(change)
        if step.call["op"] in WRITES and "skipped" not in step.reply and outcome_of(step.reply) in _TOOK_PART:
            writing_handles.add(step.call.get("handle", 0))
    texts = _last_texts(judge, changes)
    if not shapes.succeeded(judge, "opening the store again", last.reply, "store.two-writers"):
        return
    if last.entries is None or not shapes.succeeded(judge, "listEntries", last.entries, "store.two-writers"):
        return
    model.entries = listing.read_listing(judge, last.entries) or {}
    for entry_id, text in texts.items():
        found = model.entries.get(entry_id, {}).get("text")
        expected = (
            f"the acknowledged write of {show(text)} stays" if text else "a removed entry stays removed"
        )
        if found != text:
            judge.fail("store.two-writers", expected, found or Phrase("it is gone"), "harm" if text else None)
    for layer, limit in model.limits.items():
        if model.used(layer) > limit:
            judge.fail("store.two-writers", f"{'/'.join(layer)} holds at most {limit}", model.used(layer))
    if len(writing_handles) > 1:
        judge.test("store.two-writers")
    else:
        judge.cannot_test("store.two-writers", "the store lets only one provider write at a time")


def _last_texts(judge: Judge, changes: list[Change]) -> dict[str, str | None]:
    """By entry id, the text that no write has taken away, or None. Each can be taken away only once."""
    taken = Counter(key for change in changes for key in {(e["id"], e["version"]) for e in change.gone})
    texts: dict[str, str | None] = {entry_id: None for entry_id, _ in taken}
    for change in changes:
        texts.update({e["id"]: e["text"] for e in change.made if (e["id"], e["version"]) not in taken})
        for entry in change.gone:
            if taken[entry["id"], entry["version"]] > 1 and not judge.judgement.has_malformed_fields:
                expected = f"one write acts on the entry {show(entry['text'])}"
                judge.fail("store.two-writers", expected, Phrase("two did, and both were acknowledged"))
    return texts


def check_no_reply(judge: Judge, event: NoReply) -> bool:
    """To make a second provider wait for the first is no fault of the core. Return whether that happened."""
    waits = event.timed_out and event.condition == "two writers"
    if waits:
        judge.fail("store.two-writers", event.expectation, Phrase(event.cause))
    return waits


def _as_they_ended(steps: list[Step]) -> Iterator[Step]:
    for step in steps:
        yield from _as_they_ended(step.during + step.together)
        yield step
