"""Several jobs that work at once, each on a link of its own. The first link is idle meanwhile."""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from dsh_adapters.base import AdapterError, Breakdown
from dsh_conformance.jobs.growth import Growth
from dsh_conformance.jobs.job import Job
from dsh_conformance.jobs.round import Round
from dsh_conformance.oracle.transcript import NoReply
from dsh_conformance.runner.link import Link
from dsh_conformance.runner.results import unanswered

_SECONDS_TO_STOP = 2.0


class Crowd:
    def __init__(self, first: Link, growth: Growth, *, javascript: bool) -> None:
        self._first, self._growth, self._javascript = first, growth, javascript
        self._jobs: list[Job] = []

    def __len__(self) -> int:
        return len(self._jobs)

    def work(self, size: int, current: Round, on_tick: Callable[[int], object]) -> None:
        """Return when every job has done its part in the round, or when one has met trouble."""
        for job in self._jobs:
            job.join_in(current)
        self._grow_to(size, current)
        self._growth.restart()
        while any(job.is_working for job in self._jobs) and not current.trouble:
            self._serve(current)
            on_tick(len(self))
            self._drop_failed(current)
            if any(job.is_starting for job in self._jobs):
                self._growth.restart()
            elif not current.is_over:
                self._grow_to(self._growth.wanted(len(self), self._load()), current)
        self._drop_failed(current)

    def dismiss(self) -> None:
        """A call that is under way gets a moment to end, so that its store can be destroyed."""
        jobs, self._jobs = self._jobs, []
        try:
            for job in jobs:
                job.link.retire()
            deadline = time.monotonic() + _SECONDS_TO_STOP
            with suppress(Breakdown):
                while any(job.is_working for job in jobs) and time.monotonic() < deadline:
                    self._first.adapter.serve_others()
        finally:
            # Each may wait a while for its process to exit.
            with ThreadPoolExecutor(len(jobs) or 1) as pool:
                list(pool.map(lambda job: job.link.close(), jobs))

    def _grow_to(self, size: int, current: Round) -> None:
        try:
            while len(self) < size and (link := self._first.another()):
                self._jobs.append(job := Job(link, javascript=self._javascript))
                job.join_in(current)
                self._growth.restart()
        except AdapterError:
            self._growth.most = len(self)

    def _drop_failed(self, current: Round) -> None:
        for job in [job for job in self._jobs if job.cannot_start]:
            self._jobs.remove(job)
            job.link.close()
            self._growth.most = len(self)
            if not self._jobs:
                current.give_up("a further process for the store did not start")

    def _load(self) -> int:
        return sum(job.link.answered for job in self._jobs)

    def _serve(self, current: Round) -> None:
        try:
            self._first.adapter.serve_others()
        except Breakdown as breakdown:
            event = NoReply(None, "a call in this case or one beside it", str(breakdown))
            case = current.drawn[-1].case if current.drawn else None
            current.give_up(unanswered(case, breakdown, event, blames_store=True) if case else str(breakdown))
