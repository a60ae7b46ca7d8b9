"""Runs many cases to a message, and judges one message while the store works on the next.

A case opens its store and destroys it within one message, so a store that limits how many providers
may be open never meets two cases at once.
"""

import time
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial

from dsh_adapters.base import Breakdown
from dsh_conformance.runner.control import controlled, needs_control
from dsh_conformance.runner.link import Link, weight
from dsh_conformance.runner.recovery import Recovery
from dsh_conformance.runner.results import CaseResult, judged
from dsh_conformance.runner.script import Script
from dsh_conformance.runner.single_case import run_case
from dsh_fixtures.cases import Case

_MESSAGE_SECONDS = 0.25
_MOST_CALLS = 1500
_MOST_WAITING = 20
"""How many cases may wait to run by themselves, before no further ones are drawn."""


@dataclass
class Ticket:
    """A stream of cases in the pipeline, and the results so far."""

    cases: Iterator[Case] | None
    results: list[CaseResult] = field(default_factory=list)
    unfinished: int = 0

    @property
    def done(self) -> bool:
        return self.cases is None and not self.unfinished


class _Job:
    def __init__(self, ticket: Ticket, case: Case, link: Link) -> None:
        self.ticket, self.case, self.script = ticket, case, Script(case, link.barrier_wait_ms)
        self.segment = next(self.script.segments())
        self.first_result: CaseResult | None = None
        """Set if the case has run, and waits only for its control."""

    def finish(self, result: CaseResult) -> None:
        self.ticket.results.append(result)
        self.ticket.unfinished -= 1


@dataclass
class _Message:
    jobs: list[_Job]
    load: int
    time_limit: float


class Pipeline:
    def __init__(self, link: Link, *, javascript: bool) -> None:
        self.recovery = Recovery(link, javascript=javascript)
        self._link, self._javascript = link, javascript
        self._tickets: deque[Ticket] = deque()
        self._to_resend: deque[_Job] = deque()
        self._by_themselves: deque[_Job] = deque()
        """Cases that take several messages, or a control. They run when no message is in flight."""
        self._in_flight: deque[_Message] = deque()
        self._load = 50
        self._last_response = time.monotonic()

    def submit(self, cases: Iterator[Case]) -> Ticket:
        """Queue cases. They are drawn only as there is room, and may run ahead of `collect`."""
        self._tickets.append(Ticket(cases))
        return self._tickets[-1]

    def collect(self, ticket: Ticket) -> None:
        """Work until the ticket is done, or until the store has been given up on."""
        while not ticket.done and not self.recovery.given_up:
            is_held_up = ticket.cases is None and any(job.ticket is ticket for job in self._by_themselves)
            while not is_held_up and len(self._in_flight) < self._link.adapter.window and self._send():
                pass
            if self._in_flight:
                self._receive()
            elif self._by_themselves:
                job = self._by_themselves.popleft()
                run = partial(run_case, self._link, javascript=self._javascript)
                result = controlled(job.first_result, run) if job.first_result else run(job.case)
                job.finish(self.recovery.note(result))

    def abandon(self) -> None:
        """Leave the link free for other use."""
        if self._in_flight:
            self._in_flight.clear()
            self._link.adapter.restart()

    def _next_job(self) -> _Job | None:
        if self._to_resend:
            return self._to_resend.popleft()
        while self._tickets and len(self._by_themselves) < _MOST_WAITING:
            ticket = self._tickets[0]
            case = next(ticket.cases, None) if ticket.cases else None
            if case is None:
                self._tickets.popleft().cases = None
            elif not self.recovery.rules_out(case):
                ticket.unfinished += 1
                job = _Job(ticket, case, self._link)
                if job.segment.is_last:
                    return job
                self._by_themselves.append(job)
        return None

    def _send(self) -> bool:
        jobs, load = [], 0
        while load < self._load and (job := self._next_job()):
            jobs.append(job)
            load += weight(job.segment.calls)
        if jobs:
            if not self._in_flight:
                self._last_response = time.monotonic()
            limit = self._link.send([(self._link.new_store(), job.segment.calls) for job in jobs])
            self._in_flight.append(_Message(jobs, load, limit))
        return bool(jobs)

    def _receive(self) -> None:
        try:
            replies = self._link.receive()
        except Breakdown as breakdown:
            self._recover(breakdown)
            return
        message = self._in_flight.popleft()
        self._adjust_pace(message.load)
        for job, store_replies in zip(message.jobs, replies, strict=True):
            job.segment.record(store_replies)
            result = judged(job.script, javascript=self._javascript)
            if needs_control(result):
                job.first_result = result
                self._by_themselves.append(job)
            else:
                job.finish(self.recovery.note(result))

    def _adjust_pace(self, load: int) -> None:
        now = time.monotonic()
        link = self._link
        link.seconds_per_call = (link.seconds_per_call + (now - self._last_response) / load) / 2
        self._last_response = now
        self._load = max(1, min(self._load * 4, _MOST_CALLS, int(_MESSAGE_SECONDS / link.seconds_per_call)))

    def _recover(self, breakdown: Breakdown) -> None:
        failed = self._in_flight.popleft()
        # The restart drops the later messages too.
        self._to_resend += (job for message in self._in_flight for job in message.jobs)
        self._in_flight.clear()
        self._load = max(1, self._load // 8)
        results = self.recovery.retry([job.case for job in failed.jobs], breakdown, failed.time_limit)
        for job, result in zip(failed.jobs, results, strict=False):
            job.finish(result)
