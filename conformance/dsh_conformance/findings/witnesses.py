"""A witness is a case that breaks a clause, with what is known of the fault behind it."""

import re
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple

from dsh_conformance.findings.ways import Way, way_of
from dsh_conformance.oracle.judgement import Violation
from dsh_conformance.oracle.model.values import member
from dsh_fixtures.cases import Call, Case
from dsh_fixtures.clause_ids import ClauseId


class Trigger(StrEnum):
    """Something in a case that a fault may need, in the words of a title."""

    INTERLEAVING = "calls during its approval"
    WRITERS = "several writers"
    LAYERS = "several layers"
    LONG_SEARCH = "a long search text"
    NOT_ASCII = "text outside printable ASCII"
    PUNCTUATION = "punctuation"
    SPACES = "spaces"
    CAPITALS = "capital letters"


class Variety(NamedTuple):
    """A way, with the kinds of operation and of text in which it shows."""

    way: Way
    op: str
    text: str


_KINDS_OF_TEXT = {"long": r"(?s).{60}", "not ASCII": r"[^ -~\t\n\r]", "punctuation": r"[^a-zA-Z0-9\s]"}


@dataclass(frozen=True)
class Witness:
    clause: ClauseId
    case: Case
    violations: dict[ClauseId, Violation]
    """Of every clause that the case breaks."""
    recurs: bool | None = None
    """Whether the case broke the clause again when it was run by itself, once that has been tried."""
    ops: frozenset[str] = frozenset()
    """The kinds of call at which the run saw the clause broken in this way."""
    is_lookalike: bool = False
    """Whether an earlier witness breaks the clause in the same words."""
    root: Witness | None = None
    """The violation that this one has been traced to, in the plainest case that shows it."""
    triggers: frozenset[Trigger] | None = None
    """Of a root, the things without which it does not show, once that has been tried."""

    @property
    def violation(self) -> Violation:
        return self.violations[self.clause]

    @property
    def rule(self) -> ClauseId:
        return self.violation.rule or self.clause

    @property
    def call(self) -> Call:
        """The one that fails. A fault that belongs to no step shows when the store is opened or closed."""
        step = self.violation.step
        return {"op": "open"} if step is None else self.case["calls"][step]

    @property
    def op(self) -> str:
        """The kind of that call. Stores mostly have one piece of code for all inserts."""
        op = self.call["op"].partition(".")[0]
        return "add" if op in ("seed", "importEnvelope") else op

    @property
    def up_to_fault(self) -> Case:
        """The case without the calls that come after the fault."""
        step = self.violation.step
        return self.case if step is None else {**self.case, "calls": self.case["calls"][: step + 1]}

    @cached_property
    def way(self) -> Way:
        return way_of(self.clause, self.violation)

    @cached_property
    def variety(self) -> Variety:
        given = self.call.get("input")
        text = member(given, "matches") or member(given, "match") or member(given, "text") or ""
        text = " ".join(map(str, text)) if isinstance(text, list) else str(text)
        kind = next((kind for kind, pattern in _KINDS_OF_TEXT.items() if re.search(pattern, text)), "")
        return Variety(self.way, self.op, kind)

    @property
    def clear_triggers(self) -> frozenset[Trigger]:
        """A case may need several writers or layers only to keep its entries apart."""
        return (self.triggers or frozenset()) - {Trigger.WRITERS, Trigger.LAYERS}

    def shares_a_trigger(self, other: Witness) -> bool:
        return bool(self.triggers and other.triggers and self.triggers & other.triggers)

    def others(self) -> list[Witness]:
        """The same case, as a witness for each other clause that it breaks."""
        return [replace(self, clause=clause) for clause in self.violations if clause != self.clause]
