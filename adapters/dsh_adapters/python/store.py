"""Runs wire calls on one store's providers."""

import errno
from collections.abc import Callable, Coroutine, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from dsh_adapters.base import Message
from dsh_adapters.process.folders import remove_folder
from dsh_adapters.provider import Factory
from dsh_adapters.python import debugger, files, leftovers, methods
from dsh_adapters.python.event_loop import ProviderLoop
from dsh_adapters.python.faults import Fault, FolderError
from dsh_adapters.python.gate import ActiveCall, ScriptedGate, current_call
from dsh_adapters.python.reuse import Reuse
from dsh_adapters.python.threads import SecondThread
from dsh_adapters.python.together import Schedule
from dsh_adapters.python.values import failure, plain

_SKIPPED = sentinel("_SKIPPED")
_ON_THE_WHOLE_STORE = ("destroy", "together")
_ROOMY = {"userGlobal": 100_000, "workspace": 100_000}
OWN_OPEN = {"op": "open", "budgets": {"user": _ROOMY, "agent": _ROOMY}}
"""How a harness opens a store by itself. A factory may be unable to do without budgets."""


class Store:
    def __init__(self, factory: Factory, folder: Path, loop: ProviderLoop) -> None:
        self.providers: dict[int, Any] = {}
        self.own_destroy: Callable[[], object] | None = None
        """The `destroy` method of the newest first provider, if it has one."""
        self._factory = factory
        self._folder = folder
        self._db_path = folder / "memory.db"
        self._first_loop = loop
        self._second: SecondThread | None = None
        self._reuse = Reuse()
        self._gate = ScriptedGate(self.run, loop, self._reuse)
        self._disposers: dict[str, Callable[[], object]] = {}

    @property
    def in_use(self) -> bool:
        """Whether there is more to this store than its files."""
        return any((self.providers, self._disposers, self._second, self._reuse.has_changes, self.own_destroy))

    @property
    def _loop(self) -> ProviderLoop:
        return self._second.loop if self._second and self._second.is_current() else self._first_loop

    async def run(self, calls: Iterable[Message]) -> list[Message]:
        replies = []
        for call in calls:
            handle = call.get("handle", 0) if call["op"] not in _ON_THE_WHOLE_STORE else 0
            # Async providers race on one loop, to which a pool that they share is bound.
            if handle and not self._second and not self._first_loop.serves_async_writes:
                self._second = SecondThread()
            self._gate.active.append(active := ActiveCall(call))
            replies.append(await self._on(handle, self._reply(active)))
        return replies

    def _on[T](self, handle: int, work: Coroutine[Any, Any, T]) -> Coroutine[Any, Any, T]:
        return self._second.place(handle, work) if self._second else work

    async def _reply(self, active: ActiveCall) -> Message:
        call, result = active.call, None
        try:
            result = await self._perform(call, active)
            reply: Message = {"skipped": True}
            if result is not _SKIPPED:
                reply = {"result": result if call["op"] == "together" else plain(result)}
        except Fault:
            raise
        except Exception as error:
            if debugger.has_quit(error):
                raise
            reply = {"error": failure(error)}
            if "stack" in reply["error"]:
                debugger.on_exception(error)
        finally:
            self._gate.active.remove(active)
            if active.turn:
                active.turn.end()
        if "reuse" in call:
            self._reuse.change(*(active.arguments if call["reuse"] == "input" else [result]))
        if active.approvals:
            # Copied, because a store that did not wait for the gate may leave it still writing to these.
            reply["approvals"] = [approval.copy() for approval in active.approvals]
            if active.finish_blocked:
                await self._loop.resolve(active.finish_blocked())
        return reply

    async def _together(self, step: Message) -> list[Message]:
        schedule = Schedule(step, lambda: self._close_quietly(step.get("handle", 0)))
        calls = [ActiveCall(call, turn) for call, turn in zip(step["calls"], schedule.turns, strict=True)]
        self._gate.active += calls
        works = [self._on(active.call.get("handle", 0), self._reply_in_turn(active)) for active in calls]
        if self._loop.serves_async_writes:
            replies: list[Message] = await self._loop.resolve(schedule.run_on_loop(works))
            return replies
        return schedule.run_on_threads(works)

    async def _reply_in_turn(self, active: ActiveCall) -> Message:
        current_call.set(active)
        return await self._reply(active)

    async def _perform(self, call: Message, active: ActiveCall) -> object:
        op = call["op"]
        handle = call.get("handle", 0)
        if op in methods.METHODS:
            if handle not in self.providers:
                return _SKIPPED
            method = methods.find_method(self.providers[handle], op)
            if method is None:
                raise methods.missing_method(op)
            active.arguments = methods.arguments(call)
            if active.turn:
                await active.turn.begin(in_loop=self._loop.is_current())
                if active.turn.is_read and handle not in self.providers:
                    return _SKIPPED
            returned = method(*active.arguments)
            result = await self._loop.resolve(returned)
            if op == "add" and result is not returned:
                self._first_loop.serves_async_writes = True
            if op != "formats.register":
                return result
            self._disposers[call["key"]] = result
        elif op == "together":
            return await self._together(call)
        elif op == "open":
            await self.open(call)
        elif op == "close":
            if handle not in self.providers:
                return _SKIPPED
            infers = methods.declaration(self.providers[handle]) is None
            await self._close(handle)
            if infers and files.holds_data(self._db_path):
                return {"capabilities": ["persistence"]}
        elif op == "formats.dispose":
            if call["key"] not in self._disposers:
                return _SKIPPED
            await self._loop.resolve(self._disposers[call["key"]]())
        elif op == "destroy":
            await self._destroy()
        elif op == "damage":
            return {"files": self._damage(call["from"], call["to"])}
        elif op == "sleep":
            await self._loop.sleep(call["ms"] / 1000)
        else:
            raise Fault(f"this harness does not serve {op}")
        return None

    async def open(self, call: Message) -> None:
        handle = call.get("handle", 0)
        await self._close_quietly(handle)
        try:
            self._folder.mkdir(exist_ok=True)
        except OSError as error:
            raise FolderError(self._folder.parent, error) from None
        options: dict[str, Any] = {"name": self._folder.name, "dbPath": str(self._db_path)}
        if "budgets" in call:
            options["budgets"] = plain(call["budgets"])
        if call.get("gate") is not False:
            options["gate"] = self._gate.ask
        self._loop.prepare()
        provider = await self._loop.resolve(self._factory(options))
        if provider is None:
            raise TypeError("the factory returned None, not a provider")
        self.providers[handle] = provider
        if handle == 0 and callable(destroy := getattr(provider, "destroy", None)):
            self.own_destroy = destroy
        self._first_loop.serves_async_writes |= methods.is_async(provider)

    async def release(self) -> None:
        """Let go of everything but the files, whatever fails."""
        while self._disposers:
            with suppress(Exception):
                await self._loop.resolve(self._disposers.popitem()[1]())
        for handle in list(self.providers):
            await self._on(handle, self._close_quietly(handle))
        self._reuse.undo()
        if self._second:
            self._second.stop()
            self._second = None

    async def _destroy(self) -> None:
        root = self._folder.parent
        # A harness that has since been killed may have opened it.
        if not self.own_destroy and leftovers.are_allowed(root) and self._folder.exists():
            await self.run([OWN_OPEN])
        await self.release()
        destroy, self.own_destroy = self.own_destroy, None
        try:
            if destroy:
                leftovers.allow(root)
                await self._loop.resolve(destroy())
        finally:
            remove_folder(self._folder)

    def _damage(self, start: float, end: float) -> int:
        try:
            return files.damage(self._folder, start, end)
        except OSError as error:
            if error.errno in (errno.ENOSPC, errno.EDQUOT):
                raise FolderError(self._folder.parent, error) from None
            raise

    async def _close_quietly(self, handle: int) -> None:
        if handle in self.providers:
            with suppress(Exception):
                await self._close(handle)

    async def _close(self, handle: int) -> None:
        close = getattr(self.providers.pop(handle), "close", None)
        if close is not None:
            await self._loop.resolve(close())
