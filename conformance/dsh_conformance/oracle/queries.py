"""Rules on what a query returns: which entries, how many, and in what order."""

from __future__ import annotations

from itertools import pairwise
from typing import Any

from dsh_conformance.oracle.audit_dues import Owed
from dsh_conformance.oracle.context import Context
from dsh_conformance.oracle.failures import check_code
from dsh_conformance.oracle.judgement import UNKNOWN, Judgement, LostTrack, Said, show
from dsh_conformance.oracle.model.store import member
from dsh_conformance.oracle.query_filter import Filter, QueryHits
from dsh_conformance.oracle.recalls import check_recalls
from dsh_conformance.oracle.shapes import is_integer, records, result_of
from dsh_conformance.oracle.state import confirm, difference, listed_entries
from dsh_conformance.oracle.transcript import Step
from dsh_conformance.vocabulary import MAX_PAGE, Entry, Json

_SMALLEST_LIKELY_DEFAULT_LIMIT = 10


def judge_query(context: Context, step: Step) -> None:
    judgement, wanted = context.judgement, Filter(step.call)
    if wanted.names_no_layer:
        check_code(judgement, "query.input", "INVALID_INPUT", step.reply, "the track or the scope is unknown")
    found, shown = QueryHits({}, {}, 0), None
    if ("result" in step.reply or not wanted.may_fail) and result_of(judgement, "query", step.reply):
        found = wanted.search(context.model)
        shown = _check_page(context, wanted, found, step.reply["result"])
        if wanted.session and not wanted.may_fail:
            context.audit.dues.owes(Owed("audit.recalled", ("recalled",), wanted.session))
    listed = None if step.entries is None else listed_entries(context, step.entries)
    if listed is None:
        raise LostTrack
    shown_ids = {entry["id"] for entry in shown or ()}
    is_unreadable = shown is None and "result" in step.reply
    may_count = context.model.entries.keys() if is_unreadable else found.possible.keys() | shown_ids
    check_recalls(
        context, listed, shown_ids if wanted.text and not wanted.hits_are_open else set(), may_count
    )
    confirm(context, listed, "query.read-only")


def _check_page(context: Context, wanted: Filter, found: QueryHits, result: Any) -> list[Entry] | None:
    """Judge the result, and return the stored entries that it shows."""
    judgement, stored = context.judgement, context.model.entries
    is_complete = is_integer(member(result, "total")) and isinstance(result.get("truncated"), bool)
    if not judgement.check("shape.result", is_complete, "a whole `total` and a boolean `truncated`", result):
        return None
    page = records(judgement, "entry", result.get("entries"), "`entries`")
    if page is None:
        return None
    ids = {entry["id"] for entry in page}
    if len(ids) < len(page) or not ids <= stored.keys():
        judgement.fail("query.filter", "stored entries, each once", [entry["text"] for entry in page])
        return None
    shown = [stored[entry["id"]] for entry in page]
    for entry, before in zip(page, shown, strict=True):
        counted = {**before, "recallCount": before["recallCount"] + 1, "lastRecalled": UNKNOWN}
        if entry != before and counted != entry:
            judgement.fail("query.read-only", *difference(before, entry))
    left_out = [entry for entry_id, entry in found.sure.items() if entry_id not in ids]
    if _has_only_hits(judgement, wanted, found, shown) and _counts_hits(
        judgement, wanted, found, left_out, result
    ):
        _check_size(judgement, wanted, len(page), result)
        _check_order(judgement, shown, left_out)
    return shown


def _has_only_hits(judgement: Judgement, wanted: Filter, found: QueryHits, shown: list[Entry]) -> bool:
    for entry in shown:
        if entry["id"] not in found.possible:
            clause = "query.filter" if wanted.passes(entry) is False else "visibility.query"
            judgement.fail(clause, f"the entry {show(entry['text'])} is no hit", Said("it was returned"))
            return False
    return True


def _counts_hits(
    judgement: Judgement, wanted: Filter, found: QueryHits, left_out: list[Entry], result: Json
) -> bool:
    total, size = result["total"], len(result["entries"])
    if len(found.sure) <= total <= len(found.possible):
        judgement.test("query.filter")
        if found.hidden or (wanted.agent is None and any(entry["agentKey"] for entry in found.sure.values())):
            judgement.test("visibility.query")
        return True
    page_is_full = size >= min(wanted.limit or _SMALLEST_LIKELY_DEFAULT_LIMIT, MAX_PAGE)
    if total < len(found.sure) and left_out and not page_is_full:
        expected = f"the entry {show(left_out[0]['text'])} is a hit"
        judgement.fail(_why_missed(wanted, left_out, size > 0), expected, Said(f"{total} hits without it"))
    else:
        counts_hidden = found.hidden and total == len(found.possible) + found.hidden
        judgement.fail(
            "visibility.query" if counts_hidden else "query.limit", f"total is {len(found.sure)}", total
        )
    return False


def _why_missed(wanted: Filter, missed: list[Entry], found_some: bool) -> str:
    text = wanted.text
    if text and all(text in entry["text"] and text.lower() not in entry["text"].lower() for entry in missed):
        return "match.exact"
    all_shared = all(entry["agentKey"] == "" for entry in missed)
    all_private = all(entry["agentKey"] != "" for entry in missed)
    is_plain = text is None or (text.isalnum() and all(text in entry["text"].split() for entry in missed))
    by_owner = (all_private or all_shared) if wanted.agent else (all_private and found_some)
    return "visibility.query" if by_owner and is_plain and (text or "").isascii() else "query.filter"


def _check_size(judgement: Judgement, wanted: Filter, size: int, result: Json) -> None:
    total = result["total"]
    if total > MAX_PAGE and not judgement.check(
        "query.cap", size <= MAX_PAGE, f"at most {MAX_PAGE} entries", size
    ):
        return
    if wanted.limit is not None:
        judgement.same("query.limit", "the number of entries is", min(wanted.limit, total, MAX_PAGE), size)
    elif not wanted.has_limit:
        judgement.check("query.limit", min(1, total) <= size <= total, f"from 1 to {total} entries", size)
    judgement.same(
        "query.limit", f"with {size} of {total} hits, truncated is", size < total, result["truncated"]
    )


def _rank(entry: Entry) -> tuple[int, int]:
    return entry["recallCount"], entry["updatedAt"]


def _check_order(judgement: Judgement, shown: list[Entry], left_out: list[Entry]) -> None:
    if any(
        value is UNKNOWN
        for entry in shown + left_out
        for value in map(entry.get, ("recallCount", "updatedAt"))
    ):
        return
    ranked = [*shown, max(left_out, key=_rank)] if left_out and shown else shown
    for higher, lower in pairwise(ranked):
        if _rank(higher) < _rank(lower):
            first, second = (f"{show(entry['text'], 60)} {_rank(entry)}" for entry in (lower, higher))
            judgement.fail(
                "query.order",
                f"by (recallCount, updatedAt), {first} ranks above {second}",
                Said("it did not"),
            )
        elif _rank(higher) > _rank(lower):
            judgement.test("query.order")
