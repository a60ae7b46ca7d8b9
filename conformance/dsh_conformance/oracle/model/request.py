"""The usable parts of a write's input, and the ways in which the write must or may fail."""

from dataclasses import dataclass, field
from typing import NamedTuple

from dsh_conformance.oracle.model.store import Writer
from dsh_conformance.vocabulary import Json, Layer
from dsh_fixtures.cases import Call
from dsh_fixtures.clause_ids import ClauseId
from dsh_fixtures.ledger import CLAUSES

KEYS = ("workspaceKey", "agentKey")


class Refusal(NamedTuple):
    """A reason why a write has to fail."""

    clause: ClauseId
    code: str
    why: str

    @property
    def is_must(self) -> bool:
        return CLAUSES[self.clause].level == "MUST"

    @property
    def expectation(self) -> str:
        return f"{self.code}, since {self.why}"


@dataclass
class Request:
    call: Call
    op: str
    writer: Writer
    layer: Layer | None = None
    items: list[Json] = field(default_factory=list)
    """The inputs that carry a new text."""
    matches: list[str] = field(default_factory=list)
    refusals: list[Refusal] = field(default_factory=list)
    """What is wrong with the input. The code of any one of them is right."""
    open_codes: set[str] = field(default_factory=set)
    """Codes that an open choice allows for this input."""
    may_fail_anyhow: bool = False
    is_unruled: bool = False
    """The rulings say nothing of this write's outcome."""

    def refuse(self, clause: ClauseId, why: str, code: str = "INVALID_INPUT") -> None:
        self.refusals.append(Refusal(clause, code, why))
