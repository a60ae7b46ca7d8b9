"""The scripted gate, against each way in which a Python store may ask it."""

import asyncio
import sqlite3
import threading
from contextlib import nullcontext

import pytest

from tests.adapters.kit import LIST, OPEN, WRITE, add, run
from tests.adapters.test_harness import adapter_for


class Plain:
    lock = nullcontext()

    def __init__(self, options):
        self.gate, self.texts = options["gate"], []

    def add(self, input, write):
        with self.lock:
            answer = self.gate({"text": input["text"]}, write)
            self.texts.append(input["text"])
            return answer

    def list_entries(self):
        return self.texts


class Locked(Plain):
    lock = threading.RLock()


class ThreadBound(Plain):
    def __init__(self, options):
        super().__init__(options)
        self.database = sqlite3.connect(":memory:")

    def add(self, input, write):
        self.database.execute("select 1")
        return super().add(input, write)

    def close(self):
        self.database.close()


class Async(Plain):
    async def add(self, input, write):
        async with self.lock:
            answer = await self.gate({"text": input["text"]}, write)
            self.texts.append(input["text"])
            return answer


async def make_async_locked(options):
    store = Async(options)
    store.lock = asyncio.Lock()
    return store


class AsyncOverThreads(Plain):
    async def add(self, input, write):
        return await asyncio.to_thread(super().add, input, write)


class SyncOverOwnLoop(Async):
    def add(self, input, write):
        return asyncio.run(super().add(input, write))


class Queued(Plain):
    """One long-lived task does every write, so the gate is not asked from the caller's context."""

    def __init__(self, options):
        super().__init__(options)
        self.queue = asyncio.Queue()
        self.task = asyncio.get_event_loop().create_task(self.work())

    async def work(self):
        while True:
            input, write, done = await self.queue.get()
            done.set_result(await Async.add(self, input, write))

    async def add(self, input, write):
        done = asyncio.get_running_loop().create_future()
        self.queue.put_nowait((input, write, done))
        return await done


UNLOCKED = [Plain, ThreadBound, Async, AsyncOverThreads, SyncOverOwnLoop]


def asked(text, **more):
    return [{"payload": {"text": text}, "write": WRITE, **more}]


@pytest.mark.parametrize("factory", UNLOCKED)
def test_the_gate_follows_the_script_of_its_call(factory):
    scripts = [{"outcome": "rejected"}, {}, {"throws": True}]
    with adapter_for(factory) as adapter:
        replies = run(adapter, OPEN, *[add("a", gate=script) for script in scripts], add("a"))[1:]
    assert [reply.get("result", "failed") for reply in replies] == [
        "rejected",
        None,
        "failed",
        "allowed-once",
    ]
    assert all(reply["approvals"] == asked("a") for reply in replies)


@pytest.mark.parametrize("factory", UNLOCKED)
@pytest.mark.parametrize("probe", [{}, {"waitMs": 20_000}])
def test_calls_run_while_the_gate_is_deciding(factory, probe):
    during = [add("inner", gate={"outcome": "in"}), LIST]
    with adapter_for(factory) as adapter:
        reply = run(adapter, OPEN, add("outer", gate={"outcome": "out", "during": during, **probe}))[1]
    inner = [{"result": "in", "approvals": asked("inner")}, {"result": ["inner"]}]
    assert reply == {"result": "out", "approvals": asked("outer", during=inner)}


@pytest.mark.parametrize("factory", [Locked, make_async_locked, Queued])
def test_the_probe_leaves_a_store_with_a_lock_working(factory):
    probe = add("outer", gate={"outcome": "out", "during": [add("inner")], "waitMs": 30})
    with adapter_for(factory) as adapter:
        _, probed, listed, later = run(adapter, OPEN, probe, LIST, add("later", gate={"outcome": "late"}))
    assert probed == {"result": "out", "approvals": asked("outer", blocked=True)}
    assert listed == {"result": ["outer", "inner"]}
    assert later == {"result": "late", "approvals": asked("later")}


def test_every_ask_is_recorded_even_a_read_s_and_during_runs_once():
    class Nervous(Plain):
        def add(self, input, write):
            return [super().add(input, write), self.gate({"text": "again"})]

        def list_entries(self):
            return self.gate("read")

    with adapter_for(Nervous) as adapter:
        approvals = run(adapter, OPEN, add("a", gate={"during": [LIST]}))[1]["approvals"]
    read = {"result": "allowed-once", "approvals": [{"payload": "read", "write": None}]}
    assert approvals == [*asked("a", during=[read]), {"payload": {"text": "again"}, "write": None}]
