"""The ways in which a write must or may fail, before the store has answered."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

from dsh_conformance.oracle.model.store import Writer
from dsh_conformance.vocabulary import Json, Layer
from dsh_fixtures.cases import Call
from dsh_fixtures.ledger import CLAUSES


class Charge(NamedTuple):
    """What a write asks of one layer's budget."""

    layer: Layer
    used: int
    texts: list[str]
    freed: int
    exact: bool
    """False when an open choice changes the sums."""
    may_overflow: bool


class Refusal(NamedTuple):
    clause: str
    code: str
    why: str

    @property
    def is_must(self) -> bool:
        return CLAUSES[self.clause].level == "MUST"


@dataclass
class Outlook:
    refusals: list[Refusal] = field(default_factory=list)
    """Reasons why the write has to fail. Any one of their codes is right."""
    open_codes: set[str] = field(default_factory=set)
    """Codes that the store may give instead."""
    may_fail_anyhow: bool = False
    unruled: bool = False
    """The rulings say nothing of this write's outcome."""

    def refuse_input(self, clause: str, why: str) -> None:
        self.refusals.append(Refusal(clause, "INVALID_INPUT", why))


@dataclass
class Request:
    """The usable parts of a write's input."""

    call: Call
    op: str
    writer: Writer
    outlook: Outlook = field(default_factory=Outlook)
    layer: Layer | None = None
    items: list[Json] = field(default_factory=list)
    """The inputs that carry a new text."""
    matches: list[str] = field(default_factory=list)
