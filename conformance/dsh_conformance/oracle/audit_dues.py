"""The audit rows that calls owe, and those that a failed write must not leave."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from dsh_conformance.oracle.judgement import UNKNOWN, Judgement, Said, show
from dsh_conformance.vocabulary import ALLOWED, CORE_WRITES, Entry, Json

Row = Json
_WITH_ONE_ROW = ("add", "replace", "remove")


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


def _actions(rows: list[Row]) -> Said:
    return Said(
        f"new rows with the actions {show([row['action'] for row in rows])}" if rows else "no new row"
    )


@dataclass
class Dues:
    """What the calls since the last read of the trail have to show for themselves."""

    judgement: Judgement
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

    @property
    def are_open(self) -> bool:
        return bool(self._written or self._owed or self._failed_steps or self._unruled)

    def forget(self) -> None:
        self._written, self._owed, self._failed_steps, self._unruled = [], [], [], False

    def settle(self, new: list[Row]) -> None:
        judgement, reading_step = self.judgement, self.judgement.step
        by_entry: dict[object, list[Row]] = {}
        for row in new:
            by_entry.setdefault(row["entryId"], []).append(row)
        spare = list(new)
        for judgement.step, written in self._written:
            self._check_written(written, new, by_entry)
        for judgement.step, owed in self._owed:
            self._take_owed(owed, spare, new)
        judgement.step = reading_step
        if self._failed_steps and not self._unruled:
            judgement.test("audit.truthful")
            touched = {entry["id"] for _, written in self._written for entry in written.entries}
            # A row with no entry id may be the summary of a write that did succeed.
            touched |= {None} if touched else set()
            stray = [row for row in spare if row["entryId"] not in touched]
            self._suspects += [(self._failed_steps[-1], row) for row in stray]
        elif self._written:
            self._success_kinds.update((r["action"], r["outcome"]) for r in new if r["action"] in CORE_WRITES)

    def conclude(self) -> None:
        """Judge the rows left by failed writes, now that it is known what this store writes on success."""
        for step, row in self._suspects:
            looks_successful = (row["action"], row["outcome"]) in self._success_kinds or (
                row["action"] in CORE_WRITES and row["outcome"] == ALLOWED and row["entryId"] is not None
            )
            if looks_successful and row["action"] is not UNKNOWN and row["outcome"] is not UNKNOWN:
                self.judgement.step = step
                self.judgement.fail("audit.truthful", "no row that reads as a successful write", row)

    def _take_owed(self, owed: Owed, spare: list[Row], new: list[Row]) -> None:
        for position, row in enumerate(spare):
            if row["action"] in owed.actions and owed.session in (None, row["sessionId"]):
                del spare[position]
                self.judgement.test(owed.clause)
                return
        whose = f" for session {show(owed.session)}" if owed.session else ""
        self.judgement.fail(owed.clause, f"a row with the action {owed.actions[0]}{whose}", _actions(new))

    def _check_written(self, written: Written, new: list[Row], by_entry: dict[object, list[Row]]) -> None:
        judgement, op, actions = self.judgement, written.op, partial(_actions, new)
        if op == "consolidate" and not judgement.check("audit.write", new, "at least one row", actions):
            return
        for entry in written.entries:
            rows = by_entry.get(entry["id"]) or by_entry.get(UNKNOWN, [])
            if op == "consolidate":
                judgement.check("audit.consolidate", rows, "a row for each entry deleted or made", actions)
            else:
                rows = self._rows_for(written, entry, rows, new)
            if rows and written.approved:
                outcomes = [row["outcome"] for row in rows]
                quoted = any(ALLOWED in outcome for outcome in outcomes if isinstance(outcome, str))
                judgement.check("audit.outcome", quoted, f"an outcome that contains {ALLOWED}", outcomes)
            if len(rows) == 1:
                self._success_kinds.add((rows[0]["action"], rows[0]["outcome"]))

    def _rows_for(self, written: Written, entry: Entry, rows: list[Row], new: list[Row]) -> list[Row]:
        op = written.op
        clause = "import.as-seed" if op == "importEnvelope" else "audit.write"
        wanted = {
            "track": entry["track"],
            "scope": entry["scope"],
            "text": entry["text"],
            "sessionId": written.session,
        }
        wanted |= {"action": op} if op in _WITH_ONE_ROW else {}
        right = [
            row
            for row in rows
            if row["text"] == entry["text"] and row["outcome"] and {**row, **wanted} == row
        ]
        if not right:
            expected = f"a row with the entry's id, an outcome and {show(wanted)}"
            self.judgement.fail(clause, expected, rows[0] if rows else _actions(new))
            return right
        is_alone = op in _WITH_ONE_ROW and len(self._written) == 1
        repeated = is_alone and len({row["outcome"] for row in right}) < len(right)
        self.judgement.check(clause, not repeated, f"one {op} row", partial(_actions, new))
        return right
