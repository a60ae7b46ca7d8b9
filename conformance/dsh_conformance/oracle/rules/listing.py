"""Holds a listing of the entries to the model, under the caller's clause, and then takes it as the truth."""

from dsh_conformance.oracle.judgement import Judge
from dsh_conformance.oracle.model.store import Unlisted, Writer
from dsh_conformance.oracle.rules import entries, shapes, visibility
from dsh_conformance.oracle.wording import difference
from dsh_conformance.vocabulary import Entry, Reply
from dsh_fixtures.clause_ids import ClauseId


def read_listing(judge: Judge, reply: Reply | None) -> dict[str, Entry] | None:
    """The listed entries by id. None if there was no listing, or none that is of use."""
    if reply is None or not shapes.succeeded(judge, "listEntries", reply):
        return None
    listed = shapes.stored_entries(judge, reply["result"], "the result of listEntries", is_listing=True)
    return None if listed is None else entries.by_id(judge, listed)


def check_listing(
    judge: Judge, reply: Reply | None, clause: ClauseId | None, writer: Writer | None = None
) -> bool:
    """Return whether there was a listing to check."""
    listed = read_listing(judge, reply)
    if listed is not None:
        check_entries(judge, listed, clause, writer)
    return listed is not None


def check_entries(
    judge: Judge, listed: dict[str, Entry], clause: ClauseId | None, writer: Writer | None = None
) -> None:
    """With a writer, a change beyond its reach is a fault of visibility. With no clause, no other counts."""
    model, unlisted = judge.model, judge.model.unlisted
    for entry_id in differing_ids(model.entries, listed):
        expected, actual = model.entries.get(entry_id), listed.get(entry_id)
        words, was_written = difference(expected, actual), entry_id in unlisted.by_entry
        # After a write with no listing, a change need not be this writer's doing.
        is_side_effect = not was_written and unlisted.other_entries is None
        if (
            writer
            and expected
            and is_side_effect
            and not visibility.check_within_reach(judge, writer, expected, *words)
        ):
            continue
        if clause is not None:
            is_lost = expected and (actual is None or actual["text"] != expected["text"])
            broken = unlisted.by_entry.get(entry_id) or unlisted.other_entries or clause
            judge.fail(broken, *words, "harm" if is_lost else None)
            if expected and actual and was_written:
                entries.check_listed_text(judge, expected, actual)
    if clause is not None:
        judge.test(clause, unlisted.other_entries or clause, *unlisted.by_entry.values())
    model.entries, model.unlisted = listed, Unlisted()


def differing_ids(expected: dict[str, Entry], actual: dict[str, Entry]) -> list[str]:
    if expected == actual:
        return []
    return [entry_id for entry_id in {**expected, **actual} if expected.get(entry_id) != actual.get(entry_id)]
