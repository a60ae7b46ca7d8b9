"""Stores that are right for one call at a time, and wrong for several."""

import asyncio
import contextlib

from tests.variants.awaiting import Awaiting, io
from tests.variants.kit import Variant, breaks


@breaks("concurrency.order")
class HasOneSlotForAnswers(Awaiting):
    """An answer settles every write that is waiting."""

    slot = None

    async def answer(self, payload, write):
        if self.slot is None or self.slot.done():
            self.slot = asyncio.get_running_loop().create_future()
        slot, asking = self.slot, asyncio.ensure_future(super().answer(payload, write))
        await asyncio.wait([slot, asking], return_when=asyncio.FIRST_COMPLETED)
        if not slot.done():
            slot.set_result(asking.result())
        return slot.result()


@breaks("concurrency.order")
class SharesTheApprovalOfEqualWrites(Awaiting):
    def __init__(self, options):
        super().__init__(options)
        self.pending = {}

    async def answer(self, payload, write):
        key = repr((payload, write))
        if key not in self.pending or self.pending[key].done():
            self.pending[key] = asyncio.ensure_future(super().answer(payload, write))
        return await self.pending[key]


@breaks("concurrency.order")
class AwaitsAfterTheLastBudgetCheck(Awaiting):
    async def finish(self, plan, writer):
        self.checked(plan)
        await io()
        return self.store(plan(), writer)


@breaks("concurrency.order")
class AwaitsAfterFindingItsTarget(Awaiting):
    async def finish(self, plan, writer):
        change = plan()
        await io()
        self.check_budget(change)
        return self.store(change, writer)


@breaks("concurrency.order")
class WritesBackAStaleRecallCount(Awaiting):
    async def read(self, op, *args):
        self.recall = (page := []).extend
        result = await super().read(op, *args)
        await io()
        Awaiting.recall(self, page)
        return result


@breaks("store.two-writers")
class ChecksOutsideItsTransaction(Variant):
    def commit(self, plan, writer, write):
        self.check_budget(proposed := plan())
        self.approve(proposed, writer, write)
        self.check_budget(change := plan())
        with self.database.transaction():
            self.apply(change)
            self.audit_change(change, writer)
        return change


@breaks("caller.close")
class AcknowledgesAfterClosing(Awaiting):
    is_closed = False

    async def pipeline(self, plan, writer, write):
        self.proposed = plan()
        return await super().pipeline(plan, writer, write)

    async def finish(self, plan, writer):
        return self.proposed if self.is_closed else await super().finish(plan, writer)

    def usage(self, layer):
        with contextlib.suppress(Exception):
            self.last_usage = super().usage(layer)
        return self.last_usage

    def close(self):
        self.is_closed = True
        super().close()
