"""Holds a store whose call was interrupted to its state before that call, or to its state after it.

The store may be a twin that was given the same calls, so ids and times are not compared.
"""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from dsh_conformance.oracle.aftermath import Aftermath, Outcome, Visit
from dsh_conformance.oracle.judgement import Judge
from dsh_conformance.oracle.model.trail import Row
from dsh_conformance.oracle.model.values import member
from dsh_conformance.oracle.wording import Phrase, describe, show
from dsh_conformance.vocabulary import Reply
from dsh_fixtures.clause_ids import ClauseId

_Contents = Counter[tuple[str, ...]]
_EXPECTED: dict[Outcome, str] = {
    "acknowledged": "the acknowledged write and all earlier ones are there",
    "failed": "the failed write is not there, and all earlier ones are",
    "unanswered": "every acknowledged write is there, and the interrupted one in full or not at all",
}
_ONLY_THIS_WRITE: dict[Outcome, str] = {
    "acknowledged": "the acknowledged write is there",
    "failed": "the failed write is not there",
}
_SHOWN = 3


class State(NamedTuple):
    entries: list[object]
    rows: list[Row]
    """As they were last read."""
    has_all_rows: bool

    @classmethod
    def of(cls, judge: Judge) -> State:
        trail = judge.trail
        return cls(
            list(judge.model.entries.values()), trail.rows or [], trail.rows is not None and not trail.unread
        )


class Clauses(NamedTuple):
    entries: ClauseId
    earlier_rows: ClauseId
    own_rows: ClauseId


class Recovery:
    def __init__(self, judge: Judge, before: State, aftermath: Aftermath, clauses: Clauses) -> None:
        self._judge, self._aftermath, self._clauses = judge, aftermath, clauses
        self._before, self._after = before, State.of(judge)
        self._changes_nothing = self._contents(before.entries) == self._contents(self._after.entries)

    def check(self) -> None:
        aftermath, visit = self._aftermath, self._aftermath.visit
        # A store may refuse to answer until it has been opened again.
        if aftermath.listing and "result" in aftermath.listing:
            self._has_landed("the open store", aftermath.listing, {})
        if isinstance(visit, str):
            self._fail(self._clauses.entries, "the store recovers", visit)
        elif visit and self._succeeded("opening the store", visit.opened, is_lost=True):
            self._check_visit(visit)

    def _check_visit(self, visit: Visit) -> None:
        further = self._aftermath.further
        if not self._succeeded("listEntries", visit.entries):
            return
        has_landed = self._has_landed("the reopened store", visit.entries, further)
        if has_landed is None:
            return
        if not self._judge.judgement.has_malformed_fields:
            self._check_rows(visit.audit, has_landed)
        if (
            self._succeeded("a further add", visit.added)
            and self._succeeded("opening the store after a further add", visit.reopened)
            and self._succeeded("listEntries after a further add", visit.entries_again)
        ):
            expected = self._contents(visit.entries["result"])
            found = self._contents(visit.entries_again["result"])
            added = Counter({key: 1 for key in found if key[0] == visit.text} or {(visit.text,): 1})
            if found != expected + added:
                actual = f"the store {_difference(expected + added, found)}"
                self._fail(self._clauses.entries, "a further add and a reopening change nothing else", actual)

    def _has_landed(self, where: str, listing: Reply, further: dict[str, Outcome]) -> bool | None:
        """Whether the listing shows the interrupted write. None means that it is wrong."""
        found, outcome = self._contents(listing["result"]), self._aftermath.outcome
        for text, its_outcome in further.items():
            copies = sum(found.pop(key) for key in list(found) if key[0] == text)
            if copies not in {"acknowledged": (1,), "failed": (0,), "unanswered": (0, 1)}[its_outcome]:
                actual = f"{where} has {copies} of the entry {show(text)}, whose add was {its_outcome}"
                self._fail(self._clauses.entries, _EXPECTED[its_outcome], actual)
                return None
        allowed = {False: self._contents(self._before.entries), True: self._contents(self._after.entries)}
        ruled_out = None if outcome == "unanswered" else allowed.pop(outcome == "failed")
        for has_landed, contents in allowed.items():
            if contents == found:
                return has_landed
        nearest = min(allowed.values(), key=lambda each: ((each - found) + (found - each)).total())
        expected = _ONLY_THIS_WRITE[outcome] if found == ruled_out else _EXPECTED[outcome]
        is_lost = found != ruled_out and bool((nearest - found) & self._contents(self._before.entries))
        if self._changes_nothing and not is_lost:
            expected = "the call changes no entry"
        self._fail(self._clauses.entries, expected, f"{where} {_difference(nearest, found)}", is_lost=is_lost)
        return None

    def _check_rows(self, reply: Reply, has_landed: bool) -> None:
        clauses, rows = self._clauses, member(reply, "result")
        if not self._succeeded("auditList", reply, clauses.earlier_rows):
            return
        found = _rows(rows if isinstance(rows, list) else ())
        before, after = _rows(self._before.rows), _rows(self._after.rows)
        if lost := _unmatched(before, found):
            self._fail(clauses.earlier_rows, "the rows of earlier writes stay", f"there is no {lost}")
        # The row of a denial may name an entry too, and does not claim that a write was made.
        if self._changes_nothing:
            return
        own = after - before
        if not (own and self._before.has_all_rows and self._after.has_all_rows):
            return
        self._judge.test(clauses.own_rows)
        if has_landed and (missing := _unmatched(own, found)):
            self._fail(clauses.own_rows, "a stored write has its rows", f"there is no {missing}")
        # A store may record its intent first, so only the whole set of rows claims that the write was made.
        if not has_landed and own <= found - before:
            actual = f"there is the {_unmatched(own, Counter())}"
            self._fail(clauses.own_rows, "no rows for a write that is not there", actual)

    def _contents(self, entries: object) -> _Contents:
        names = (
            "track",
            "scope",
            *(() if self._judge.judgement.has_malformed_fields else ("tags", "version")),
        )
        return Counter(
            (str(member(entry, "text")), *(str(member(entry, name)) for name in names))
            for entry in (entries if isinstance(entries, list) else ())
        )

    def _succeeded(
        self, what: str, reply: Reply, clause: ClauseId | None = None, *, is_lost: bool = False
    ) -> bool:
        if "result" not in reply:
            self._fail(clause or self._clauses.entries, f"{what} succeeds", describe(reply), is_lost=is_lost)
        return "result" in reply

    def _fail(self, clause: ClauseId, expected: str, actual: str, *, is_lost: bool = False) -> None:
        self._judge.judgement.aftermaths.setdefault(clause, self._aftermath)
        self._judge.fail(
            clause, expected, Phrase(f"{actual} ({self._aftermath.moment})"), "harm" if is_lost else None
        )


def _rows(rows: Iterable[object]) -> _Contents:
    """Those that record a change to an entry."""
    return Counter(
        tuple(str(member(row, name)) for name in ("action", "text", "outcome"))
        for row in rows
        if member(row, "entryId") is not None and member(row, "action") != "recalled"
    )


def _unmatched(wanted: _Contents, found: _Contents) -> str:
    """The first row that has no match, in words. A store may word its outcome anew when it recovers."""
    present = {(action, text) for action, text, _ in found}
    lacking = (
        f"{action} row for {show(text, 60)}" for action, text, _ in wanted if (action, text) not in present
    )
    return next(lacking, "")


def _difference(expected: _Contents, found: _Contents) -> str:
    def texts(contents: _Contents) -> str:
        all_texts = [text for text, *_ in contents.elements()]
        more = f" and {len(all_texts) - _SHOWN} more" if len(all_texts) > _SHOWN else ""
        return ", ".join(show(text, 40) for text in all_texts[:_SHOWN]) + more

    if not found:
        return "has no entries"
    sides = (("lacks", expected - found), ("has an extra", found - expected))
    return " and ".join(f"{verb} {texts(contents)}" for verb, contents in sides if contents)
