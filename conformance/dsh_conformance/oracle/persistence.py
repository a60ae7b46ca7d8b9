"""Rules on a store that is opened, reopened or killed."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace

from dsh_conformance.oracle.context import Context
from dsh_conformance.oracle.judgement import LostTrack, Said, show
from dsh_conformance.oracle.shapes import result_of
from dsh_conformance.oracle.simulation import simulate
from dsh_conformance.oracle.state import budget_rows, confirm, difference, listed_entries
from dsh_conformance.oracle.transcript import Step
from dsh_conformance.vocabulary import CORE_WRITES, Entry, Json, limits_of
from dsh_fixtures.cases import Call, calls_during


def _opened(context: Context, step: Step, clause: str) -> dict[str, Entry]:
    if not result_of(context.judgement, "opening the store", step.reply, clause) or step.entries is None:
        raise LostTrack
    if clause != "contract.answers" and not result_of(context.judgement, "listEntries", step.entries, clause):
        raise LostTrack
    if "budgets" in step.call:
        context.model.limits = limits_of(step.call["budgets"])
    listed = listed_entries(context, step.entries)
    return context.model.entries if listed is None else listed


def judge_open(context: Context, step: Step) -> None:
    if step.entries is None:
        result_of(context.judgement, "opening the store", step.reply, "contract.answers")
        return
    listed = _opened(context, step, "contract.answers")
    if not context.judgement.check(
        "contract.answers", not listed, "a new store is empty", list(listed.values())
    ):
        raise LostTrack
    if not context.model.limits:
        rows = None
        if step.budgets is not None and result_of(context.judgement, "budgets", step.budgets):
            rows = budget_rows(context, step.budgets["result"], "budget.report")
        if rows is None or not all(isinstance(row["limit"], int | float) for row in rows.values()):
            raise LostTrack
        context.model.limits = {layer: row["limit"] for layer, row in rows.items()}


def judge_reopen(context: Context, step: Step) -> None:
    result_of(context.judgement, "close", step.preparation["close"])
    confirm(context, _opened(context, step, "store.reopen"), "store.reopen")
    if step.audit is not None:
        context.audit.read(step.audit, kept="store.reopen")


def _contents(entries: dict[str, Entry]) -> Counter[tuple[str, str, str]]:
    return Counter((entry["track"], entry["scope"], entry["text"]) for entry in entries.values())


def _new_texts(calls: list[Call]) -> set[str]:
    inputs = [item for call in calls for item in (call["input"] if call["op"] == "seed" else [call["input"]])]
    return {item["text"] for item in inputs if "text" in item}


def judge_kill(context: Context, step: Step) -> None:
    """The store holds every acknowledged write, and then some number of the unanswered ones, each whole."""
    judgement, model = context.judgement, context.model
    listed = _opened(context, step, "store.crash")
    in_flight, found = calls_during(step.call), _contents(listed)
    possible = replace(
        model, entries=dict(model.entries), used_ids=set(model.used_ids), homes=dict(model.homes)
    )
    nearest: Counter[tuple[str, str, str]] | None = None
    succeeded: list[Call] = []
    for done in range(len(in_flight) + 1):
        expected = _contents(possible.entries)
        if expected == found:
            break
        if (
            nearest is None
            or ((expected - found) + (found - expected)).total()
            < ((nearest - found) + (found - nearest)).total()
        ):
            nearest = expected
        if done < len(in_flight) and simulate(possible, in_flight[done]):
            succeeded.append(in_flight[done])
    else:
        assert nearest is not None
        missing, extra = ([text for *_, text in side] for side in (nearest - found, found - nearest))
        actual = Said(f"missing {show(missing, 100)}, left over {show(extra, 100)}")
        judgement.fail("store.crash", "every acknowledged write, and no part of another", actual)
        raise LostTrack
    judgement.test("store.crash")
    for entry_id, entry in possible.entries.items():
        if entry is model.entries.get(entry_id) and entry != listed.get(entry_id):
            judgement.fail("store.crash", *difference(entry, listed.get(entry_id)))
    _check_audit_after_kill(context, step, listed, _new_texts(succeeded), _new_texts(in_flight[done:]))
    homes = {entry["text"]: possible.homes.get(entry_id) for entry_id, entry in possible.entries.items()}
    model.homes.update({key: home for key, entry in listed.items() if (home := homes.get(entry["text"]))})
    model.used_ids.update(entry_id.lower() for entry_id in listed)
    model.entries = listed
    context.unconfirmed.clear()


def _check_audit_after_kill(
    context: Context, step: Step, listed: dict[str, Entry], landed: set[str], lost: set[str]
) -> None:
    judgement, clause = context.judgement, "store.crash-audit"
    if step.audit is None or context.audit.rows is None:
        return
    context.audit.dues.anything_may_follow()
    with judgement.relabelled(lambda name: name if name.startswith("shape.") else clause):
        rows: list[Json] = context.audit.read(step.audit)
    audited = {row["entryId"] for row in rows}
    # Only a SHOULD asks for a row for each entry of a consolidate, and it has its own clause.
    merged = {call["input"]["text"] for call in calls_during(step.call) if call["op"] == "consolidate"}
    for entry_id, entry in listed.items():
        if entry["text"] in landed - merged and entry_id not in audited:
            judgement.fail(clause, f"a row for the entry {show(entry['text'])}", Said("there is none"))
    for row in rows:
        if row["action"] in CORE_WRITES and isinstance(row["entryId"], str) and row["text"] in lost:
            judgement.fail(clause, "no row for a write that did not land", row)
    judgement.test(clause)
