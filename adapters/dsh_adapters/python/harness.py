"""Answers wire requests for a Python provider. In process, on stdio and on HTTP, this is what runs."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import takewhile
from pathlib import Path
from typing import Any

from dsh_adapters.base import Message
from dsh_adapters.provider import Factory
from dsh_adapters.python import debugger, hooks, leftovers, methods
from dsh_adapters.python.event_loop import ProviderLoop, finish
from dsh_adapters.python.faults import Fault, StartFailure
from dsh_adapters.python.stacks import place_of
from dsh_adapters.python.store import OWN_OPEN, Store
from dsh_adapters.python.values import summarize
from dsh_adapters.wire import WIRE_VERSION, WireError, check

HELLO_PREFIX = "hello-"
_DESTROY = {"op": "destroy"}


class Harness:
    """Keeps each store in a folder of its own below `root`. Use it from one thread."""

    def __init__(self, factory: Factory, root: Path) -> None:
        self._factory = factory
        self._root = root
        self.loop = ProviderLoop()
        self._stores: dict[str, Store] = {}
        self._is_set_up = False
        self.is_interrupted = False
        self._hello_stores: list[str] = []

    def handle(self, request: Any) -> Message:
        self.is_interrupted = False
        try:
            check(request, "request")
        except WireError as error:
            return fault(request, f"the request {error}")
        try:
            self._set_up()
            if "hello" in request:
                return self._answer_hello(request)
            response = finish(self.answer(request, lambda: not self.is_interrupted))
            while self._hello_stores and leftovers.are_allowed(self._root):
                finish(self._run(self._hello_stores.pop(), [_DESTROY]))
        except Fault as error:
            return fault(request, str(error)) | (
                {"party": "store"} if isinstance(error, StartFailure) else {}
            )
        return response

    async def answer(self, request: Message, is_wanted: Callable[[], bool]) -> Message:
        """The response to a well-formed request with stores. On the providers' loop, several may overlap."""
        try:
            replies = [
                await self._run(store["name"], takewhile(lambda _: is_wanted(), store["calls"]))
                for store in request["stores"]
            ]
        except Fault as error:
            return fault(request, str(error))
        return {"id": request["id"], "replies": replies}

    def interrupt(self) -> None:
        """Make no further call of the request in progress. Any thread may ask for this."""
        self.is_interrupted = True

    def close(self) -> None:
        """Close every provider. The files stay."""
        while self._stores:
            finish(self._stores.popitem()[1].release())
        if self._is_set_up:
            self._is_set_up = False
            with _only_logged():
                self._call_hook(hooks.TEAR_DOWN)
        self.loop.close()

    def destroy_leftovers(self) -> None:
        with _only_logged():
            for folder in leftovers.to_destroy(self._root):
                self._set_up()
                finish(self._run(folder.name, [_DESTROY]))

    def _set_up(self) -> None:
        if not self._is_set_up:
            self._call_hook(hooks.SET_UP)
            self._is_set_up = True

    def _call_hook(self, name: str) -> None:
        if function := hooks.hook(self._factory, name):
            self.loop.prepare()
            try:
                finish(self.loop.resolve(function()))
            except Exception as error:
                raise _start_failure(name, error) from error

    async def _run(self, name: str, calls: Iterable[Message]) -> list[Message]:
        if name not in self._stores:
            self._stores[name] = Store(self._factory, self._root / name, self.loop)
        replies = await self._stores[name].run(calls)
        if not self._stores[name].in_use:
            del self._stores[name]
        return replies

    def _answer_hello(self, request: Message) -> Message:
        try:
            return {"id": request["id"], "hello": self._hello()}
        except Fault:
            raise
        except Exception as error:
            raise _start_failure("the factory", error) from error

    def _hello(self) -> Message:
        leftovers.forbid(self._root)
        scratch = HELLO_PREFIX + os.urandom(6).hex()
        store = Store(self._factory, self._root / scratch, self.loop)
        try:
            finish(store.open(OWN_OPEN))
            provider = store.providers[0]
            name, version = getattr(provider, "name", None), getattr(provider, "version", None)
            return {
                "wire": WIRE_VERSION,
                "name": name if isinstance(name, str) else _name_of(self._factory),
                "version": version if isinstance(version, str) else "",
                **methods.claims(provider),
            }
        finally:
            if store.own_destroy:
                finish(store.release())
                self._stores[scratch] = store
                self._hello_stores.append(scratch)
            else:
                finish(store.run([_DESTROY]))


def _start_failure(what: str, error: Exception) -> Exception:
    if debugger.has_quit(error):
        raise error
    debugger.on_exception(error)
    return StartFailure(f"{what} failed: {summarize(error)}{place_of(error)}")


@contextmanager
def _only_logged() -> Iterator[None]:
    """For the end of a run, when there is no request left to answer."""
    try:
        yield
    except Fault as error:
        print(error, file=sys.stderr)


def fault(request: object, text: str) -> Message:
    request_id = request.get("id") if isinstance(request, dict) else None
    return {"id": request_id if type(request_id) is int else None, "fault": text}


def _name_of(factory: Factory) -> str:
    named = factory if hasattr(factory, "__name__") else type(factory)
    return f"{named.__module__}:{named.__name__}"
