"""Legal ways to serve calls that run at the same time."""

import asyncio
from collections import defaultdict
from contextlib import AsyncExitStack

from dsh_conformance.reference.store import layer_of
from dsh_fixtures.ledger import CAPABILITIES
from tests.variants.awaiting import Awaiting, io
from tests.variants.kit import legal

design = legal("at the same time, or in a queue", "concurrency.order", "caller.close", alone=True)


class Design(Awaiting):
    lacks = frozenset(CAPABILITIES) - {"core", "interleaving", "concurrency", "persistence"}


@design
class HoldsALockWhileItAsks(Design):
    lacks = Design.lacks | {"interleaving"}

    def __init__(self, options):
        super().__init__(options)
        self.locks = defaultdict(asyncio.Lock)

    def keys(self, change):
        return ["store"]

    async def pipeline(self, plan, writer, write):
        async with AsyncExitStack() as held:
            for key in self.keys(plan()):
                await held.enter_async_context(self.locks[key])
            return await super().pipeline(plan, writer, write)

    async def finish(self, plan, writer):
        await io()
        return await super().finish(plan, writer)


@design
class LocksEachLayer(HoldsALockWhileItAsks):
    def keys(self, change):
        return sorted({layer_of(entry) for entry in change.removed + change.added})


@design
class QueuesItsWrites(Design):
    """Each write starts when the one before it has ended, and `close` waits for them all."""

    lacks = Design.lacks | {"interleaving"}
    last = None

    async def write(self, op, given, write):
        earlier, self.last = self.last, asyncio.get_running_loop().create_future()
        done = self.last
        try:
            if earlier:
                await earlier
            return await super().write(op, given, write)
        finally:
            done.set_result(None)

    async def read(self, op, *args):
        if op == "close" and self.last:
            await self.last
        return await super().read(op, *args)


@design
class CommitsInGroups(Design):
    """Approved writes wait for a timer, and are then stored one after another, the latest first."""

    waiting = None

    async def finish(self, plan, writer):
        loop = asyncio.get_running_loop()
        if not self.waiting:
            self.waiting = []
            loop.call_later(0.001, self.flush)
        self.waiting.append(turn := loop.create_future())
        await turn
        return await super().finish(plan, writer)

    def flush(self):
        while self.waiting:
            self.waiting.pop().set_result(None)


@design
class RetriesAfterAConflict(Design):
    """It plans on a snapshot, and a query counts its recalls in a second step."""

    commits = 0

    async def finish(self, plan, writer):
        while True:
            seen = self.commits
            self.checked(plan)
            await io()
            if seen == self.commits:
                self.commits += 1
                return await super().finish(plan, writer)

    async def read(self, op, *args):
        self.recall = (page := []).extend
        result = await super().read(op, *args)
        if page:
            await io()
            ids = {entry["id"] for entry in page}
            Awaiting.recall(self, [entry for entry in self.list_entries() if entry["id"] in ids])
        return result
