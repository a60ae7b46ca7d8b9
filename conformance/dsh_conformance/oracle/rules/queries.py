"""Rules on queries: which entries they return, how many, in what order, and the recalls that they count."""

from collections import Counter
from collections.abc import Collection
from itertools import pairwise

from dsh_conformance.oracle.judgement import MALFORMED, Judge, LostTrack
from dsh_conformance.oracle.model.query import Query, QueryHits
from dsh_conformance.oracle.model.request import Refusal
from dsh_conformance.oracle.model.store import Model
from dsh_conformance.oracle.model.values import UNKNOWN, member
from dsh_conformance.oracle.rules import audit, listing, match, shapes, visibility
from dsh_conformance.oracle.transcript import Step
from dsh_conformance.oracle.wording import Phrase, difference, outcome_of, show
from dsh_conformance.vocabulary import MAX_PAGE, Entry, Json, Reply
from dsh_fixtures.clause_ids import ClauseId

_SMALLEST_LIKELY_DEFAULT_LIMIT = 10
_COUNTERS = ("recallCount", "lastRecalled")
_NO_LAYER = Refusal("query.input", "INVALID_INPUT", "the track or the scope is unknown")


def check_query(judge: Judge, step: Step) -> None:
    must_count, may_count = check_reply(judge, step)
    listed = listing.read_listing(judge, step.entries)
    if listed is None:
        raise LostTrack
    _check_recalls(judge, listed, must_count, may_count)
    listing.check_entries(judge, listed, "query.read-only")


def check_reply(judge: Judge, step: Step) -> tuple[Collection[str], Collection[str]]:
    """Return the ids of the entries that have to gain a recall, and of those that may."""
    query, reply = Query(step.call), step.reply
    if query.names_no_layer:
        shapes.check_code(judge, _NO_LAYER, reply)
    if "result" not in reply:
        open_codes = {"INVALID_INPUT"} if query.may_be_refused else set()
        if not query.may_fail_anyhow and outcome_of(reply) not in open_codes:
            shapes.fail_valid_call(judge, "query", open_codes, reply)
        return (), ()
    found = query.search(judge.model)
    shown = _check_page(judge, query, found, reply["result"])
    if query.session and not (query.may_fail_anyhow or query.may_be_refused):
        audit.expect_recall(judge, query.session)
    if shown is None:
        return (), judge.model.entries.keys()
    ids = {entry["id"] for entry in shown}
    return ids if query.text and not query.hits_are_open else (), found.possible.keys() | ids


def check_listing(judge: Judge, reply: Reply) -> None:
    listing.check_listing(judge, reply, "query.read-only")


# The page


def _check_page(judge: Judge, query: Query, found: QueryHits, result: Json) -> list[Entry] | None:
    """Judge the result, and return the stored entries that it shows."""
    stored, page = judge.model.entries, shapes.read_page(judge, result)
    if page is None:
        return None
    ids = {entry["id"] for entry in page}
    if len(ids) < len(page) or not ids <= stored.keys():
        judge.fail("query.filter", "stored entries, each once", [entry["text"] for entry in page])
        return None
    shown = [stored[entry["id"]] for entry in page]
    for entry, before in zip(page, shown, strict=True):
        counted = {**before, "recallCount": before["recallCount"] + 1, "lastRecalled": UNKNOWN}
        if entry != before and counted != entry:
            judge.fail("query.read-only", *difference(before, entry))
    left_out = [entry for entry_id, entry in found.sure.items() if entry_id not in ids]
    if _has_only_hits(judge, query, found, shown):
        hits = _count_hits(judge, query, found, left_out, result)
        if hits is not None:
            _check_size(judge, query, hits, result)
            _check_order(judge, shown, left_out)
    return shown


def _has_only_hits(judge: Judge, query: Query, found: QueryHits, shown: list[Entry]) -> bool:
    for entry in shown:
        if entry["id"] not in found.possible:
            clause = visibility.explaining_a_false_hit(query, entry) or "query.filter"
            judge.fail(clause, f"the entry {show(entry['text'])} is no hit", Phrase("it was returned"))
            return False
    return True


def _count_hits(
    judge: Judge, query: Query, found: QueryHits, left_out: list[Entry], result: Json
) -> int | None:
    """Judge `total`, and return the number of hits. None means that the store has found other hits."""
    total, size, least = result["total"], len(result["entries"]), len(found.sure)
    if least <= total <= len(found.possible):
        judge.test("query.filter", "query.total" if left_out else "query.limit")
        visibility.note_right_total(judge, query, found)
        return int(total)
    page_is_full = size >= min(query.limit or _SMALLEST_LIKELY_DEFAULT_LIMIT, MAX_PAGE)
    # With no limit given, a short page that calls itself truncated may come from a small default.
    is_cut = page_is_full or (query.limit is None and result["truncated"])
    if total < least and left_out and not is_cut:
        clause = (
            match.explaining_a_missed_hit(query.text, left_out)
            or visibility.explaining_a_missed_hit(query, left_out, size > 0)
            or "query.filter"
        )
        judge.fail(
            clause, f"the entry {show(left_out[0]['text'])} is a hit", Phrase(f"{total} hits without it")
        )
    elif clause_by_owner := visibility.explaining_a_total(found, total):
        judge.fail(clause_by_owner, f"total is {least}", total)
    elif left_out or (is_cut and size < len(found.possible)):
        judge.fail("query.total", f"total is {least}", total)
        return size + len(left_out) if least == len(found.possible) else None
    else:
        judge.fail("query.limit", f"total is {least}", total)
    return None


def _check_size(judge: Judge, query: Query, hits: int, result: Json) -> None:
    size, truncated = len(result["entries"]), result["truncated"]
    could_pass_the_cap = min(hits, query.limit or size) > MAX_PAGE or size > MAX_PAGE
    if could_pass_the_cap and not judge.check(
        "query.cap", size <= MAX_PAGE, f"at most {MAX_PAGE} entries", size
    ):
        return
    if query.limit is not None:
        judge.same("query.limit", "the number of entries is", min(query.limit, hits, MAX_PAGE), size)
    elif not query.has_limit:
        judge.check("query.limit", min(1, hits) <= size <= hits, f"from 1 to {hits} entries", size)
    # To leave hits out in silence misleads the caller. To suspect more than there are only costs it a call.
    clause: ClauseId = "query.limit" if size < hits else "query.total"
    judge.same(clause, f"with {size} of {hits} hits, truncated is", size < hits, truncated)


def _rank(entry: Entry) -> tuple[int, int]:
    return entry["recallCount"], entry["updatedAt"]


def _check_order(judge: Judge, shown: list[Entry], left_out: list[Entry]) -> None:
    if any(value is UNKNOWN for entry in shown + left_out for value in _rank(entry)):
        if judge.judgement.has_malformed_fields:
            judge.cannot_test("query.order", MALFORMED)
        return
    ranked = [*shown, max(left_out, key=_rank)] if left_out and shown else shown
    for higher, lower in pairwise(ranked):
        if _rank(higher) < _rank(lower):
            first, second = (f"{show(entry['text'], 60)} {_rank(entry)}" for entry in (lower, higher))
            expected = f"{first} ranks above {second} by recallCount, then updatedAt"
            judge.fail("query.order", expected, Phrase("it does not"))
        elif _rank(higher) > _rank(lower):
            judge.test("query.order")


# The recall counters, which are all that a query may change


def _check_recalls(
    judge: Judge, listed: dict[str, Entry], must_count: Collection[str], may_count: Collection[str]
) -> None:
    """Judge the counters in a listing, and bring the model's into line."""
    stored = judge.model.entries
    if len(may_count) < len(stored) and not judge.judgement.has_malformed_fields:
        judge.test("query.recall")
    for entry_id, before in stored.items():
        after = listed.get(entry_id)
        if after is None or (
            entry_id not in must_count and all(before[name] == after[name] for name in _COUNTERS)
        ):
            continue
        counters = {name: after[name] for name in _COUNTERS}
        if entry_id in may_count:
            _check_one_more(judge, before, counters)
        else:
            judge.fail("query.recall", *difference(before, {**before, **counters}))
        stored[entry_id] = {**before, **counters}


def _check_one_more(judge: Judge, before: Entry, counters: Entry) -> None:
    count, time, earlier = before["recallCount"] + 1, counters["lastRecalled"], before["lastRecalled"]
    is_counted = counters["recallCount"] == count
    expected = "" if is_counted else f"{show(before['text'], 60)} has recallCount {count}"
    judge.check("query.recall", is_counted, expected, counters["recallCount"])
    is_now = time is not None and judge.clock.is_recent(time)
    judge.check("query.recall", is_now, "lastRecalled is now, in epoch milliseconds", time)
    has_slept = judge.clock.stamp(before["id"], "lastRecalled")
    if has_slept and isinstance(earlier, int) and time is not UNKNOWN and time == earlier:
        # A coarse clock is legal, so only the store's own later times show that it has moved.
        times = (entry["createdAt"] for entry in judge.model.entries.values())
        moved = any(isinstance(created, int) and created > earlier for created in times)
        judge.check("query.recall", not moved, f"lastRecalled is later than {earlier}", time)


def check_recalls_of_several(judge: Judge, start: Model, calls: list[Step], listed: dict[str, Entry]) -> None:
    """After queries that ran at the same time, each has counted what it returned. Then update the model."""
    asked = [step for step in calls if step.call["op"] == "query"]
    pages = [member(step.reply.get("result"), "entries") for step in asked if Query(step.call).text]
    returned = Counter(str(member(entry, "id")) for page in pages if isinstance(page, list) for entry in page)
    stored = judge.model.entries
    for entry_id in stored.keys() & listed.keys() if asked else ():
        entry, first = listed[entry_id], start.entries.get(entry_id, {"recallCount": 0, "version": 1})
        stored[entry_id] = {**stored[entry_id], **{name: entry[name] for name in _COUNTERS}}
        # A replace may reset the counters.
        if entry["version"] == first["version"]:
            least, most = first["recallCount"] + returned[entry_id], first["recallCount"] + len(asked)
            expected = (
                f"{show(entry['text'], 60)} has been recalled {least} times or more, and at most {most}"
            )
            judge.check("query.recall", least <= entry["recallCount"] <= most, expected, entry["recallCount"])
