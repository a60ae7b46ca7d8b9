"""Legal ways to offer the calls: spellings of results and failures, event loops, and locks."""

import asyncio
import re
import threading
from functools import partial
from types import SimpleNamespace

from dsh_conformance.reference.errors import StoreError
from dsh_fixtures.ledger import CAPABILITIES
from tests.variants.kit import READS, WRITES, Variant, legal


@legal("further members", "shape.result", "shape.error")
class AddsMembers(Variant):
    def outgoing(self, result):
        super().outgoing(result)
        if self.op in (*WRITES, "query", "import_envelope"):
            result |= {"ok": True, "warnings": [], "elapsedMs": 0.25}

    def failing(self, error):
        super().failing(error)
        error.details["retryable"] = False


@legal("spelling of integers", "shape.result", "shape.entry", "error.details", alone=True)
class SpellsIntegersAsFloats(Variant):
    def call(self, op, *args):
        try:
            return self.floated(super().call(op, *args))
        except StoreError as error:
            error.details = self.floated(error.details)
            raise

    def floated(self, value):
        if isinstance(value, dict):
            return {name: self.floated(member) for name, member in value.items()}
        if isinstance(value, list):
            return [self.floated(item) for item in value]
        return float(value) if type(value) is int else value


class Respelling(Variant):
    """Failures that have no `details`. The reference store itself has the third spelling."""

    def call(self, op, *args):
        try:
            return super().call(op, *args)
        except StoreError as error:
            vars(error).update(self.spelled(error.code, vars(error).pop("details")))
            raise


@legal("error's details", "error.details", "budget.details")
class PutsBudgetFiguresUnderUsage(Respelling):
    def spelled(self, code, details):
        if code == "BUDGET_EXCEEDED":
            return {"usage": {name: details[name] for name in ("track", "scope", "used", "limit")}}
        return details


@legal("error's details", "error.details", "budget.details")
class PutsDetailsFlat(Respelling):
    def spelled(self, code, details):
        return details


@legal("spelling of methods", "contract.answers", "export.shape")
class UsesCamelCase(Variant):
    def surface(self, serve):
        members = vars(super().surface(serve))
        return SimpleNamespace(
            **{re.sub("_(.)", lambda found: found[1].upper(), name): members[name] for name in members}
        )


@legal("optional capabilities", "contract.answers", "shape.result", alone=True)
class HasOnlyTheCore(Variant):
    """It keeps nothing on disk, and has no `close`."""

    operations = (*WRITES, *READS)
    lacks = frozenset(CAPABILITIES) - {"core", "interleaving"}

    def __init__(self, options):
        super().__init__(options | {"dbPath": ":memory:"})
        self.formats = None

    def __del__(self):
        self.close()


@legal("whether a call is synchronous", "contract.answers", "gate.first", "gate.fails-closed", alone=True)
class AwaitsEverything(Variant):
    """Each call is a coroutine. The store works in a thread, and its gate runs on the event loop."""

    def __init__(self, options):
        gate = options.get("gate")
        super().__init__(options | ({"gate": partial(self.ask, gate)} if gate else {}))

    def ask(self, gate, payload, write):
        async def on_loop():
            return await gate(payload, write)

        return asyncio.run_coroutine_threadsafe(on_loop(), self.loop).result()

    async def call(self, op, *args):
        self.loop = asyncio.get_running_loop()
        return await asyncio.to_thread(super().call, op, *args)


@legal("holding a lock", "gate.first", "gate.once", alone=True)
class QueuesAwaitedCalls(AwaitsEverything):
    lacks = frozenset({"interleaving"})

    def __init__(self, options):
        super().__init__(options)
        self.turn = asyncio.Lock()

    async def call(self, op, *args):
        async with self.turn:
            return await super().call(op, *args)


@legal("holding a lock", "gate.first", "gate.once", alone=True)
class LocksDuringApproval(Variant):
    lacks = frozenset({"interleaving"})
    make_lock = staticmethod(threading.Lock)

    def __init__(self, options):
        super().__init__(options)
        self.turn = self.make_lock()

    def call(self, op, *args):
        with self.turn:
            return super().call(op, *args)


@legal("holding a lock", "gate.first", "gate.once", alone=True)
class LocksReentrantly(LocksDuringApproval):
    make_lock = staticmethod(threading.RLock)


@legal("holding a lock", "gate.first", "gate.once", alone=True)
class LocksAllStoresAtOnce(LocksDuringApproval):
    shared = threading.Lock()

    def make_lock(self):
        return self.shared


@legal("holding a lock", "gate.first", "gate.once", alone=True)
class LocksOnlyWrites(LocksDuringApproval):
    def call(self, op, *args):
        return super().call(op, *args) if op in WRITES else Variant.call(self, op, *args)
