"""Answers wire requests for a Python provider. In process, on stdio and on HTTP, this is what runs."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

from dsh_adapters.base import Message
from dsh_adapters.provider import Factory
from dsh_adapters.python import methods
from dsh_adapters.python.event_loop import ProviderLoop, finish
from dsh_adapters.python.faults import Fault
from dsh_adapters.python.store import Store
from dsh_adapters.python.values import summarize
from dsh_adapters.wire import WIRE_VERSION, WireError, check

_ROOMY = {"userGlobal": 100_000, "workspace": 100_000}


class Harness:
    """Keeps each store in a folder of its own below `root`. Use it from one thread."""

    def __init__(self, factory: Factory, root: Path) -> None:
        self._factory = factory
        self._root = root
        self._loop = ProviderLoop()
        self._stores: dict[str, Store] = {}

    def handle(self, request: Any) -> Message:
        try:
            check(request, "request")
        except WireError as error:
            return fault(request, f"the request {error}")
        try:
            if "hello" in request:
                return self._answer_hello(request)
            replies = [self._run(store["name"], store["calls"]) for store in request["stores"]]
        except Fault as error:
            return fault(request, str(error))
        return {"id": request["id"], "replies": replies}

    def close(self) -> None:
        """Close every provider. The files stay."""
        while self._stores:
            finish(self._stores.popitem()[1].release())
        self._loop.close()

    def _run(self, name: str, calls: list[Message]) -> list[Message]:
        if name not in self._stores:
            self._stores[name] = Store(self._factory, self._root / name, self._loop)
        replies = finish(self._stores[name].run(calls))
        if not self._stores[name].in_use:
            del self._stores[name]
        return replies

    def _answer_hello(self, request: Message) -> Message:
        try:
            return {"id": request["id"], "hello": self._hello()}
        except Fault as error:
            return fault(request, str(error))
        except Exception as error:
            return fault(request, f"the factory failed: {summarize(error)}")

    def _hello(self) -> Message:
        store = Store(self._factory, self._root / f"hello_{os.urandom(6).hex()}", self._loop)
        try:
            finish(store.open({"budgets": {"user": _ROOMY, "agent": _ROOMY}}))
            provider = store.providers[0]
            name, version = getattr(provider, "name", None), getattr(provider, "version", None)
            return {
                "wire": WIRE_VERSION,
                "name": name if isinstance(name, str) else _name_of(self._factory),
                "version": version if isinstance(version, str) else "",
                **methods.claims(provider),
            }
        finally:
            finish(store.run([{"op": "destroy"}]))


def fault(request: object, text: str) -> Message:
    request_id = request.get("id") if isinstance(request, dict) else None
    return {"id": request_id if type(request_id) is int else None, "fault": text}


def _name_of(factory: Factory) -> str:
    named = factory if hasattr(factory, "__name__") else type(factory)
    return f"{named.__module__}:{named.__name__}"
