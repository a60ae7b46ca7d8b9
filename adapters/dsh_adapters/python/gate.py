"""The approval gate that a harness gives to a provider. Each call carries the script that it follows."""

from __future__ import annotations

import threading
from collections.abc import Callable, Coroutine
from typing import TYPE_CHECKING, Any

from dsh_adapters.base import Message
from dsh_adapters.python.event_loop import ProviderLoop, finish, running_loop
from dsh_adapters.python.values import plain

if TYPE_CHECKING:
    from concurrent.futures import Future

RunCalls = Callable[[list[Message]], Coroutine[Any, Any, list[Message]]]
_ALLOW = {"outcome": "allowed-once"}
_THREAD_BOUND = "SQLite objects created in a thread"


class ActiveCall:
    """A call that has not returned yet, and what the gate has seen of it."""

    __slots__ = ("approvals", "finish_blocked", "script", "write")

    def __init__(self, script: object) -> None:
        self.script: Message = script if isinstance(script, dict) else _ALLOW
        self.write: object = None
        self.approvals: list[Message] = []
        # Waits for `during` calls that were still blocked when the gate answered.
        self.finish_blocked: Callable[[], object] | None = None


class ScriptedGate:
    def __init__(self, run_calls: RunCalls, loop: ProviderLoop) -> None:
        self.active: list[ActiveCall] = []
        self._run_calls = run_calls
        self._loop = loop

    def ask(self, payload: object = None, write: object = None) -> Any:
        call = self._asking_call(write)
        approval = {"payload": plain(payload), "write": plain(write)}
        during = None if call.approvals else call.script.get("during")
        call.approvals.append(approval)
        if running_loop():
            return self._answer_in_loop(call, approval, during)
        if during is not None:
            self._interleave(call, approval, during)
        return _answer(call.script)

    def _asking_call(self, write: object) -> ActiveCall:
        # A store that queues writes may ask out of order, so the `write` object says whose script applies.
        calls = self.active[::-1]
        for call in calls:
            if write is not None and call.write is write:
                return call
        return calls[0] if calls else ActiveCall({"outcome": "unavailable"})

    def _interleave(self, call: ActiveCall, approval: Message, during: list[Message]) -> None:
        if "waitMs" in call.script:
            from concurrent.futures import wait

            work = self._in_thread(during)
            if not wait([work], call.script["waitMs"] / 1000).done:
                approval["blocked"], call.finish_blocked = True, work.result
                return
            approval["during"] = work.result()
            # A connection that refused the other thread shows that no lock was in the way.
            if not any(_THREAD_BOUND in str(reply.get("error")) for reply in approval["during"]):
                return
        approval["during"] = finish(self._run_calls(during))

    async def _answer_in_loop(self, call: ActiveCall, approval: Message, during: list[Message] | None) -> Any:
        import asyncio

        if during is not None:
            work: asyncio.Future[list[Message]]
            settle: Callable[[], object]
            if self._loop.is_current():
                work = asyncio.ensure_future(self._run_calls(during))
                settle = lambda: work  # noqa: E731
            else:
                # A sync provider that runs a loop of its own: its methods cannot be called from inside that.
                threaded = self._in_thread(during)
                work, settle = asyncio.wrap_future(threaded), threaded.result
            wait_ms = call.script.get("waitMs")
            await asyncio.wait([work], timeout=None if wait_ms is None else wait_ms / 1000)
            if work.done():
                approval["during"] = work.result()
            else:
                approval["blocked"], call.finish_blocked = True, settle
        return _answer(call.script)

    def _in_thread(self, calls: list[Message]) -> Future[list[Message]]:
        # Not an executor: its threads are joined at exit, and this one may never end.
        from concurrent.futures import Future

        future: Future[list[Message]] = Future()
        future.set_running_or_notify_cancel()

        def run() -> None:
            try:
                future.set_result(finish(self._run_calls(calls)))
            except BaseException as error:
                future.set_exception(error)

        threading.Thread(target=run, daemon=True).start()
        return future


def _answer(script: Message) -> Any:
    if script.get("throws"):
        raise RuntimeError("the gate failed, as the case asked")
    return plain(script.get("outcome"))
