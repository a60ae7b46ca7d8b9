"""Runs the backlog on one link, or on a crowd of them where that is quicker.

The verdict must be that of one job. A store may limit its connections, or share something between its
providers, so each kind of failure in a crowd is tried again alone. If one does not recur, or a call gets no
reply, the crowd is dismissed and its whole round is run again. A fault that comes and goes is found that way.
"""

import gc
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace

from dsh_conformance.findings.selection import Witnesses
from dsh_conformance.findings.ways import Way, way_of
from dsh_conformance.findings.witnesses import Witness
from dsh_conformance.jobs.crowd import Crowd
from dsh_conformance.jobs.growth import Growth
from dsh_conformance.jobs.round import Round
from dsh_conformance.runner.backlog import Backlog, Drawn, Ticket
from dsh_conformance.runner.link import Link
from dsh_conformance.runner.needs import depends_on_timing, is_interrupted
from dsh_conformance.runner.pipeline import LostMessage, Pipeline
from dsh_conformance.runner.recovery import Recovery
from dsh_conformance.runner.results import CaseResult
from dsh_conformance.runner.single_case import run_case
from dsh_fixtures.clause_ids import ClauseId

_TRIES_BY_CHANCE = 20
_FEWEST_TICKETS = 2
"""Less work than this is not worth starting a crowd."""
_OBJECTS_BETWEEN_COLLECTIONS = 100_000


@contextmanager
def _fewer_collections() -> Iterator[None]:
    """A crowd keeps many transcripts alive, and the garbage collector would spend an eighth of its time."""
    usual = gc.get_threshold()
    gc.set_threshold(max(usual[0], _OBJECTS_BETWEEN_COLLECTIONS) if usual[0] else 0)
    try:
        yield
    finally:
        gc.set_threshold(*usual)


class Scheduler:
    def __init__(
        self,
        link: Link,
        most_jobs: int,
        *,
        javascript: bool,
        on_result: Callable[[Drawn, CaseResult], None],
        on_tick: Callable[[int], None],
        on_fallback: Callable[[list[Drawn]], None],
    ) -> None:
        """`on_result` may come on any thread, before the result counts. `on_tick` gets the job count."""
        self.backlog = Backlog()
        self.recovery = Recovery(link, javascript=javascript)
        self.fallback = ""
        """Why the crowd was dismissed."""
        self.crash_in_crowd: CaseResult | None = None
        """It counts unless a crash with one job stands in for it."""
        self._link, self._javascript = link, javascript
        self._on_result, self._on_tick, self._on_fallback = on_result, on_tick, on_fallback
        self._growth = Growth(most_jobs)
        self._crowd = Crowd(link, self._growth, javascript=javascript)
        self._pipeline = Pipeline(link, self._draw_alone, self._finish_alone, javascript=javascript)
        self._size = 1
        """How many jobs the next round starts with. Above 1, the first link takes no further case."""
        self._round: Round | None = None
        self._seen_alone: set[Way] = set()

    def collect(self, ticket: Ticket) -> None:
        """Work until the ticket is done, or until the store has been given up on."""
        while not ticket.done and not self.recovery.given_up:
            if self._step_alone(ticket):
                self._on_tick(1)
                if self._size == 1 and self.backlog.has_more_than(_FEWEST_TICKETS):
                    self._size = self._growth.wanted(1, self._link.answered)
            elif self._size > 1:
                self._run_round()
            else:
                assert ticket.done, "a case was drawn and never run"

    def end_round(self) -> None:
        """Have a crowd hand in its results without starting further cases. Any thread may call this."""
        if self._round:
            self._round.is_over = True

    def stop(self) -> None:
        """Leave the link free for other use."""
        self._crowd.dismiss()
        self._pipeline.abandon()

    def close(self) -> None:
        self._crowd.dismiss()

    # One job

    def _step_alone(self, ticket: Ticket) -> bool:
        try:
            return self._pipeline.step(ticket)
        except LostMessage as lost:
            self._go_alone()
            self.backlog.put_back(lost.later)
            for drawn, result in zip(lost.cases, self.recovery.retry(lost), strict=False):
                self._count_alone(drawn, result)
            return True

    def _draw_alone(self) -> Drawn | None:
        while self._size == 1 and (drawn := self.backlog.draw()):
            if not self.recovery.rules_out(drawn.case):
                return drawn
            drawn.finish(None)
        return None

    def _finish_alone(self, drawn: Drawn, result: CaseResult) -> None:
        if result.problem:
            self._go_alone()
        self._count_alone(drawn, self.recovery.note(result))

    def _count_alone(self, drawn: Drawn, result: CaseResult) -> None:
        self._seen_alone.update(way_of(*each) for each in result.violations.items())
        if result.is_crash:
            self.crash_in_crowd = None
        self._on_result(drawn, result)
        drawn.finish(result)

    def _go_alone(self) -> None:
        self._size = self._growth.most = 1
        self._crowd.dismiss()

    # A crowd

    def _run_round(self) -> None:
        current = self._round = Round(self.backlog.draw, self._on_result)
        try:
            with _fewer_collections():
                self._crowd.work(self._size, current, self._on_tick)
        except BaseException:
            current.give_up("the run was interrupted")
            self._go_alone()
            raise
        self._size = max(1, len(self._crowd))
        if not current.trouble:
            self._confirm(current)
        if not current.trouble:
            for drawn, result in current.results:
                drawn.finish(result)
            if self._size == 1:
                self._crowd.dismiss()
                self._growth.restart()
            return
        self._go_alone()
        if current.error:
            raise current.error
        self._link.restart()
        self.backlog.put_back(current.take_back())
        self.fallback = current.trouble
        self._on_fallback(current.drawn)
        if crash := current.crash:
            self.crash_in_crowd = replace(crash, id=f"{crash.id}/in-a-crowd", checksum=0)

    def _confirm(self, current: Round) -> None:
        """Give the round up unless each kind of failure in it recurs alone."""
        witnesses = Witnesses()
        for _, result in current.results:
            if result.case:
                witnesses.add(result.case, result.violations)
        slow_ones: set[ClauseId] = set()
        for witness in witnesses.smallest_first():
            # A crash or a full disk is slow to try again, so one case stands for its clause.
            is_slow = is_interrupted(witness.case)
            if witness.way not in self._seen_alone and not (is_slow and witness.clause in slow_ones):
                # Even an idle job may hold a connection.
                self._crowd.dismiss()
                alone = self._alone(witness)
                if alone.problem:
                    current.give_up(alone)
                elif witness.clause not in alone.violations:
                    current.give_up(
                        f"{witness.case['id']} got {witness.violation.actual}, and not when alone"
                    )
                if current.trouble:
                    return
                self._seen_alone.update([witness.way, *(way_of(*each) for each in alone.violations.items())])
                slow_ones.update(alone.violations if is_slow else ())

    def _alone(self, witness: Witness) -> CaseResult:
        is_race = any(call["op"] == "together" for call in witness.case["calls"])
        tries = _TRIES_BY_CHANCE if is_race else 2 if depends_on_timing(witness.case) else 1
        for case in [witness.up_to_fault, *[witness.case] * tries]:
            result = run_case(self._link, case, javascript=self._javascript)
            if result.problem or witness.clause in result.violations:
                break
        return result
