"""The threads on which a harness calls a store, besides its own."""

import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import Future
from queue import SimpleQueue
from typing import Any

from dsh_adapters.python.event_loop import ProviderLoop, finish

type _Inbox = SimpleQueue[Callable[[], object] | None]


class SideThread(threading.Thread):
    """Not an executor's thread: those are joined at exit, and this one may never end."""

    def __init__(self, job: Callable[[], object], outcome: Future[Any]) -> None:
        super().__init__(target=_settle, args=(outcome, job), name="dsh-store-side", daemon=True)
        parent = threading.current_thread()
        self.owner: threading.Thread = parent.owner if isinstance(parent, SideThread) else parent
        self.start()


def side_threads(owner: threading.Thread) -> list[SideThread]:
    return [each for each in threading.enumerate() if isinstance(each, SideThread) and each.owner is owner]


def promise() -> Future[Any]:
    """A future that those who wait for it cannot cancel."""
    future: Future[Any] = Future()
    future.set_running_or_notify_cancel()
    return future


def in_thread[T](job: Callable[[], T]) -> Future[T]:
    future = promise()
    SideThread(job, future)
    return future


def _settle[T](future: Future[T], job: Callable[[], T]) -> None:
    try:
        future.set_result(job())
    except BaseException as error:
        future.set_exception(error)


class SecondThread:
    """The thread of a store's second provider. A provider may be bound to its thread, as sqlite3 is.

    Either provider may be called while the other waits for approval, so a thread that has handed over a
    call takes calls in return.
    """

    def __init__(self) -> None:
        self.loop = ProviderLoop()
        self._inbox: _Inbox = SimpleQueue()
        self._callers: list[_Inbox] = []
        self._busy = threading.Lock()
        self._stopped = promise()
        self._thread = SideThread(self._live, promise())

    def is_current(self) -> bool:
        return threading.current_thread() is self._thread

    async def place[T](self, handle: int, work: Coroutine[Any, Any, T]) -> T:
        """Do the work on the thread of this handle. If that is inside the store, do it here."""
        if handle == 0 and self.is_current():
            self._busy.release()
            try:
                return _hand_over(work, self._callers[-1], self._inbox)
            finally:
                self._busy.acquire()
        if handle == 1 and self._busy.acquire(blocking=False):
            self._callers.append(SimpleQueue())
            try:
                return _hand_over(work, self._inbox, self._callers[-1])
            finally:
                self._callers.pop()
                self._busy.release()
        return await work

    def stop(self) -> None:
        self._stopped.set_result(None)

    def _live(self) -> None:
        try:
            _serve_until(self._stopped, self._inbox)
        finally:
            self.loop.close()


def _hand_over[T](work: Coroutine[Any, Any, T], other: _Inbox, own: _Inbox) -> T:
    future: Future[T] = promise()
    other.put(lambda: _settle(future, lambda: finish(work)))
    return _serve_until(future, own)


def _serve_until[T](future: Future[T], inbox: _Inbox) -> T:
    future.add_done_callback(lambda _: inbox.put(None))
    while not future.done():
        if job := inbox.get():
            job()
    return future.result()
