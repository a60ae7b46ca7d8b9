"""Rules on the audit trail as a whole: rows stay, come in order, and can be paged."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field

from dsh_conformance.oracle.audit_dues import Dues, Row
from dsh_conformance.oracle.judgement import UNKNOWN, Judgement, Said, show
from dsh_conformance.oracle.shapes import records, result_of
from dsh_conformance.vocabulary import Reply


def _identity(row: Row) -> tuple[object, ...]:
    return tuple(row[name] for name in sorted(row))


@dataclass
class AuditTrail:
    judgement: Judgement
    dues: Dues
    rows: list[Row] | None = None
    """The rows at the last read. None while they are unknown."""
    is_current: bool = False
    """Whether the trail was read after the previous call. Any call, a read too, may leave a row."""
    _batches: list[list[Row]] = field(default_factory=list)
    """The rows, in the order of the reads that first showed them."""

    def read(self, reply: Reply, kept: str = "audit.append-only") -> list[Row]:
        """Judge a read of the whole trail, and return the rows that are new."""
        before, self.rows = self.rows, self._rows_of(reply)
        new: list[Row] = []
        if self.rows is not None:
            new = self._new_rows(before or [], self.rows, kept)
            if new:
                self._check_seq(new)
                self._batches.append(new)
            if before is not None:
                self.dues.settle(new)
        else:
            self._batches.clear()
        self.dues.forget()
        return new

    def read_unexplained(self, reply: Reply) -> list[Row]:
        """Judge a read of the whole trail, and return the new rows that only the last call can have left."""
        is_clean_slate = self.rows is not None and self.is_current
        # A store may audit the reads that the runner adds, and then it has done so since the first of them.
        routine = {row["action"] for batch in self._batches[:2] for row in batch if row["entryId"] is None}
        new = self.read(reply)
        return [row for row in new if row["action"] not in routine] if is_clean_slate else []

    def read_newest(self, reply: Reply, limit: int) -> None:
        page = self._rows_of(reply)
        if page is None or self.rows is None or self.dues.are_open:
            return
        known = [row for batch in self._batches for row in sorted(batch, key=lambda row: row["seq"])]
        places = {_identity(row): place for place, row in enumerate(known)}
        # A store may audit its reads, so the page can hold rows that were not there a moment ago.
        old = [places[identity] for identity in map(_identity, page) if identity in places]
        is_newest = all(place >= len(known) - len(old) for place in old)
        holds = is_newest and min(limit, len(known)) <= len(page) <= limit
        actual = Said(f"{len(page)} rows, with seq {show([row['seq'] for row in page])}")
        self.judgement.check("audit.limit", holds, f"the newest {limit} of {len(known)} rows", actual)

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
            self.dues.anything_may_follow()
            self._batches.clear()
            return rows
        return new

    def _check_seq(self, new: list[Row]) -> None:
        numbers = [row["seq"] for row in new if row["seq"] is not UNKNOWN]
        if numbers and self._batches:
            last = max(row["seq"] for row in self._batches[-1])
            holds = min(numbers) > last and len(set(numbers)) == len(numbers)
            self.judgement.check("audit.seq", holds, f"distinct seq numbers above {last}", numbers)
