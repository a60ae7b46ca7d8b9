"""What the oracle is given: each call of a case, its reply, and the reads made after it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from dsh_conformance.vocabulary import Reply
from dsh_fixtures.cases import Call, Op

AUDIT_EVERYTHING = 100_000
"""The limit that asks for more audit rows than a case can have made."""


@dataclass(slots=True)
class Step:
    call: Call
    index: int | None
    """The position in the case of the call that this step belongs to. None for the runner's own calls."""
    reply: Reply = field(default_factory=Reply)
    entries: Reply | None = None
    budgets: Reply | None = None
    audit: Reply | None = None
    during: list[Step] = field(default_factory=list)
    preparation: dict[str, Reply] = field(default_factory=dict)
    """Replies, by op, to what a reopen does before it opens."""

    def replies(self) -> Iterator[tuple[Op, Reply]]:
        """Each reply that the store gave in this step, with its op, but for those during approval."""
        ops: tuple[Op, ...] = (self.call["op"], "listEntries", "budgets", "auditList")
        for op, reply in zip(ops, (self.reply, self.entries, self.budgets, self.audit), strict=True):
            if reply is not None and "skipped" not in reply:
                yield op, reply


class NoReply(NamedTuple):
    """A call at which the store crashed or hung."""

    step: int | None
    call: str
    """The call, in words."""
    cause: str
    waits_for_other_writer: bool = False
    """It hung while a second provider had the store open."""
    opens_after_kill: bool = False

    @property
    def expectation(self) -> str:
        return f"{self.call} returns or fails"
