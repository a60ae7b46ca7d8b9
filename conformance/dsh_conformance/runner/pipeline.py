"""Runs many cases to a message on one link, and judges one message while the store works on the next.

A case opens its store and destroys it within one message, so a store that limits how many providers
may be open never meets two cases of one pipeline at once.
"""

import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from dsh_adapters.base import Breakdown
from dsh_conformance.oracle.transcript import NoReply
from dsh_conformance.runner.backlog import Drawn, Ticket
from dsh_conformance.runner.control import controlled, needs_control
from dsh_conformance.runner.link import Link, weight
from dsh_conformance.runner.results import CaseResult, judged
from dsh_conformance.runner.script import Script
from dsh_conformance.runner.single_case import run_case

_MESSAGE_SECONDS = 0.25
_MOST_CALLS = 1500
_MOST_WAITING = 20
"""How many cases may wait to run by themselves, before no further ones are drawn."""


class LostMessage(Exception):
    """A message got no response. Its cases, and those of the later messages, have not been run."""

    def __init__(self, breakdown: Breakdown, cases: list[Drawn], later: list[Drawn], waited: float) -> None:
        super().__init__(str(breakdown))
        self.breakdown, self.cases, self.later, self.waited = breakdown, cases, later, waited
        self.event = NoReply(None, f"a call in this case or the next {len(cases) - 1}", str(breakdown))


class _Started:
    def __init__(self, drawn: Drawn, link: Link) -> None:
        self.drawn, self.script = drawn, Script(drawn.case, link.barrier_wait_ms)
        self.segment = next(self.script.segments())
        self.first_result: CaseResult | None = None
        """Set if the case has run, and waits only for its control."""


@dataclass
class _Message:
    cases: list[_Started]
    load: int
    time_limit: float


class Pipeline:
    def __init__(
        self,
        link: Link,
        draw: Callable[[], Drawn | None],
        finish: Callable[[Drawn, CaseResult], None],
        *,
        javascript: bool,
        draws_ahead: bool = True,
    ) -> None:
        """A pipeline that shares its cases does not draw ahead, since another could start them sooner."""
        self._link, self._draw, self._finish, self._javascript = link, draw, finish, javascript
        self._window, self._most_waiting = (link.adapter.window, _MOST_WAITING) if draws_ahead else (1, 1)
        self._by_themselves: deque[_Started] = deque()
        """Cases that take several messages, or a control. They run when no message is in flight."""
        self._in_flight: deque[_Message] = deque()
        self._load = 50
        self._last_response = time.monotonic()

    def step(self, wanted: Ticket | None = None) -> bool:
        """Finish a message or a case, and return whether there was one. Raises LostMessage."""
        is_held_up = any(each.drawn.ticket is wanted and not wanted.cases for each in self._by_themselves)
        while not is_held_up and len(self._in_flight) < self._window and self._send():
            pass
        if self._in_flight:
            self._receive()
        elif self._by_themselves:
            started = self._by_themselves.popleft()
            run = partial(run_case, self._link, javascript=self._javascript)
            first = started.first_result
            self._finish(started.drawn, controlled(first, run) if first else run(started.drawn.case))
        else:
            return False
        return True

    def abandon(self) -> None:
        """Leave the link free for other use."""
        if self._in_flight:
            self._in_flight.clear()
            self._link.restart()

    def _send(self) -> bool:
        cases, load = [], 0
        while load < self._load and len(self._by_themselves) < self._most_waiting and (drawn := self._draw()):
            started = _Started(drawn, self._link)
            if started.segment.is_last:
                cases.append(started)
                load += weight(started.segment.calls)
            else:
                self._by_themselves.append(started)
        if cases:
            if not self._in_flight:
                self._last_response = time.monotonic()
            limit = self._link.send([(self._link.new_store(), each.segment.calls) for each in cases])
            self._in_flight.append(_Message(cases, load, limit))
        return bool(cases)

    def _receive(self) -> None:
        try:
            replies = self._link.receive()
        except Breakdown as breakdown:
            raise self._lost(breakdown) from None
        message = self._in_flight.popleft()
        self._adjust_pace(message.load)
        for started, store_replies in zip(message.cases, replies, strict=True):
            started.segment.record(store_replies)
            result = judged(started.script, javascript=self._javascript)
            if needs_control(result):
                started.first_result = result
                self._by_themselves.append(started)
            else:
                self._finish(started.drawn, result)

    def _adjust_pace(self, load: int) -> None:
        now = time.monotonic()
        link = self._link
        link.seconds_per_call = (link.seconds_per_call + (now - self._last_response) / load) / 2
        self._last_response = now
        self._load = max(1, min(self._load * 4, _MOST_CALLS, int(_MESSAGE_SECONDS / link.seconds_per_call)))

    def _lost(self, breakdown: Breakdown) -> LostMessage:
        failed = self._in_flight.popleft()
        # The restart that must follow drops the later messages too.
        later = [each.drawn for message in self._in_flight for each in message.cases]
        self._in_flight.clear()
        self._load = max(1, self._load // 8)
        return LostMessage(breakdown, [each.drawn for each in failed.cases], later, failed.time_limit)
