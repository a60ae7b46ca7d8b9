"""Everything that the rules share while they walk one transcript."""

from __future__ import annotations

from dataclasses import dataclass, field

from dsh_conformance.oracle.audit import AuditTrail
from dsh_conformance.oracle.judgement import Judgement
from dsh_conformance.oracle.model.store import Model

DAY_MS = 86_400_000
CLOCK_TICK_MS = 20
"""After a sleep this long, every operating system's clock has moved."""


@dataclass
class Context:
    judgement: Judgement
    now_ms: float
    javascript: bool
    has_gate: bool
    audit: AuditTrail
    model: Model = field(default_factory=Model)
    slept_ms: float = 0
    stamped: dict[tuple[str, str], float] = field(default_factory=dict)
    """By entry id and time field, how long the case had slept when the field was set."""
    unconfirmed: dict[str | None, str] = field(default_factory=dict)
    """The clause at stake for each entry written since the last listing, and under None for the rest."""

    def is_recent(self, time: float) -> bool:
        return self.now_ms - DAY_MS <= time <= self.now_ms + DAY_MS

    def stamp(self, entry_id: str, name: str) -> bool:
        """Note that a time field is being set, and say whether the clock has moved since it last was."""
        moved = self.slept_ms - self.stamped.get((entry_id, name), self.slept_ms) >= CLOCK_TICK_MS
        self.stamped[entry_id, name] = self.slept_ms
        return moved
