"""The approval gate that a harness gives to a provider. Each call carries the script that it follows."""

from collections.abc import Callable, Coroutine
from concurrent.futures import Future, wait
from contextvars import ContextVar
from typing import Any
lazy import asyncio

from dsh_adapters.base import Message
from dsh_adapters.python.event_loop import ProviderLoop, finish, running_loop
from dsh_adapters.python.reuse import Reuse
from dsh_adapters.python.threads import in_thread
from dsh_adapters.python.together import Turn
from dsh_adapters.python.values import plain

RunCalls = Callable[[list[Message]], Coroutine[Any, Any, list[Message]]]
_ALLOW = {"outcome": "allowed-once"}
_THREAD_BOUND = "SQLite objects created in a thread"


class ActiveCall:
    """A call that has not returned yet, and what the gate has seen of it."""

    __slots__ = ("approvals", "arguments", "call", "finish_blocked", "script", "turn")

    def __init__(self, call: Message, turn: Turn | None = None) -> None:
        self.call, self.turn = call, turn
        script = call.get("gate")
        self.script: Message = script if isinstance(script, dict) else _ALLOW
        self.arguments: list[Any] = []
        """The objects that the store was given."""
        self.approvals: list[Message] = []
        # Waits for `during` calls that were still blocked when the gate answered.
        self.finish_blocked: Callable[[], object] | None = None


current_call: ContextVar[ActiveCall | None] = ContextVar("current_call", default=None)
"""The call of a `together` step that this thread or task was started for."""


class ScriptedGate:
    def __init__(self, run_calls: RunCalls, loop: ProviderLoop, reuse: Reuse) -> None:
        self.active: list[ActiveCall] = []
        self._run_calls = run_calls
        self._loop = loop
        self._reuse = reuse

    def ask(self, payload: object = None, write: object = None) -> Any:
        approval = {"payload": plain(payload), "write": plain(write)}
        call = self._asking_call(write, approval["write"])
        during = None if call.approvals else call.script.get("during")
        call.approvals.append(approval)
        if running_loop():
            return self._answer_in_loop(call, approval, during, payload)
        if during is not None:
            self._interleave(call, approval, during)
        if call.turn:
            call.turn.hold(lambda: self._change_objects(call, payload))
        elif "reuse" in call.call:
            self._change_objects(call, payload)
        return _answer(call.script)

    def _asking_call(self, write: object, copy: object) -> ActiveCall:
        """A store may ask in any order, so the identity or else the value of `write` says who is asking."""
        calls = self.active[:]
        writes = [each for each in calls if "write" in each.call]
        for each in writes[::-1]:
            if write is not None and each.arguments and each.arguments[-1] is write:
                return each
        equal = [each for each in writes if each.call["write"] == copy]
        waiting = [each for each in equal or writes if each.turn and not each.approvals]
        if (own := current_call.get()) in waiting:
            return own
        nobody = ActiveCall({"gate": {"outcome": "unavailable"}})
        return waiting[0] if waiting else (equal or calls or [nobody])[-1]

    def _change_objects(self, call: ActiveCall, payload: object) -> None:
        if reuse := call.call.get("reuse"):
            self._reuse.change(*(call.arguments if reuse == "input" else [payload]))

    def _interleave(self, call: ActiveCall, approval: Message, during: list[Message]) -> None:
        if "waitMs" in call.script:
            work = self._in_thread(during)
            if not wait([work], call.script["waitMs"] / 1000).done:
                approval["blocked"], call.finish_blocked = True, work.result
                return
            approval["during"] = work.result()
            # A connection that refused the other thread shows that no lock was in the way.
            if not any(_THREAD_BOUND in str(reply.get("error")) for reply in approval["during"]):
                return
        approval["during"] = finish(self._run_calls(during))

    async def _answer_in_loop(
        self, call: ActiveCall, approval: Message, during: list[Message] | None, payload: object
    ) -> Any:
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
        if call.turn:
            await call.turn.hold_in_loop()
        self._change_objects(call, payload)
        return _answer(call.script)

    def _in_thread(self, calls: list[Message]) -> Future[list[Message]]:
        return in_thread(lambda: finish(self._run_calls(calls)))


def _answer(script: Message) -> Any:
    if script.get("throws"):
        raise RuntimeError("the gate failed, as the case asked")
    return plain(script.get("outcome"))
