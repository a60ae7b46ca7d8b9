"""A thread for a store's code, so that nothing that code does can wedge or end the process."""

import ctypes
import sys
import threading
import time
import traceback
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from queue import Empty, SimpleQueue
from typing import Any

from dsh_adapters.base import Breakdown
from dsh_adapters.python import debugger, exit_guard, stacks
from dsh_adapters.python.threads import side_threads
from dsh_adapters.python.values import summarize

_TIME_TO_STOP = 0.2
_TIME_TO_WIND_DOWN = 2.0
_FRAMES_SHOWN = 8
_LOOK_EVERY_SECONDS = 0.1


class _Stop(BaseException):
    """Raised in a thread that has run out of time."""


class _Suspend(BaseException):
    """Raised in a thread that swallows `_Stop`. The thread then waits in this constructor for ever."""

    def __init__(self) -> None:
        threading.Event().wait()


class _StoreThread(threading.Thread):
    def __init__(self, on_exit: exit_guard.OnExit) -> None:
        super().__init__(name="dsh-store", daemon=True)
        self.jobs: SimpleQueue[Callable[[], object] | None] = SimpleQueue()
        self.outcomes: SimpleQueue[tuple[Any, BaseException | None]] = SimpleQueue()
        self.idle = threading.Event()
        exit_guard.guard(self, on_exit)
        self.start()

    def run(self) -> None:
        try:
            while job := self.jobs.get():
                try:
                    outcome: tuple[Any, BaseException | None] = (job(), None)
                except BaseException as error:
                    outcome = (None, error)
                self.idle.set()
                self.outcomes.put(outcome)
        except _Stop:
            return


class Worker:
    """Runs jobs one at a time, all on the same thread unless that has had to be abandoned."""

    def __init__(self, on_debugger: Callable[[], object] = lambda: None) -> None:
        """`on_debugger` is called when a job's time limit is lifted."""
        self._on_debugger = on_debugger
        self.at_close = ExitStack()
        """Undoes what was changed in the process for this store."""
        self.at_close.enter_context(exit_guard.installed())
        self._exit_attempt: Breakdown | None = None
        self.thread = _StoreThread(self._note_exit)

    def run[T](
        self, job: Callable[[], T], timeout: float, wind_down: Callable[[], object] | None = None
    ) -> T:
        """The job's result or ordinary exception. Anything worse is a Breakdown.

        On Ctrl-C, `wind_down` asks the job to end by itself.
        """
        thread = self.thread
        thread.idle.clear()
        thread.jobs.put(job)
        try:
            result, error = self._outcome(timeout)
        except Empty:
            where = _whereabouts([thread, *side_threads(thread)])
            self._stop_job()
            attempt, self._exit_attempt = self._exit_attempt, None
            message = f"the store did not answer within {timeout:g} s"
            raise attempt or Breakdown(message, party="store", timed_out=True, stderr=where) from None
        except BaseException:
            self._end_job(wind_down)
            raise
        attempt, self._exit_attempt = self._exit_attempt, None
        if attempt:
            raise attempt
        if error is None:
            return result  # type: ignore[no-any-return]
        if debugger.has_quit(error):
            raise KeyboardInterrupt
        if isinstance(error, Exception):
            raise error
        what = (
            f"called sys.exit({error.code!r})"
            if isinstance(error, SystemExit)
            else f"raised {summarize(error)}"
        )
        raise Breakdown(
            f"the store {what}", party="store", stderr=_stack(traceback.extract_tb(error.__traceback__))
        )

    def close(self) -> None:
        self.thread.jobs.put(None)
        self.at_close.close()

    def _outcome(self, timeout: float) -> tuple[Any, BaseException | None]:
        """Raises Empty when the time is up. A job in which a debugger is seen has no limit."""
        deadline = time.monotonic() + timeout
        while not debugger.is_attached():
            try:
                return self.thread.outcomes.get(
                    timeout=max(0, min(deadline - time.monotonic(), _LOOK_EVERY_SECONDS))
                )
            except Empty:
                if any(map(debugger.is_at_work, sys._current_frames().values())):
                    break
                if time.monotonic() >= deadline:
                    raise
        self._on_debugger()
        return self.thread.outcomes.get()

    def _note_exit(self, status: int) -> None:
        # The store may catch the SystemExit that it gets, so the attempt is recorded too.
        where = _stack(traceback.extract_stack())
        self._exit_attempt = Breakdown(f"the store called os._exit({status})", party="store", stderr=where)

    def _end_job(self, wind_down: Callable[[], object] | None) -> None:
        """A call that is stopped halfway may keep a lock, or go on and write after its store is destroyed."""
        has_ended = False
        try:
            if wind_down:
                wind_down()
                with suppress(Empty):
                    has_ended = bool(self.thread.outcomes.get(timeout=_TIME_TO_WIND_DOWN))
        finally:
            if not has_ended:
                self._stop_job()

    def _stop_job(self) -> None:
        thread = self.thread
        if not thread.idle.is_set():
            others = side_threads(thread)
            _interrupt([*others, thread], _Stop)
            try:
                if isinstance(thread.outcomes.get(timeout=_TIME_TO_STOP)[1], _Stop) and not others:
                    return
            except Empty:
                # A thread that kept spinning would hold the GIL, and slow every later call.
                _interrupt([thread], _Suspend)
            for other in others:
                other.join(_TIME_TO_STOP / len(others))
            _interrupt(others, _Suspend)
        thread.jobs.put(None)
        self.thread = _StoreThread(self._note_exit)


def _interrupt(threads: Sequence[threading.Thread], exception: type[BaseException]) -> None:
    """Takes effect when a thread next runs Python code."""
    for thread in threads:
        if thread.is_alive():
            ctypes.pythonapi.PyThreadState_SetAsyncExc(
                ctypes.c_ulong(thread.ident or 0), ctypes.py_object(exception)
            )


def _whereabouts(threads: list[threading.Thread]) -> str:
    frames = sys._current_frames()
    stacks = (_stack(traceback.extract_stack(frames[each.ident])) for each in threads if each.ident in frames)
    return "\n".join(dict.fromkeys(filter(None, stacks)))


def _stack(frames: traceback.StackSummary) -> str:
    return stacks.formatted(frames, _FRAMES_SHOWN)
