"""What the oracle is given: each call of a case, its reply, and the reads made after it."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from dsh_conformance.oracle.aftermath import Aftermath
from dsh_conformance.vocabulary import Reply
from dsh_fixtures.cases import Call, Op, walk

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
    together: list[Step] = field(default_factory=list)
    preparation: dict[str, Reply] = field(default_factory=dict)
    """Replies, by op, to what a reopen does before it opens."""
    aftermaths: list[Aftermath] = field(default_factory=list)

    def replies(self) -> Iterator[tuple[Op, Reply]]:
        """Each reply that the store gave in this step, with its op, but for those during approval."""
        ops: tuple[Op, ...] = (self.call["op"], "listEntries", "budgets", "auditList")
        for op, reply in zip(ops, (self.reply, self.entries, self.budgets, self.audit), strict=True):
            if reply is not None and "skipped" not in reply:
                yield op, reply


Condition = Literal[
    "two writers", "together", "closing", "reused input", "reused result", "another store", "clock"
]
"""Something unusual that a case puts the store through."""


def condition_of(call: Call) -> Condition | None:
    if any(each.get("handle") for each in walk([call])):
        return "two writers"
    if call["op"] == "together":
        return "closing" if call.get("close") else "together"
    if "reuse" in call:
        return "reused input" if call["reuse"] == "input" else "reused result"
    return "another store" if call["op"] == "openAnother" else "clock" if call["op"] == "clock" else None


class NoReply(NamedTuple):
    """A call at which the store crashed or hung."""

    step: int | None
    call: str
    """The call, in words."""
    cause: str
    timed_out: bool = False
    condition: Condition | None = None
    """That of the case."""
    opens_after_kill: bool = False

    @property
    def expectation(self) -> str:
        return f"{self.call} returns or fails"
