"""Rules on the recall counters, which are all that a query may change."""

from __future__ import annotations

from collections.abc import Collection

from dsh_conformance.oracle.context import Context
from dsh_conformance.oracle.judgement import UNKNOWN, show
from dsh_conformance.oracle.state import difference
from dsh_conformance.vocabulary import Entry

_COUNTERS = ("recallCount", "lastRecalled")


def check_recalls(
    context: Context, listed: dict[str, Entry], due: Collection[str], may_count: Collection[str]
) -> None:
    """Judge the counters in a listing, and bring the model's into line."""
    stored = context.model.entries
    for entry_id, before in stored.items():
        after = listed.get(entry_id)
        if after is None or (entry_id not in due and all(before[name] == after[name] for name in _COUNTERS)):
            continue
        counters = {name: after[name] for name in _COUNTERS}
        if entry_id in may_count:
            _check_one_more(context, before, counters)
        else:
            context.judgement.fail("query.recall", *difference(before, {**before, **counters}))
        stored[entry_id] = {**before, **counters}


def _check_one_more(context: Context, before: Entry, counters: Entry) -> None:
    judgement, count, time = context.judgement, before["recallCount"] + 1, counters["lastRecalled"]
    if counters["recallCount"] != count or time is None or not context.is_recent(time):
        expected = f"{show(before['text'], 60)} has recallCount {count}, and lastRecalled is now"
        judgement.fail("query.recall", expected, counters)
    judgement.test("query.recall")
    earlier = before["lastRecalled"]
    if (
        context.stamp(before["id"], "lastRecalled")
        and isinstance(earlier, int)
        and time is not UNKNOWN
        and time == earlier
    ):
        # A coarse clock is legal, so only the store's own later times show that it has moved.
        times = (entry["createdAt"] for entry in context.model.entries.values())
        moved = any(isinstance(created, int) and created > earlier for created in times)
        judgement.check("query.recall", not moved, f"lastRecalled is later than {earlier}", time)
