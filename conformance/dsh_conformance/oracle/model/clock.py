"""What is known of the store's clock."""

from dataclasses import dataclass, field

_DAY_MS = 86_400_000
_TICK_MS = 20
"""After a sleep this long, every operating system's clock has moved."""


@dataclass
class Clock:
    now_ms: float
    slept_ms: float = 0
    _stamped: dict[tuple[str, str], float] = field(default_factory=dict)
    """By entry id and time field, how long the case had slept when the field was set."""

    def is_recent(self, time: float) -> bool:
        return self.now_ms - _DAY_MS <= time <= self.now_ms + _DAY_MS

    def stamp(self, entry_id: str, name: str) -> bool:
        """Note that a time field is being set, and say whether the clock has moved since it last was."""
        moved = self.slept_ms - self._stamped.get((entry_id, name), self.slept_ms) >= _TICK_MS
        self._stamped[entry_id, name] = self.slept_ms
        return moved
