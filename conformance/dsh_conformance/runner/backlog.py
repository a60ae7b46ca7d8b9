"""The cases that have yet to run. Several jobs may draw from them at once."""

import threading
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from dsh_conformance.runner.results import CaseResult
from dsh_fixtures.cases import Case


@dataclass(eq=False)
class Ticket:
    """A stream of cases, and the results so far."""

    cases: Iterator[Case] | None
    drawn: int = 0
    finished: dict[int, CaseResult | None] = field(default_factory=dict)
    """By position. A case that was left out has no result."""

    @property
    def done(self) -> bool:
        return self.cases is None and len(self.finished) == self.drawn

    @property
    def results(self) -> list[CaseResult]:
        """In the order of the cases, whichever ran first."""
        return [result for _, result in sorted(self.finished.items()) if result]


class Drawn(NamedTuple):
    ticket: Ticket
    position: int
    case: Case

    def finish(self, result: CaseResult | None) -> None:
        self.ticket.finished[self.position] = result


class Backlog:
    def __init__(self) -> None:
        self._tickets: deque[Ticket] = deque()
        self._returned: deque[Drawn] = deque()
        self._lock = threading.Lock()

    def submit(self, cases: Iterator[Case]) -> Ticket:
        self._tickets.append(Ticket(cases))
        return self._tickets[-1]

    def put_back(self, cases: Iterable[Drawn]) -> None:
        """These are drawn again before any new ones."""
        with self._lock:
            self._returned += cases

    def draw(self) -> Drawn | None:
        with self._lock:
            if self._returned:
                return self._returned.popleft()
            while self._tickets:
                ticket = self._tickets[0]
                if ticket.cases and (case := next(ticket.cases, None)):
                    ticket.drawn += 1
                    return Drawn(ticket, ticket.drawn - 1, case)
                self._tickets.popleft().cases = None
            return None

    def has_more_than(self, count: int) -> bool:
        """Whether that many tickets, or returned cases, are waiting."""
        return len(self._tickets) + len(self._returned) > count
