"""Tells the person who waits for a slow run how far it is, and what it has found so far."""

import time
from collections import deque
from collections.abc import Callable

from dsh_conformance.runner.backlog import Drawn, Ticket
from dsh_conformance.runner.results import CaseResult
from dsh_conformance.suite import Part
from dsh_fixtures.clause_ids import ClauseId
from dsh_reports.text import clipped, printable

_SECONDS_TO_ESTIMATE = 2.0
_SLOW_SECONDS = 15.0
"""A run that has less left than this says nothing before its summary."""
_SECONDS_BETWEEN_LINES = 10.0
_LONGEST_LINE = 300


class Progress:
    def __init__(self, tell: Callable[[str], None], is_news: Callable[[ClauseId, str, Part], bool]) -> None:
        """`is_news` takes a broken clause, a case id and a part, and says whether that fails the run."""
        self._tell, self._is_news = tell, is_news
        self._parts: dict[Ticket, Part] = {}
        self._total = 0
        self._cases_run: dict[Ticket, set[int]] = {}
        self._done = 0.0
        self._results: deque[tuple[Drawn, CaseResult, list[ClauseId]]] = deque()
        self._untold: list[str] = []
        self._seen: set[ClauseId] = set()
        self._history: deque[tuple[float, float]] = deque()
        self._jobs = 1
        self._is_slow = False
        self._next_line = 0.0

    def expect(self, ticket: Ticket, part: Part) -> None:
        self._parts[ticket] = part
        self._total += part.size * part.calls_each

    def note(self, drawn: Drawn, result: CaseResult) -> bool:
        """Return whether the result fails the run. Any thread may call this."""
        part = self._parts[drawn.ticket]
        news = [clause for clause in result.violations if self._is_news(clause, result.id, part)]
        self._results.append((drawn, result, news))
        return bool(news)

    def start_again(self, cases: list[Drawn]) -> None:
        """These cases are to be run again by one job."""
        self._results.clear()
        for ticket, position, _ in cases:
            if position in self._cases_run.get(ticket, ()):
                self._cases_run[ticket].remove(position)
                self._done -= self._parts[ticket].calls_each
        self._untold = ["back to one job, so what was seen with several does not count"]
        self._seen.clear()

    def tick(self, jobs: int) -> None:
        if jobs != self._jobs:
            # The pace so far no longer holds.
            self._jobs = jobs
            self._history.clear()
        while self._results:
            self._take(*self._results.popleft(), jobs)
        left = self._seconds_left()
        self._is_slow |= left > _SLOW_SECONDS
        while self._is_slow and self._untold:
            self._tell(self._untold.pop(0))
        if self._is_slow and left and time.monotonic() > self._next_line:
            self._next_line = time.monotonic() + _SECONDS_BETWEEN_LINES
            amount = f"{left / 60:.0f} min" if left > 100 else f"{left:.0f} s"
            crowd = f", with {jobs} jobs" if jobs > 1 else ""
            self._tell(f"progress: {self._done / self._total:.0%}, about {amount} left{crowd}")

    def _take(self, drawn: Drawn, result: CaseResult, news: list[ClauseId], jobs: int) -> None:
        part, run = self._parts[drawn.ticket], self._cases_run.setdefault(drawn.ticket, set())
        if drawn.position < part.size and drawn.position not in run:
            run.add(drawn.position)
            self._done += part.calls_each
        for clause in news:
            if clause not in self._seen:
                violation = result.violations[clause]
                self._seen.add(clause)
                where = f"{result.id} (not yet tried alone)" if jobs > 1 else result.id
                line = f"seen: {clause} in {where}: expected {violation.expected}; got {violation.actual}"
                self._untold.append(printable(clipped(line, _LONGEST_LINE)))

    def _seconds_left(self) -> float:
        """By the recent pace. It is 0 while there is no telling."""
        now = time.monotonic()
        self._history.append((now, self._done))
        while len(self._history) > 1 and now - self._history[1][0] > _SECONDS_BETWEEN_LINES:
            self._history.popleft()
        then, done_then = self._history[0]
        if now - then < _SECONDS_TO_ESTIMATE or self._done <= done_then:
            return 0
        return (self._total - self._done) * (now - then) / (self._done - done_then)
