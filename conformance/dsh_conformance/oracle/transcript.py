"""What the oracle is given: each call of a case, its reply, and the reads made after it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field

from dsh_conformance.vocabulary import Reply
from dsh_fixtures.cases import Call

AUDIT_EVERYTHING = 100_000
"""The limit that asks for more audit rows than a case can have made."""


@dataclass(slots=True)
class Step:
    call: Call
    index: int | None
    """The position in the case of the call that this step belongs to. None for the runner's own calls."""
    reply: Reply = field(default_factory=dict)
    entries: Reply | None = None
    budgets: Reply | None = None
    audit: Reply | None = None
    during: list[Step] = field(default_factory=list)
    preparation: dict[str, Reply] = field(default_factory=dict)
    """Replies, by op, to what a reopen does before it opens."""

    def replies(self) -> Iterator[tuple[str, Reply]]:
        """Each reply that the store gave in this step, with its op, but for those during approval."""
        reads = (("listEntries", self.entries), ("budgets", self.budgets), ("auditList", self.audit))
        for op, reply in ((self.call["op"], self.reply), *reads):
            if reply is not None and "skipped" not in reply:
                yield op, reply
