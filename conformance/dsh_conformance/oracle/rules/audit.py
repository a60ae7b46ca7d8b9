"""Rules on the audit trail: the rows that calls leave, and that rows stay, come in order and can be paged."""

from collections import Counter
from functools import partial

from dsh_conformance.oracle.judgement import MALFORMED, Judge
from dsh_conformance.oracle.model.attempt import Attempt, Change
from dsh_conformance.oracle.model.request import Request
from dsh_conformance.oracle.model.trail import ExpectedRow, Row, Unread, Written
from dsh_conformance.oracle.model.values import UNKNOWN, StandIn
from dsh_conformance.oracle.rules import shapes
from dsh_conformance.oracle.transcript import AUDIT_EVERYTHING
from dsh_conformance.oracle.wording import Phrase, show
from dsh_conformance.vocabulary import ALLOWED, CORE_WRITES, Entry, Reply
from dsh_fixtures.clause_ids import ClauseId

_WITH_ONE_ROW = ("add", "replace", "remove")
_DENIED_IMPORT = ("seed-denied", "import-denied", "importEnvelope-denied")


# What a call leaves. It is checked at the next read of the whole trail.


def expect_write(judge: Judge, attempt: Attempt, change: Change) -> None:
    op, session = attempt.request.op, attempt.request.writer.session
    audited = change.made if op == "replace" else change.gone + change.made
    if any(isinstance(entry["id"], StandIn) for entry in audited):
        judge.trail.unread.allows_anything = True
        for unseen in ("audit.write", "audit.consolidate", "audit.outcome", "audit.source"):
            judge.cannot_test(unseen, MALFORMED)
    elif audited:
        approved = bool(attempt.approvals) and attempt.answer == ALLOWED
        clause = judge.counted_as("audit.write")
        judge.trail.unread.written.append(Written(judge.step, clause, op, session, audited, approved))


def expect_denial(judge: Judge, request: Request) -> None:
    actions = _DENIED_IMPORT if request.op == "importEnvelope" else (f"{request.op}-denied",)
    clause, session = judge.counted_as("audit.denied"), request.writer.session
    judge.trail.unread.expected.append(
        ExpectedRow(judge.step, clause, actions, session, "audit.denied-session")
    )


def expect_recall(judge: Judge, session: str) -> None:
    row = ExpectedRow(judge.step, "audit.recalled", ("recalled",), session, "audit.recalled")
    judge.trail.unread.expected.append(row)


def expect_no_success_row(judge: Judge) -> None:
    judge.trail.unread.failed_steps.append(judge.step)


def _check_new_rows(judge: Judge, new: list[Row]) -> None:
    trail, unread = judge.trail, judge.trail.unread
    by_entry: dict[object, list[Row]] = {}
    for row in new:
        by_entry.setdefault(row["entryId"], []).append(row)
    for written in unread.written:
        _check_written(_judge_of(judge, written), written, new, by_entry)
    spare = list(new)
    for expected in unread.expected:
        _take_row(judge.at(expected.step), expected, spare, new)
    if unread.failed_steps and not unread.allows_anything:
        judge.test("audit.truthful")
        touched = {entry["id"] for written in unread.written for entry in written.entries}
        # A row with no entry id may be the summary of a write that did succeed.
        touched |= {None} if touched else set()
        # A write that lost a race may have had the same entry as the one that won.
        sessions = [None, *(written.session for written in unread.written)]
        stray = [row for row in spare if row["entryId"] not in touched or row["sessionId"] not in sessions]
        trail.left_by_failures += [(unread.failed_steps[-1], row) for row in stray]
    elif unread.written:
        trail.success_kinds.update(
            (row["action"], row["outcome"]) for row in new if row["action"] in CORE_WRITES
        )


def _judge_of(judge: Judge, written: Written) -> Judge:
    """A missing row counts under the clause that it would have counted under at the write."""
    return judge.at(written.step).under(
        lambda clause: judge.counted_as(written.clause if clause == "audit.write" else clause)
    )


def _check_written(judge: Judge, written: Written, new: list[Row], by_entry: dict[object, list[Row]]) -> None:
    if written.op == "consolidate":
        if not judge.check("audit.write", new, "at least one row", partial(_actions, new)):
            return
        sessions = [row["sessionId"] for row in new]
        expected = f"a row with the sessionId {show(written.session)}"
        judge.check("audit.consolidate", written.session in sessions, expected, sessions)
    for entry in written.entries:
        rows = by_entry.get(entry["id"]) or by_entry.get(UNKNOWN, [])
        if written.op != "consolidate":
            rows = _rows_for(judge, written, entry, rows, new)
        if not rows:
            continue
        sources, outcomes = [row["source"] for row in rows], [row["outcome"] for row in rows]
        judge.check("audit.source", any(sources), "a source that is not null or empty", sources)
        if written.approved:
            quoted = any(outcome is UNKNOWN or ALLOWED in (outcome or "") for outcome in outcomes)
            judge.check("audit.outcome", quoted, f"an outcome that contains {ALLOWED}", outcomes)
        if len(rows) == 1:
            judge.trail.success_kinds.add((rows[0]["action"], rows[0]["outcome"]))


def _rows_for(judge: Judge, written: Written, entry: Entry, rows: list[Row], new: list[Row]) -> list[Row]:
    """Of the rows with this entry's id, those that record the write."""
    op = written.op
    wanted = {
        "track": entry["track"],
        "scope": entry["scope"],
        "text": entry["text"],
        "sessionId": written.session,
    }
    wanted |= {"action": op} if op in _WITH_ONE_ROW else {}
    right = [
        row for row in rows if row["text"] == entry["text"] and row["outcome"] and {**row, **wanted} == row
    ]
    if not right:
        own = next((row for row in rows if row["action"] == op), rows[0] if rows else {})
        if wrong := [name for name in wanted if own and own[name] != wanted[name]]:
            due, found = ({name: each[name] for name in wrong} for each in (wanted, own))
            judge.fail("audit.write", f"the entry's audit row has {show(due)}", found)
        else:
            expected = "an audit row with the entry's id and an outcome"
            judge.fail("audit.write", expected, own or partial(_actions, new))
        return right
    is_alone = op in _WITH_ONE_ROW and len(judge.trail.unread.written) == 1
    repeated = is_alone and len({row["outcome"] for row in right}) < len(right)
    judge.check("audit.write", not repeated, f"one {op} row", partial(_actions, new))
    return right


def _take_row(judge: Judge, expected: ExpectedRow, spare: list[Row], new: list[Row]) -> None:
    rows = [row for row in spare if row["action"] in expected.actions]
    if not judge.check(
        expected.clause, rows, f"a row with the action {expected.actions[0]}", partial(_actions, new)
    ):
        return
    row = next((row for row in rows if row["sessionId"] == expected.session), rows[0])
    spare.remove(row)
    if expected.session is not None:
        what = f"the {expected.actions[0]} row has the sessionId"
        judge.same(expected.session_clause, what, expected.session, row["sessionId"])


def check_rows_of_failures(judge: Judge) -> None:
    """Judged at the end of a case, once it is known what this store writes on success."""
    for step, row in judge.trail.left_by_failures:
        looks_successful = (row["action"], row["outcome"]) in judge.trail.success_kinds or (
            row["action"] in CORE_WRITES and row["outcome"] == ALLOWED and row["entryId"] is not None
        )
        if looks_successful and row["action"] is not UNKNOWN and row["outcome"] is not UNKNOWN:
            judge.at(step).fail("audit.truthful", "no row that reads as a successful write", row)


def _actions(rows: list[Row]) -> Phrase:
    return Phrase(
        f"new rows with the actions {show([row['action'] for row in rows])}" if rows else "no new row"
    )


# Reads of the trail


def check_trail(judge: Judge, reply: Reply, kept: ClauseId = "audit.append-only") -> list[Row]:
    """Judge a read of the whole trail, and return the rows that are new."""
    trail = judge.trail
    before, trail.rows = trail.rows, _read_rows(judge, reply)
    new: list[Row] = []
    if trail.rows is None:
        trail.batches.clear()
    else:
        new = _beyond(judge, before, trail.rows, kept) if before else trail.rows
        if new:
            _check_seq(judge, new)
            trail.batches.append(new)
        if before is not None and trail.unread:
            _check_new_rows(judge, new)
    trail.unread = Unread()
    return new


def rows_left_by_last_call(judge: Judge, reply: Reply) -> list[Row]:
    """Judge a read of the whole trail, and return the new rows that only the last call can have left."""
    trail = judge.trail
    is_clean_slate = trail.rows is not None and trail.is_current
    # A store may audit the reads that the runner adds, and then it has done so since the first of them.
    routine = {row["action"] for batch in trail.batches[:2] for row in batch if row["entryId"] is None}
    new = check_trail(judge, reply)
    return [row for row in new if row["action"] not in routine] if is_clean_slate else []


def check_page(judge: Judge, limit: object, reply: Reply) -> None:
    if limit == AUDIT_EVERYTHING:
        check_trail(judge, reply)
    elif isinstance(limit, int) and limit > 0:
        page = _read_rows(judge, reply)
        if page is not None and judge.trail.rows is not None and not judge.trail.unread:
            _check_newest(judge, limit, page)


def _check_newest(judge: Judge, limit: int, page: list[Row]) -> None:
    known = [row for batch in judge.trail.batches for row in sorted(batch, key=lambda row: row["seq"])]
    places = {_identity(row): place for place, row in enumerate(known)}
    # A store may audit its reads, so the page can hold rows that were not there a moment ago.
    old = [places[identity] for identity in map(_identity, page) if identity in places]
    is_newest = all(place >= len(known) - len(old) for place in old)
    holds = is_newest and min(limit, len(known)) <= len(page) <= limit
    actual = Phrase(f"{len(page)} rows, with seq {show([row['seq'] for row in page])}")
    if not holds or len(known) > limit:
        judge.check("audit.limit", holds, f"the newest {limit} of {len(known)} rows", actual)


def _read_rows(judge: Judge, reply: Reply) -> list[Row] | None:
    if not shapes.succeeded(judge, "auditList", reply):
        return None
    return shapes.records(judge, shapes.AUDIT_ROW, reply["result"], "the result of auditList")


def _identity(row: Row) -> tuple[object, ...]:
    return tuple(row[name] for name in sorted(row))


def _beyond(judge: Judge, before: list[Row], rows: list[Row], kept: ClauseId) -> list[Row]:
    """Check that the earlier rows are all still there, and return the others."""
    judge.test(kept)
    added = len(rows) - len(before)
    if added >= 0 and rows[added:] == before:
        return rows[:added]
    if rows[: len(before)] == before:
        return rows[len(before) :]
    unseen = Counter(map(_identity, before))
    new = []
    for row in rows:
        identity = _identity(row)
        unseen[identity] -= 1
        if unseen[identity] < 0:
            new.append(row)
    lost = [row for row in before if unseen[_identity(row)] > 0]
    if due := [row for row in lost if _is_due(row)]:
        judge.fail(kept, f"this row stays as it is: {show(due[0])}", Phrase("it changed or vanished"))
        judge.trail.unread.allows_anything = True
        judge.trail.batches.clear()
        return rows
    if lost:
        remaining = ([row for row in batch if row not in lost] for batch in judge.trail.batches)
        judge.trail.batches = [batch for batch in remaining if batch]
    return new


def _is_due(row: Row) -> bool:
    """Whether §6 asks for such a row. A store may drop those that it was free not to write."""
    action = str(row["action"])
    return row["entryId"] is not None or action in ("consolidate", "recalled") or action.endswith("-denied")


def _check_seq(judge: Judge, new: list[Row]) -> None:
    numbers = [row["seq"] for row in new if row["seq"] is not UNKNOWN]
    if numbers and judge.trail.batches:
        last = max(row["seq"] for row in judge.trail.batches[-1])
        holds = min(numbers) > last and len(set(numbers)) == len(numbers)
        judge.check("audit.seq", holds, f"distinct seq numbers above {last}", numbers)
