"""What the oracle concludes about one case."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from dsh_conformance.vocabulary import Reply

SHOWN_LENGTH = 240


class Violation(NamedTuple):
    step: int | None
    expected: str
    actual: str


class LostTrack(Exception):
    """After a violation, too little is known of the store to judge the rest of the case."""


class Said(str):
    """A description, as opposed to a value that is to be quoted."""


def show(value: object, length: int = SHOWN_LENGTH) -> str:
    if isinstance(value, Said):
        return value
    shown = json.dumps(value, ensure_ascii=False, default=repr)
    if len(shown) <= length:
        return shown
    size = f" ({len(value)} characters)" if isinstance(value, str) else ""
    return f"{shown[: length * 2 // 3]} … {shown[-length // 4 :]}{size}"


def describe(reply: Reply) -> Said:
    if "error" not in reply:
        return Said("success" if "result" in reply else "the harness skipped it")
    code, message = reply["error"].get("code"), reply["error"].get("message")
    return Said(f"{code if isinstance(code, str) else 'a failure with no code'}: {show(message)}")


def outcome_of(reply: Reply) -> str:
    if "error" not in reply:
        return "success"
    code = reply["error"].get("code")
    return code[:60] if isinstance(code, str) else "no code"


@dataclass
class Judgement:
    violations: dict[str, Violation] = field(default_factory=dict)
    """The first violation of each clause."""
    tested: set[str] = field(default_factory=set)
    codes: set[tuple[str, str]] = field(default_factory=set)
    """Each error code that was due, with the outcome that came."""
    calls: int = 0
    step: int | None = None
    _relabel: Callable[[str], str] | None = None

    def test(self, *clauses: str) -> None:
        self.tested.update(map(self._relabel, clauses) if self._relabel else clauses)

    def fail(self, clause: str, expected: str, actual: object) -> None:
        """`actual` may be a function, where describing it is work that a passing check should not do."""
        self.test(clause)
        clause = self._relabel(clause) if self._relabel else clause
        if clause not in self.violations:
            self.violations[clause] = Violation(
                self.step, expected, show(actual() if callable(actual) else actual)
            )

    def check(self, clause: str, holds: object, expected: str, actual: object) -> bool:
        if not holds:
            self.fail(clause, expected, actual)
            return False
        self.tested.add(self._relabel(clause) if self._relabel else clause)
        return True

    def same(self, clause: str, what: str, expected: object, actual: object) -> bool:
        if expected == actual and isinstance(expected, bool) == isinstance(actual, bool):
            return self.check(clause, True, "", None)
        return self.check(
            clause, actual is UNKNOWN or expected is UNKNOWN, f"{what} {show(expected)}", actual
        )

    @contextmanager
    def relabelled(self, relabel: Callable[[str], str] | None) -> Iterator[None]:
        """Apply core rules to an optional call, and count them under that call's own clauses."""
        outer, self._relabel = self._relabel, relabel
        try:
            yield
        finally:
            self._relabel = outer


class _Unknown:
    """A field already reported as malformed. It passes every comparison, so one fault is one finding."""

    def __eq__(self, other: object) -> bool:
        return True

    __lt__ = __le__ = __gt__ = __ge__ = __eq__

    def __hash__(self) -> int:
        return 0

    def __add__(self, other: object) -> _Unknown:
        return self

    def __repr__(self) -> str:
        return "(malformed)"


UNKNOWN: Any = _Unknown()
