"""Rules on a query: what it finds, in what order, and what it may change."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from dsh_conformance.oracle.audit import Owed
from dsh_conformance.oracle.context import Context
from dsh_conformance.oracle.failures import check_code, is_integer
from dsh_conformance.oracle.judgement import UNKNOWN, LostTrack, Said, show
from dsh_conformance.oracle.shapes import records, result_of
from dsh_conformance.oracle.state import confirm, difference, listed_entries
from dsh_conformance.oracle.text import has_lone_surrogate, hits, may_be_refused
from dsh_conformance.oracle.transcript import Step
from dsh_conformance.vocabulary import MAX_PAGE, SCOPES, TRACKS, Entry, Json

_FILTER_FIELDS = {"track", "scope", "text", "limit"}


@dataclass
class Filter:
    given: Json
    options: Json

    def __post_init__(self) -> None:
        text, limit = self.given.get("text"), self.given.get("limit")
        self.text = (
            text
            if isinstance(text, str) and text and "\0" not in text and not has_lone_surrogate(text)
            else None
        )
        self.limit: int | None = (
            int(self.given["limit"]) if is_integer(limit) and self.given["limit"] > 0 else None
        )
        named = ((self.given.get("track"), TRACKS), (self.given.get("scope"), SCOPES))
        self.names_no_layer = any(name is not None and name not in names for name, names in named)
        self.hits_are_open = (
            self.names_no_layer
            or ("text" in self.given and (self.text is None or may_be_refused(self.text)))
            or None in self.given.values()
        )
        key = self.options.get("agentKey")
        self.agent: str | None = key if isinstance(key, str) and key else None
        self.agent_is_open = "agentKey" in self.options and self.agent is None
        self.may_fail = (
            self.hits_are_open
            or self.agent_is_open
            or ("limit" in self.given and self.limit is None)
            or not _FILTER_FIELDS.issuperset(self.given)
        )

    def passes(self, entry: Entry) -> bool | None:
        if self.hits_are_open:
            return None
        if self.given.get("track", entry["track"]) != entry["track"]:
            return False
        if self.given.get("scope", entry["scope"]) != entry["scope"]:
            return False
        return True if self.text is None else hits(self.text, entry["text"])


def judge_query(context: Context, step: Step) -> None:
    judgement = context.judgement
    given: Any = step.call.get("input", {})
    options: Any = step.call.get("options", {})
    if not isinstance(given, dict) or not isinstance(options, dict):
        given, options = {"text": None}, {}
    wanted = Filter(given, options)
    if wanted.names_no_layer:
        check_code(judgement, "query.input", "INVALID_INPUT", step.reply, "the track or the scope is unknown")
    possible: dict[str, Entry] = {}
    returned: list[Entry] | None = None
    if "result" in step.reply or not wanted.may_fail:
        sure, possible = _hits(context, wanted)
        if result_of(judgement, "query", step.reply):
            returned = _check_page(context, wanted, sure, possible, step.reply["result"])
            if isinstance(session := options.get("sessionId"), str) and session and not wanted.may_fail:
                context.audit.owes(Owed("audit.recalled", ("recalled",), session))
    listed = None if step.entries is None else listed_entries(context, step.entries)
    if listed is None:
        raise LostTrack
    _check_recalls(context, wanted, possible, returned, listed)
    confirm(context, listed, "query.read-only")


def _hits(context: Context, wanted: Filter) -> tuple[dict[str, Entry], dict[str, Entry]]:
    sure, possible = {}, {}
    for entry_id, entry in context.model.entries.items():
        passes = wanted.passes(entry)
        if passes is False:
            continue
        seen = context.model.agent_sees(wanted.agent, entry) if wanted.agent else True
        if wanted.agent_is_open and entry["agentKey"] != "":
            seen = None
        if seen is False:
            context.judgement.test("visibility.query")
            continue
        possible[entry_id] = entry
        if passes and seen:
            sure[entry_id] = entry
    return sure, possible


def _check_page(
    context: Context, wanted: Filter, sure: dict[str, Entry], possible: dict[str, Entry], result: Any
) -> list[Entry] | None:
    """Judge the result, and return the stored entries that it shows."""
    judgement, stored = context.judgement, context.model.entries
    complete = (
        isinstance(result, dict)
        and is_integer(result.get("total"))
        and isinstance(result.get("truncated"), bool)
    )
    if not judgement.check(
        "shape.result", complete, "entries, a whole `total` and a boolean `truncated`", result
    ):
        return None
    page = records(judgement, "entry", result.get("entries"), "`entries`")
    if page is None:
        return None
    ids = {entry["id"] for entry in page}
    if not judgement.check(
        "query.filter", len(ids) == len(page) and ids <= stored.keys(), "stored entries, each once", page
    ):
        return None
    shown = [stored[entry["id"]] for entry in page]
    for entry, before in zip(page, shown, strict=True):
        if (
            entry != before
            and {**before, "recallCount": before["recallCount"] + 1, "lastRecalled": UNKNOWN} != entry
        ):
            judgement.fail("query.read-only", *difference(before, entry))
    if _check_members(context, wanted, sure, possible, shown, result):
        _check_size(context, wanted, len(page), result)
        _check_order(context, shown, [entry for entry_id, entry in sure.items() if entry_id not in ids])
    return shown


def _check_members(
    context: Context,
    wanted: Filter,
    sure: dict[str, Entry],
    possible: dict[str, Entry],
    shown: list[Entry],
    result: Json,
) -> bool:
    judgement, total = context.judgement, result["total"]
    for entry in shown:
        if entry["id"] not in possible:
            clause = "query.filter" if wanted.passes(entry) is False else "visibility.query"
            judgement.fail(clause, f"the entry {show(entry['text'])} is no hit", Said("it was returned"))
            return False
    if len(sure) <= total <= len(possible):
        judgement.test("query.filter")
        return True
    ids = {entry["id"] for entry in shown}
    missing = [entry for entry_id, entry in sure.items() if entry_id not in ids]
    unfiltered = sum(wanted.passes(entry) is not False for entry in context.model.entries.values())
    page_is_full = len(shown) >= min(wanted.limit or MAX_PAGE, MAX_PAGE)
    if total < len(sure) and missing and not page_is_full:
        by_agent = {entry["agentKey"] for entry in missing}.isdisjoint(entry["agentKey"] for entry in shown)
        in_own_spelling = wanted.text is None or all(wanted.text in entry["text"] for entry in missing)
        clause = (
            "visibility.query"
            if by_agent and in_own_spelling and wanted.text is None and shown
            else "query.filter"
        )
        if wanted.limit is None and len(shown) == total >= 10:
            clause = "query.limit"
        elif (
            wanted.text
            and in_own_spelling
            and all(wanted.text.lower() not in e["text"].lower() for e in missing)
        ):
            clause = "match.exact"
        judgement.fail(
            clause, f"the entry {show(missing[0]['text'])} is a hit", Said(f"{total} hits without it")
        )
    else:
        clause = "visibility.query" if total == unfiltered > len(possible) else "query.limit"
        judgement.fail(clause, f"total is {len(sure)}", total)
    return False


def _check_size(context: Context, wanted: Filter, size: int, result: Json) -> None:
    judgement, total = context.judgement, result["total"]
    if total > MAX_PAGE and not judgement.check(
        "query.cap", size <= MAX_PAGE, f"at most {MAX_PAGE} entries", size
    ):
        return
    if wanted.limit is not None:
        judgement.same("query.limit", "the number of entries", min(wanted.limit, total, MAX_PAGE), size)
    elif "limit" not in wanted.given:
        judgement.check("query.limit", min(1, total) <= size <= total, f"from 1 to {total} entries", size)
    judgement.same(
        "query.limit", f"with {size} of {total} hits, truncated is", size < total, result["truncated"]
    )


def _rank(entry: Entry) -> tuple[int, int]:
    return entry["recallCount"], entry["updatedAt"]


def _check_order(context: Context, shown: list[Entry], left_out: list[Entry]) -> None:
    ranked = [*shown, max(left_out, key=_rank)] if left_out and shown else shown
    if any(UNKNOWN is value for entry in ranked for value in _rank(entry)):
        return
    for higher, lower in pairwise(ranked):
        if _rank(higher) < _rank(lower):
            expected = f"{show(lower['text'], 60)} (recallCount, updatedAt: {_rank(lower)}) ranks first"
            context.judgement.fail(
                "query.order", expected, Said(f"{show(higher['text'], 60)} {_rank(higher)} does")
            )
        elif _rank(higher) > _rank(lower):
            context.judgement.test("query.order")


def _check_recalls(
    context: Context,
    wanted: Filter,
    possible: dict[str, Entry],
    returned: list[Entry] | None,
    listed: dict[str, Entry],
) -> None:
    """Judge the recall counters, and bring the model's into line."""
    judgement, stored = context.judgement, context.model.entries
    shown = {entry["id"] for entry in returned or ()}
    for entry_id, before in stored.items():
        after = listed.get(entry_id)
        if after is None:
            continue
        count, time = after["recallCount"], after["lastRecalled"]
        unchanged = count == before["recallCount"] and time == before["lastRecalled"]
        is_due = entry_id in shown and wanted.text is not None and not wanted.hits_are_open
        if unchanged and not is_due:
            continue
        if entry_id in possible or entry_id in shown:
            _check_recall(context, before, count, time)
        elif returned is not None or not possible:
            judgement.fail("query.recall", *difference(before, after))
        stored[entry_id] = {**before, "recallCount": count, "lastRecalled": time}


def _check_recall(context: Context, before: Entry, count: int, time: int | None) -> None:
    judgement, earlier = context.judgement, before["lastRecalled"]
    if count != before["recallCount"] + 1 or time is None or not context.is_recent(time):
        expected = (
            f"{show(before['text'], 60)} has recallCount {before['recallCount'] + 1}, and lastRecalled is now"
        )
        judgement.fail("query.recall", expected, {"recallCount": count, "lastRecalled": time})
    judgement.test("query.recall")
    slept = context.stamp(before["id"], "lastRecalled")
    if slept and isinstance(earlier, int) and time == earlier and time is not UNKNOWN:
        # A coarse clock is legal, so only the store's own later times show that it has moved.
        times = (entry["createdAt"] for entry in context.model.entries.values())
        moved = any(isinstance(created, int) and created > earlier for created in times)
        judgement.check("query.recall", not moved, f"lastRecalled is later than {earlier}", time)
