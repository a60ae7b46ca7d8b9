"""Stores that wait WAIT_MS before every call, as those do that ask a server."""

import asyncio
import os
import time
from functools import partial
from types import SimpleNamespace

from tests.variants.awaiting import Awaiting
from tests.variants.kit import Variant

_SECONDS = float(os.environ["WAIT_MS"]) / 1000


async def _later(method, *args):
    if _SECONDS:
        await asyncio.sleep(_SECONDS)
    return await method(*args)


def on_disk(options):
    methods = vars(Awaiting(options).surface(None))
    return SimpleNamespace(**{op: partial(_later, method) for op, method in methods.items()})


def in_memory(options):
    return on_disk({**options, "dbPath": ":memory:"})


def not_async(options):
    store = Variant(options)

    def later(op, *args):
        time.sleep(_SECONDS)
        return store.call(op, *args)

    return store.surface(later)
