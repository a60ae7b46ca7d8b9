"""Stores that behave differently in a crowd. Processes share a folder, which CROWD_FOLDER names."""

import asyncio
import fcntl
import os
import sys
from functools import partial
from pathlib import Path
from types import SimpleNamespace

from dsh_conformance.reference import make_provider
from tests.variants.awaiting import Awaiting

seen = SimpleNamespace(open=set(), most_open=0, opened=0, adds=0, gate=None, lock=None)


def reset():
    vars(seen).update(open=set(), most_open=0, opened=0, adds=0)


class Waits(Awaiting):
    """It is sound, and lets other stores run at each call."""

    def __init__(self, options):
        super().__init__({**options, "dbPath": ":memory:"})
        self.name = options["name"]
        seen.open.add(self.name)
        seen.opened += 1
        seen.most_open = max(seen.most_open, len(seen.open))

    def close(self):
        seen.open.discard(self.name)
        super().close()

    async def read(self, op, *args):
        await asyncio.sleep(0.0001)
        return await super().read(op, *args)


class SkipsBudget(Waits):
    def check_budget(self, change):
        pass


class HasTwoConnections(Waits):
    def __init__(self, options):
        if len(seen.open) >= 2:
            raise ConnectionError("too many connections")
        super().__init__(options)


class HasTwoConnectionsAndSkipsBudget(HasTwoConnections, SkipsBudget):
    pass


class SharesItsGate(Waits):
    def __init__(self, options):
        super().__init__(options)
        seen.gate = self.gate

    async def answer(self, payload, write):
        self.gate = seen.gate
        return await super().answer(payload, write)


class StallsInACrowd(Waits):
    async def read(self, op, *args):
        if len(seen.open) > 2 and op == "budgets":
            await asyncio.Event().wait()
        return await super().read(op, *args)


class LosesAnAddNowAndThen(Waits):
    def apply(self, change):
        seen.adds += change.action == "add"
        if change.action != "add" or seen.adds % 29:
            super().apply(change)


class ExitsOnce(Waits):
    def apply(self, change):
        if len(seen.open) > 1 and not seen.adds:
            seen.adds = 1
            sys.exit(3)
        super().apply(change)


def factory(store):
    return lambda options: store(options).surface(None)


def _locking(flags, options):
    if seen.lock is None:
        seen.lock = Path(os.environ["CROWD_FOLDER"], "lock").open("w")  # noqa: SIM115
        try:
            fcntl.flock(seen.lock, flags)
        except OSError:
            os._exit(1)
    return make_provider(options)


exits_if_it_runs_twice = partial(_locking, fcntl.LOCK_EX | fcntl.LOCK_NB)
waits_if_it_runs_twice = partial(_locking, fcntl.LOCK_EX)


def notes_its_process(options):
    Path(os.environ["CROWD_FOLDER"], f"process-{os.getpid()}").touch()
    return make_provider(options)


def crashes_once(options):
    marker = Path(os.environ["CROWD_FOLDER"], "crashed")
    # The cases that have this limit come late, when the crowd is at work.
    if options["budgets"]["user"]["userGlobal"] == 10 and not marker.exists():
        marker.touch()
        os._exit(1)
    return make_provider(options)
