"""The audit trail as it was last read, and what the calls since then should have added to it."""

from dataclasses import dataclass, field
from typing import NamedTuple

from dsh_conformance.vocabulary import Entry, Json
from dsh_fixtures.clause_ids import ClauseId

Row = Json


class Written(NamedTuple):
    """A write that succeeded, and so needs rows for its entries."""

    step: int | None
    clause: ClauseId
    op: str
    session: str | None
    entries: list[Entry]
    approved: bool
    """The suite's own gate gave the answer, so the row should quote it."""


class ExpectedRow(NamedTuple):
    """A row with one of these actions."""

    step: int | None
    clause: ClauseId
    actions: tuple[str, ...]
    session: str | None
    session_clause: ClauseId
    """The clause by which the row names that session."""


@dataclass
class Unread:
    """What has happened since the trail was last read."""

    written: list[Written] = field(default_factory=list)
    expected: list[ExpectedRow] = field(default_factory=list)
    failed_steps: list[int | None] = field(default_factory=list)
    allows_anything: bool = False
    """A call was made whose rows no rule foresees."""

    def __bool__(self) -> bool:
        return bool(self.written or self.expected or self.failed_steps or self.allows_anything)


@dataclass
class Trail:
    rows: list[Row] | None = None
    """The rows at the last read. None while they are unknown."""
    is_current: bool = False
    """Whether the trail was read after the previous call. Any call, a read too, may leave a row."""
    batches: list[list[Row]] = field(default_factory=list)
    """The rows, in the order of the reads that first showed them."""
    unread: Unread = field(default_factory=Unread)
    success_kinds: set[tuple[object, object]] = field(default_factory=set)
    """Each pair of action and outcome that this store has written for a write that succeeded."""
    left_by_failures: list[tuple[int | None, Row]] = field(default_factory=list)
