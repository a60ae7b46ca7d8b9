"""The rule on two providers that share a store. Either may refuse a write, or read what is stale."""

from __future__ import annotations

from collections.abc import Iterator

from dsh_conformance.oracle.context import Context
from dsh_conformance.oracle.judgement import Said, show
from dsh_conformance.oracle.results import read_change
from dsh_conformance.oracle.shapes import result_of
from dsh_conformance.oracle.state import listed_entries
from dsh_conformance.oracle.transcript import Step
from dsh_conformance.vocabulary import WRITES, limits_of

CLAUSE = "store.two-writers"


def _as_they_ended(steps: list[Step]) -> Iterator[Step]:
    for step in steps:
        yield from _as_they_ended(step.during)
        yield step


def judge_two_writers(context: Context, steps: list[Step]) -> None:
    """The runner ends such a case by closing both providers and opening the store again."""
    judgement, model = context.judgement, context.model
    last = next(step for step in reversed(steps) if step.call["op"] == "reopen")
    texts: dict[str, str | None] = {}
    for step in _as_they_ended(steps):
        judgement.step = step.index
        if "budgets" in step.call:
            model.limits = limits_of(step.call["budgets"])
        if step.call["op"] in WRITES and "result" in step.reply:
            change = read_change(context, step.call["op"], step.reply["result"])
            if change is None:
                return
            texts.update({entry["id"]: None for entry in change.gone})
            texts.update({entry["id"]: entry["text"] for entry in change.made})
    if not result_of(judgement, "opening the store again", last.reply, CLAUSE) or last.entries is None:
        return
    if not result_of(judgement, "listEntries", last.entries, CLAUSE):
        return
    model.entries = listed_entries(context, last.entries) or {}
    for entry_id, text in texts.items():
        found = model.entries.get(entry_id, {}).get("text")
        expected = (
            f"the acknowledged write of {show(text)} stays" if text else "a removed entry stays removed"
        )
        judgement.check(CLAUSE, found == text, expected, found or Said("it is gone"))
    for layer, limit in model.limits.items():
        judgement.check(
            CLAUSE, model.used(layer) <= limit, f"{'/'.join(layer)} holds at most {limit}", model.used(layer)
        )
