"""Runs the calls of a `together` step at the same time, and opens their gates as the step says."""

import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import Future, wait
from itertools import takewhile
from typing import Any
lazy import asyncio

from dsh_adapters.base import Message
from dsh_adapters.python.event_loop import finish
from dsh_adapters.python.faults import Fault
from dsh_adapters.python.lockstep import Lockstep
from dsh_adapters.python.threads import in_thread, promise

type Work = Coroutine[Any, Any, Any]
_READS = ("query", "listEntries", "budgets")


class Turn:
    """One call's place in the schedule. A write waits for it at the gate, and a read before it starts."""

    def __init__(self, call: Message, progress: threading.Condition, lockstep: Lockstep | None) -> None:
        self.is_read = call["op"] in _READS
        self.begun = self.asked = self.finished = False
        self.opened = promise()
        self._progress, self._lockstep = progress, lockstep

    async def begin(self, *, in_loop: bool) -> None:
        if not self.is_read:
            self._note("begun")
        elif in_loop:
            await self.hold_in_loop()
        else:
            self.hold()

    def hold(self, before_answer: Callable[[], object] = lambda: None) -> None:
        with self._progress:
            lockstep = None if self.opened.done() else self._lockstep
            if lockstep:
                lockstep.expect(self)
            self._note("begun", "asked")
        self.opened.result()
        before_answer()
        if lockstep:
            lockstep.join(self)

    async def hold_in_loop(self) -> None:
        self._note("begun", "asked")
        if not self.opened.done():
            await asyncio.wrap_future(self.opened)

    def end(self) -> None:
        if self._lockstep:
            self._lockstep.leave(self)
        self._note("begun", "finished")

    def _note(self, *stages: str) -> None:
        with self._progress:
            for stage in stages:
                setattr(self, stage, True)
            self._progress.notify_all()


class Schedule:
    """It is followed on a thread of its own, so that a store which blocks a call cannot block the gates."""

    def __init__(self, step: Message, close: Callable[[], Work]) -> None:
        indexes = list(range(len(step["calls"])))
        if sorted(step.get("order", indexes)) != indexes:
            raise Fault("the order of a together step must hold each index of its calls once")
        self._step, self._close = step, close
        self._seconds = step["waitMs"] / 1000
        self._progress = threading.Condition()
        lockstep = None if "order" in step else Lockstep()
        self.turns = [Turn(call, self._progress, lockstep) for call in step["calls"]]

    def run_on_threads(self, works: list[Work]) -> list[Message]:
        """The first call to handle 0 stays on this thread, to which its provider may be bound."""
        calls = self._step["calls"]
        here = next((at for at, call in enumerate(calls) if not call.get("handle")), None)
        others = {at: _start_thread(work) for at, work in enumerate(works) if at != here}
        gates = in_thread(lambda: self._follow(_start_thread, lambda job: job()))
        own = None if here is None else finish(works[here])
        gates.result()
        return [others[at].result() if at in others else own for at in range(len(works))]  # type: ignore[misc]

    async def run_on_loop(self, works: list[Work]) -> list[Message]:
        loop = asyncio.get_running_loop()
        replies = asyncio.gather(*works)
        gates = in_thread(
            lambda: self._follow(
                lambda work: asyncio.run_coroutine_threadsafe(work, loop), loop.call_soon_threadsafe
            )
        )
        await asyncio.wrap_future(gates)
        return await replies

    def _follow(
        self, start: Callable[[Work], Future[Any]], in_one_go: Callable[[Callable[[], None]], object]
    ) -> None:
        try:
            with self._progress:
                self._progress.wait_for(lambda: all(turn.begun for turn in self.turns))
            self._wait_for(self.turns, or_asked=True)
            closing = [start(self._close())] if self._step.get("close") else []
            wait(closing, self._seconds)
            for at in self._step.get("order", ()):
                self._open([self.turns[at]])
                if self.turns[at].asked and not self.turns[at].is_read:
                    self._wait_for([self.turns[at]])
        finally:
            first_reads = list(takewhile(lambda turn: turn.is_read, self.turns))
            writes = [turn for turn in self.turns if not turn.is_read]
            in_one_go(lambda: self._open([*first_reads, *writes, *self.turns]))
        for work in closing:
            work.result()

    def _open(self, turns: list[Turn]) -> None:
        with self._progress:
            for turn in turns:
                if not turn.opened.done():
                    turn.opened.set_result(None)

    def _wait_for(self, turns: list[Turn], *, or_asked: bool = False) -> None:
        """Until these calls have finished, or no call has moved for the step's `waitMs`."""
        with self._progress:
            while not all(turn.finished or (or_asked and turn.asked) for turn in turns):
                if not self._progress.wait(self._seconds):
                    return


def _start_thread(work: Work) -> Future[Message]:
    return in_thread(lambda: finish(work))
