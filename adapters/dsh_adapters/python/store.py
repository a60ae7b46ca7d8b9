"""Runs wire calls on one store's providers."""

from __future__ import annotations

import errno
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from dsh_adapters.base import Message
from dsh_adapters.process.folders import remove_folder
from dsh_adapters.provider import Factory
from dsh_adapters.python import files, methods
from dsh_adapters.python.event_loop import ProviderLoop
from dsh_adapters.python.gate import ActiveCall, ScriptedGate
from dsh_adapters.python.values import failure, plain

_SKIPPED = object()


class FolderError(Exception):
    """The harness cannot use the temporary folder, which is no fault of the store."""

    def __init__(self, folder: Path, error: OSError) -> None:
        super().__init__(f"the temporary folder {folder} is full or unusable ({error.strerror})")


class Store:
    def __init__(self, factory: Factory, folder: Path, loop: ProviderLoop) -> None:
        self.providers: dict[int, Any] = {}
        self._factory = factory
        self._folder = folder
        self._db_path = folder / "memory.db"
        self._loop = loop
        self._gate = ScriptedGate(self.run, loop)
        self._disposers: dict[str, Callable[[], object]] = {}

    @property
    def in_use(self) -> bool:
        """Whether there is more to this store than its files."""
        return bool(self.providers or self._disposers)

    async def run(self, calls: list[Message]) -> list[Message]:
        replies = []
        for call in calls:
            active = ActiveCall(call.get("gate"))
            self._gate.active.append(active)
            try:
                result = await self._perform(call, active)
                reply: Message = {"skipped": True} if result is _SKIPPED else {"result": plain(result)}
            except FolderError:
                raise
            except Exception as error:
                reply = {"error": failure(error)}
            finally:
                self._gate.active.remove(active)
            if active.approvals:
                # Copied, because a store that did not wait for the gate may leave it still writing to these.
                reply["approvals"] = [approval.copy() for approval in active.approvals]
                if active.finish_blocked:
                    await self._loop.resolve(active.finish_blocked())
            replies.append(reply)
        return replies

    async def _perform(self, call: Message, active: ActiveCall) -> object:
        op = call["op"]
        handle = call.get("handle", 0)
        if op in methods.METHODS:
            if handle not in self.providers:
                return _SKIPPED
            method = methods.find_method(self.providers[handle], op)
            if method is None:
                raise methods.missing_method(op)
            arguments = methods.arguments(call)
            if "write" in call and arguments:
                active.write = arguments[-1]
            result = await self._loop.resolve(method(*arguments))
            if op != "formats.register":
                return result
            self._disposers[call["key"]] = result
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
            await self.release()
            remove_folder(self._folder)
        elif op == "damage":
            return {"files": self._damage(call["from"], call["to"])}
        else:
            time.sleep(call["ms"] / 1000)
        return None

    async def open(self, call: Message) -> None:
        handle = call.get("handle", 0)
        if handle in self.providers:
            with suppress(Exception):
                await self._close(handle)
        try:
            self._folder.mkdir(exist_ok=True)
        except OSError as error:
            raise FolderError(self._folder.parent, error) from None
        options: dict[str, Any] = {"dbPath": str(self._db_path)}
        if "budgets" in call:
            options["budgets"] = plain(call["budgets"])
        if call.get("gate") is not False:
            options["gate"] = self._gate.ask
        self._loop.prepare()
        provider = await self._loop.resolve(self._factory(options))
        if provider is None:
            raise TypeError("the factory returned None, not a provider")
        self.providers[handle] = provider

    async def release(self) -> None:
        """Let go of everything but the files, whatever fails."""
        while self._disposers:
            with suppress(Exception):
                await self._loop.resolve(self._disposers.popitem()[1]())
        for handle in list(self.providers):
            with suppress(Exception):
                await self._close(handle)

    def _damage(self, start: float, end: float) -> int:
        try:
            return files.damage(self._folder, start, end)
        except OSError as error:
            if error.errno in (errno.ENOSPC, errno.EDQUOT):
                raise FolderError(self._folder.parent, error) from None
            raise

    async def _close(self, handle: int) -> None:
        close = getattr(self.providers.pop(handle), "close", None)
        if close is not None:
            await self._loop.resolve(close())
