"""The audit rules: each call leaves the rows that it owes, and no row ever changes."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from dsh_conformance.oracle.judgement import UNKNOWN, Judgement, Said, show
from dsh_conformance.oracle.shapes import records, result_of
from dsh_conformance.vocabulary import ALLOWED, CORE_WRITES, Entry, Json, Reply

Row = Json


class Written(NamedTuple):
    op: str
    session: str | None
    entries: list[Entry]
    approved: bool
    """The suite's own gate gave the answer, so the row should quote it."""


class Owed(NamedTuple):
    """A row with one of these actions, for this session if one is named."""

    clause: str
    actions: tuple[str, ...]
    session: str | None = None


def _identity(row: Row) -> tuple[object, ...]:
    return tuple(value for _, value in sorted(row.items()))


def _actions(rows: list[Row]) -> Said:
    return Said(
        f"new rows with the actions {show([row['action'] for row in rows])}" if rows else "no new row"
    )


@dataclass
class AuditTrail:
    judgement: Judgement
    rows: list[Row] | None = None
    """The rows at the last read. None while they are unknown."""
    _batches: list[list[Row]] = field(default_factory=list)
    _written: list[tuple[int | None, Written]] = field(default_factory=list)
    _owed: list[tuple[int | None, Owed]] = field(default_factory=list)
    _failed_steps: list[int | None] = field(default_factory=list)
    _unruled: bool = False
    _success_kinds: set[tuple[object, object]] = field(default_factory=set)
    _suspects: list[tuple[int | None, Row]] = field(default_factory=list)

    def wrote(self, written: Written) -> None:
        self._written.append((self.judgement.step, written))

    def owes(self, owed: Owed) -> None:
        self._owed.append((self.judgement.step, owed))

    def write_failed(self) -> None:
        self._failed_steps.append(self.judgement.step)

    def anything_may_follow(self) -> None:
        self._unruled = True

    def read(self, reply: Reply, kept: str = "audit.append-only") -> list[Row]:
        """Judge a read of the whole trail, and return the rows that are new."""
        before, self.rows = self.rows, self._rows_of(reply)
        new: list[Row] = []
        if self.rows is not None:
            new = self.rows if before is None else self._new_rows(before, self.rows, kept)
            if new:
                self._check_seq(new)
                self._batches.append(new)
            if before is not None:
                self._settle(new)
        self._written, self._owed, self._failed_steps, self._unruled = [], [], [], False
        return new

    def read_unexplained(self, reply: Reply) -> list[Row]:
        """Judge a read of the whole trail, and return the new rows that only the last call can have left."""
        is_clean_slate = self.rows is not None and not self._is_behind()
        # A store may audit the reads that the runner adds, and then it has done so since the first of them.
        routine = {row["action"] for batch in self._batches[:2] for row in batch if row["entryId"] is None}
        new = self.read(reply)
        return [row for row in new if row["action"] not in routine] if is_clean_slate else []

    def _is_behind(self) -> bool:
        return bool(self._written or self._owed or self._failed_steps or self._unruled)

    def read_newest(self, reply: Reply, limit: int) -> None:
        page = self._rows_of(reply)
        if page is None or self.rows is None or self._is_behind():
            return
        known = [row for batch in self._batches for row in sorted(batch, key=lambda row: row["seq"])]
        # A store may audit its reads, so the page can hold rows that were not there a moment ago.
        old = [row for row in page if row in known]
        is_newest = all(row in known[len(known) - len(old) :] for row in old)
        holds = is_newest and min(limit, len(known)) <= len(page) <= limit
        actual = Said(f"{len(page)} rows, with seq {show([row['seq'] for row in page])}")
        self.judgement.check("audit.limit", holds, f"the newest {limit} of {len(known)} rows", actual)

    def conclude(self) -> None:
        """Judge the rows left by failed writes, now that it is known what this store writes on success."""
        for step, row in self._suspects:
            looks_successful = (row["action"], row["outcome"]) in self._success_kinds or (
                row["action"] in CORE_WRITES and row["outcome"] == ALLOWED and row["entryId"] is not None
            )
            if looks_successful and UNKNOWN is not row["action"] and UNKNOWN is not row["outcome"]:
                self.judgement.step = step
                self.judgement.fail("audit.truthful", "no row that reads as a successful write", row)

    def _rows_of(self, reply: Reply) -> list[Row] | None:
        if not result_of(self.judgement, "auditList", reply):
            return None
        return records(self.judgement, "auditRow", reply["result"], "the result of auditList")

    def _new_rows(self, before: list[Row], rows: list[Row], kept: str) -> list[Row]:
        if not before:
            return rows
        self.judgement.test(kept)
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
        if lost := [row for row in before if unseen[_identity(row)] > 0]:
            self.judgement.fail(
                kept, f"this row stays as it is: {show(lost[0])}", Said("it changed or vanished")
            )
            self._unruled = True
            self._batches.clear()
            return rows
        return new

    def _check_seq(self, new: list[Row]) -> None:
        numbers = [row["seq"] for row in new if row["seq"] is not UNKNOWN]
        if numbers and self._batches:
            last = max(row["seq"] for row in self._batches[-1])
            holds = min(numbers) > last and len(set(numbers)) == len(numbers)
            self.judgement.check("audit.seq", holds, f"distinct seq numbers above {last}", numbers)

    def _settle(self, new: list[Row]) -> None:
        judgement, reading_step = self.judgement, self.judgement.step
        by_entry: dict[object, list[Row]] = {}
        for row in new:
            by_entry.setdefault(row["entryId"], []).append(row)
        spare = list(new)
        for judgement.step, written in self._written:
            self._check_written(written, new, by_entry)
        for judgement.step, owed in self._owed:
            found = [
                row
                for row in spare
                if row["action"] in owed.actions and owed.session in (None, row["sessionId"])
            ]
            whose = f" for session {show(owed.session)}" if owed.session else ""
            if judgement.check(owed.clause, found, f"a {owed.actions[0]} row{whose}", _actions(new)):
                spare.remove(found[0])
        judgement.step = reading_step
        if self._failed_steps and not self._unruled:
            judgement.test("audit.truthful")
            touched = {entry["id"] for _, written in self._written for entry in written.entries}
            self._suspects += [
                (self._failed_steps[-1], row)
                for row in spare
                if not touched or (row["entryId"] is not None and row["entryId"] not in touched)
            ]
        elif self._written:
            self._success_kinds.update((r["action"], r["outcome"]) for r in new if r["action"] in CORE_WRITES)

    def _check_written(self, written: Written, new: list[Row], by_entry: dict[object, list[Row]]) -> None:
        judgement, op = self.judgement, written.op
        clause = "import.as-seed" if op == "importEnvelope" else "audit.write"
        if op == "consolidate" and not judgement.check(clause, new, "at least one row", _actions(new)):
            return
        for entry in written.entries:
            rows = by_entry.get(entry["id"]) or by_entry.get(UNKNOWN, [])
            if op == "consolidate":
                expected = f"a row for the entry {show(entry['text'])}"
                judgement.check("audit.consolidate", rows, expected, _actions(new))
            else:
                rows = self._rows_for(clause, written, entry, rows, new)
            if rows and written.approved:
                outcomes = [row["outcome"] for row in rows]
                quoted = any(ALLOWED in outcome for outcome in outcomes if isinstance(outcome, str))
                judgement.check("audit.outcome", quoted, f"an outcome that contains {ALLOWED}", outcomes)
            if len(rows) == 1:
                self._success_kinds.add((rows[0]["action"], rows[0]["outcome"]))

    def _rows_for(
        self, clause: str, written: Written, entry: Entry, rows: list[Row], new: list[Row]
    ) -> list[Row]:
        wanted = {
            "track": entry["track"],
            "scope": entry["scope"],
            "text": entry["text"],
            "sessionId": written.session,
        }
        is_single = written.op in ("add", "replace", "remove")
        if is_single:
            rows = [row for row in rows if row["action"] == written.op]
        right = [row for row in rows if row["outcome"] and all(row[name] == wanted[name] for name in wanted)]
        if not right:
            action = f"the action {written.op}, " if is_single else ""
            expected = f"a row with {action}the entry's id, an outcome and {show(wanted)}"
            self.judgement.fail(clause, expected, rows[0] if rows else _actions(new))
            return right
        is_alone = is_single and len(self._written) == 1
        repeated = is_alone and len({row["outcome"] for row in right}) < len(right)
        self.judgement.check(clause, not repeated, f"one {written.op} row", _actions(new))
        return right
