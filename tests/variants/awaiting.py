"""The reference store with an asynchronous pipeline, from which the variants about races are made."""

import asyncio
from functools import partial
from types import SimpleNamespace

from dsh_conformance.reference.errors import StoreError
from dsh_conformance.reference.store import ALLOWED, layer_of
from tests.variants.kit import READS, WRITES, Variant


class _Planned(Exception):
    """Carries a write's plan out of the reference store's own method."""


async def io():
    """Let the other calls run, as a query to a database would."""
    await asyncio.sleep(0)


class Awaiting(Variant):
    """It is sound: nothing is awaited between its last check and its commit."""

    def surface(self, serve):
        methods = {op: partial(self.read, op) for op in (*READS, "close")}
        return SimpleNamespace(**methods, **{op: partial(self.write, op) for op in WRITES})

    async def read(self, op, *args):
        return self.call(op, *args)

    async def write(self, op, given, write):
        try:
            getattr(self, op)(given, write)
        except _Planned as planned:
            plan, writer = planned.args
        _, removed, added = await self.pipeline(plan, writer, write)
        if op == "seed":
            return {"added": len(added), "entries": added}
        entry = (added or removed)[0]
        gone = {"replace": {"previous": removed and removed[0]}, "consolidate": {"removed": removed}}
        return {**gone.get(op, {}), "entry": entry, "usage": self.usage(layer_of(entry))}

    def commit(self, plan, writer, write):
        raise _Planned(plan, writer)

    async def pipeline(self, plan, writer, write):
        proposed = self.checked(plan)
        outcome = await self.answer({"text": self.describe(proposed)}, write)
        if outcome != ALLOWED:
            outcome = outcome if isinstance(outcome, str) else "unavailable"
            self.audit(f"{proposed.action}-denied", writer.session_id, outcome=outcome)
            raise StoreError("WRITE_DENIED", "the write was not approved", outcome=outcome)
        return await self.finish(plan, writer)

    async def answer(self, payload, write):
        answer = self.gate(payload, write)
        return answer if isinstance(answer, str) else await answer

    async def finish(self, plan, writer):
        with self.database.transaction():
            return self.store(self.checked(plan), writer)

    def checked(self, plan):
        change = plan()
        self.check_budget(change)
        return change

    def store(self, change, writer):
        self.apply(change)
        self.audit_change(change, writer)
        return change
