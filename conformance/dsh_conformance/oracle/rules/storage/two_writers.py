"""The rule on two providers that share a store. Either may refuse a write, or read what is stale."""

from __future__ import annotations

from collections.abc import Iterator

from dsh_conformance.oracle.judgement import Judge
from dsh_conformance.oracle.rules import listing, shapes
from dsh_conformance.oracle.transcript import NoReply, Step
from dsh_conformance.oracle.wording import Phrase, show
from dsh_conformance.vocabulary import WRITES, limits_of


def check_case(judge: Judge, steps: list[Step]) -> None:
    """The runner ends such a case by closing both providers and opening the store again."""
    model = judge.model
    last = next(step for step in reversed(steps) if step.call["op"] == "reopen")
    texts: dict[str, str | None] = {}
    writing_handles = set()
    for step in _as_they_ended(steps):
        if "budgets" in step.call:
            model.limits = limits_of(step.call["budgets"])
        if step.call["op"] in WRITES and "result" in step.reply:
            change = shapes.read_change(judge.at(step.index), step.call["op"], step.reply["result"])
            if change is None:
                return
            writing_handles.add(step.call.get("handle", 0))
            texts.update({entry["id"]: None for entry in change.gone})
            texts.update({entry["id"]: entry["text"] for entry in change.made})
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
            judge.fail("store.two-writers", expected, found or Phrase("it is gone"))
    for layer, limit in model.limits.items():
        if model.used(layer) > limit:
            judge.fail("store.two-writers", f"{'/'.join(layer)} holds at most {limit}", model.used(layer))
    if len(writing_handles) > 1:
        judge.test("store.two-writers")
    else:
        judge.cannot_test("store.two-writers", "the store lets only one provider write at a time")


def check_no_reply(judge: Judge, event: NoReply) -> bool:
    """To make a second provider wait for the first is no fault of the core. Return whether that happened."""
    if event.waits_for_other_writer:
        judge.fail("store.two-writers", event.expectation, Phrase(event.cause))
    return event.waits_for_other_writer


def _as_they_ended(steps: list[Step]) -> Iterator[Step]:
    for step in steps:
        yield from _as_they_ended(step.during)
        yield step
