"""Compares what the store lists and reports with the model, then takes the store's word for it."""

from __future__ import annotations

from dsh_conformance.oracle.context import Context
from dsh_conformance.oracle.judgement import LostTrack, Said, show
from dsh_conformance.oracle.model.store import Writer, layer_of
from dsh_conformance.oracle.model.text import tidied
from dsh_conformance.oracle.shapes import records, result_of
from dsh_conformance.oracle.transcript import Step
from dsh_conformance.vocabulary import LAYERS, Entry, Json, Layer, Reply


def listed_entries(context: Context, reply: Reply) -> dict[str, Entry] | None:
    judgement = context.judgement
    if not result_of(judgement, "listEntries", reply):
        return None
    return by_id(context, records(judgement, "entry", reply["result"], "the result of listEntries"))


def by_id(context: Context, entries: list[Entry] | None) -> dict[str, Entry] | None:
    if entries is None:
        return None
    indexed = {entry["id"]: entry for entry in entries}
    if len(indexed) < len(entries):
        context.judgement.fail("entry.id", "each entry has its own id", [entry["id"] for entry in entries])
        raise LostTrack
    return indexed


def difference(expected: Entry | None, actual: Entry | None) -> tuple[str, Said]:
    """Say what was expected of one entry, and what became of it."""
    if expected is None:
        assert actual is not None
        return f"no entry {show(actual['text'])}", Said("it is in the store")
    if actual is None:
        return f"the entry {show(expected['text'])} is in the store", Said("it is not")
    names = [name for name in expected if expected[name] != actual[name]]
    wanted, found = ({name: entry[name] for name in names} for entry in (expected, actual))
    return f"the entry {show(expected['text'], 60)} has {show(wanted)}", Said(show(found))


def differing_ids(expected: dict[str, Entry], actual: dict[str, Entry]) -> list[str]:
    if expected == actual:
        return []
    return [entry_id for entry_id in {**expected, **actual} if expected.get(entry_id) != actual.get(entry_id)]


def confirm(
    context: Context, listed: dict[str, Entry], clause: str | None, writer: Writer | None = None
) -> None:
    """Hold a listing to the model. With no clause, only a writer's reach is judged."""
    judgement, model, unconfirmed = context.judgement, context.model, context.unconfirmed
    watched = None not in unconfirmed
    for entry_id in differing_ids(model.entries, listed):
        expected, actual = model.entries.get(entry_id), listed.get(entry_id)
        if (
            watched
            and writer
            and expected
            and entry_id not in unconfirmed
            and model.sees(writer, expected) is False
        ):
            judgement.fail(
                clause if clause == "write.atomic" else "visibility.targets", *difference(expected, actual)
            )
        elif clause is not None:
            judgement.fail(
                unconfirmed.get(entry_id) or unconfirmed.get(None, clause), *difference(expected, actual)
            )
            if (
                expected
                and actual
                and entry_id in unconfirmed
                and tidied(expected["text"]) != tidied(actual["text"])
            ):
                judgement.fail("entry.text", f"the text {show(expected['text'])}", actual["text"])
    if clause is not None:
        judgement.test(clause, *unconfirmed.values())
    unconfirmed.clear()
    model.entries = listed


def confirm_write(context: Context, step: Step, writer: Writer, clause: str | None) -> None:
    """Hold the listing after a write to the model, or remember the clause until there is one."""
    listed = None if step.entries is None else listed_entries(context, step.entries)
    if listed is not None:
        confirm(context, listed, clause, writer)
    elif clause is None:
        raise LostTrack
    elif context.unconfirmed.get(None) != "write.atomic":
        context.unconfirmed[None] = clause


def check_budget_row(context: Context, clause: str, layer: Layer, row: Json) -> None:
    judgement, model = context.judgement, context.model
    used = model.used(layer)
    expected = {"track": layer[0], "scope": layer[1], "used": used, "limit": model.limits[layer]}
    if row == expected:
        judgement.test(clause)
        return
    if row == {**expected, "used": row["used"]}:
        clause = _miscount(context, layer, row["used"]) or clause
    judgement.fail(clause, show(expected), row)


def _miscount(context: Context, layer: Layer, used: object) -> str | None:
    """The clause that explains a wrong figure, if it is a count in another unit."""
    text = "".join(context.model.texts(layer))
    other_counts = (len(text), len(text.encode("utf-8", "replace")))
    return "budget.unit" if not text.isascii() and used in other_counts else None


def budget_rows(context: Context, value: object, clause: str) -> dict[Layer, Json] | None:
    rows = records(context.judgement, "budgetRow", value, "the budget report")
    if rows is None:
        return None
    by_layer = {layer_of(row): row for row in rows}
    complete = len(rows) == len(LAYERS) and all(layer in by_layer for layer in LAYERS)
    return by_layer if context.judgement.check(clause, complete, "one row for each layer", rows) else None


def check_budget_report(context: Context, value: object, clause: str = "budget.report") -> None:
    for layer, row in (budget_rows(context, value, clause) or {}).items():
        check_budget_row(context, clause, layer, row)


def check_unchanged(context: Context, step: Step, clause: str) -> None:
    """The call asked no approval, and left no trace in the entries or the audit trail."""
    context.judgement.check(clause, not step.reply.get("approvals"), "the gate is not asked", Said("it was"))
    if step.entries is not None and (listed := listed_entries(context, step.entries)) is not None:
        confirm(context, listed, clause)
    if step.audit is not None:
        rows = context.audit.read_unexplained(step.audit)
        context.judgement.check(clause, not rows, "no new audit row", rows)
