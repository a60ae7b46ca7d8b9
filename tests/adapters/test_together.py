"""Calls that start together, in the Python harness."""

import asyncio
import sqlite3
import threading
from contextlib import nullcontext

import pytest

from dsh_adapters.base import Breakdown
from tests.adapters.kit import DESTROY, HELLO, LIST, OPEN, SHORT, add, ask, run, together
from tests.adapters.test_gate import (
    Async,
    AsyncOverThreads,
    Locked,
    Plain,
    Queued,
    SyncOverOwnLoop,
    ThreadBound,
    make_async_locked,
)
from tests.adapters.test_harness import adapter_for

OVERLAPPING = [Plain, Async, AsyncOverThreads, SyncOverOwnLoop]


def answered(*texts, **more):
    return [add(text, gate={"outcome": text.upper()}, **more) for text in texts]


def results(reply):
    return [each.get("result") for each in reply["result"]]


@pytest.mark.parametrize("factory", OVERLAPPING)
def test_gates_hold_until_all_have_asked_and_open_in_the_given_order(factory):
    step = together(*answered("a", "b", "c"), LIST, order=[2, 0, 1, 3])
    with adapter_for(factory) as adapter:
        _, reply, listed = run(adapter, OPEN, step, LIST)
    assert results(reply) == ["A", "B", "C", ["c", "a", "b"]]
    assert [each["approvals"][0]["payload"]["text"] for each in reply["result"][:3]] == ["a", "b", "c"]
    assert listed == {"result": ["c", "a", "b"]}


@pytest.mark.parametrize("factory", [Locked, make_async_locked, Queued])
@pytest.mark.parametrize("order", [{}, {"order": [2, 1, 0]}])
def test_a_store_that_queues_its_writes_gets_every_answer(factory, order):
    with adapter_for(factory) as adapter:
        reply = run(adapter, OPEN, together(*answered("a", "b", "c"), waitMs=10, **order))[1]
    assert results(reply) == ["A", "B", "C"]


@pytest.mark.parametrize("base", [Plain, Async])
def test_equal_calls_keep_their_own_scripts_when_the_store_copies_write(base):
    def factory(options):
        return base({"gate": lambda payload, write: options["gate"](payload, dict(write))})

    with adapter_for(factory) as adapter:
        reply = run(adapter, OPEN, together(*answered(*"abcdef")))[1]
    assert results(reply) == list("ABCDEF")


class RoomForOne(Plain):
    """Checks and then inserts, with no I/O between the two."""

    def add(self, input, write):
        self.gate({}, write)
        with self.lock:
            has_room = len(self.texts) == 0
        with self.lock:
            if has_room:
                self.texts.append(input["text"])


@pytest.mark.parametrize("lock", [nullcontext, threading.Lock, threading.RLock])
def test_a_narrow_race_between_threads_shows(lock):
    factory = type("Store", (RoomForOne,), {"lock": lock()})
    with adapter_for(factory) as adapter:
        tries = [run(adapter, OPEN, together(add("a"), add("b")), LIST, DESTROY)[2] for _ in range(20)]
    assert sum(len(listed["result"]) == 2 for listed in tries) >= 10


def test_threads_keep_in_step_after_another_store_has_hung():
    class Hung(Plain):
        def add(self, input, write):
            threading.Event().wait()

    with adapter_for(Hung) as adapter, pytest.raises(Breakdown):
        run(adapter, OPEN, add("a"), timeout=SHORT)
    with adapter_for(Plain) as adapter:
        assert results(run(adapter, OPEN, together(*answered("a", "b")))[1]) == ["A", "B"]


def test_a_read_races_the_commits():
    class Store(Plain):
        def query(self):
            self.texts = [text.strip() for text in self.texts[:]]

    step = together(add("b"), {"op": "query"})
    with adapter_for(Store) as adapter:
        tries = [run(adapter, OPEN, *[add("a")] * 20, step, LIST, DESTROY)[-2] for _ in range(5)]
    assert any("b" not in listed["result"] for listed in tries)


def test_async_reads_start_just_before_or_just_after_the_release():
    class Store(Async):
        def list_entries(self):
            return len(self.texts)

    with adapter_for(Store) as adapter:
        reply = run(adapter, OPEN, together(LIST, *answered("a"), LIST, *answered("b")))[1]
    assert results(reply) == [0, "A", 2, "B"]


def test_async_gates_open_in_one_turn_of_the_loop():
    class Store(Plain):
        async def add(self, input, write):
            await self.gate({}, write)
            seen = len(self.texts)
            await asyncio.sleep(0)
            self.texts.append(seen)

    with adapter_for(Store) as adapter:
        assert run(adapter, OPEN, together(*[add("a")] * 8), LIST)[2] == {"result": [0] * 8}


@pytest.mark.parametrize("base", [Plain, Async])
def test_close_comes_between_the_questions_and_the_answers(base):
    seen = []

    class Store(base):
        def close(self):
            seen.append(list(self.texts))
            raise RuntimeError("ignored")

    with adapter_for(Store) as adapter:
        _, reply, after = run(adapter, OPEN, together(*answered("a", "b"), close=True), LIST)
    assert (results(reply), seen, after) == (["A", "B"], [[]], {"skipped": True})


def test_a_close_that_waits_for_the_writes_is_waited_for():
    closed = []

    class Store(Locked):
        def close(self):
            with self.lock:
                closed.append(True)

    with adapter_for(Store) as adapter:
        reply = run(adapter, OPEN, together(*answered("a"), close=True, waitMs=10))[1]
        assert (results(reply), closed) == (["A"], [True])


def test_each_handle_keeps_to_a_thread_of_its_own():
    closed = []

    class Store(ThreadBound):
        def close(self):
            super().close()
            closed.append(threading.get_ident())

    innermost = add("c", handle=1)
    nested = add("a", handle=1, gate={"during": [add("b", gate={"during": [innermost]})]})
    step = together(*answered("a", handle=1), *answered("b"))
    with adapter_for(Store) as adapter:
        replies = run(adapter, OPEN, {**OPEN, "handle": 1}, step, nested, DESTROY)
    assert results(replies[2]) == ["A", "B"]
    assert "error" not in str(replies)
    assert str(replies[3]).count("payload") == 3
    assert len(set(closed)) == 2


def test_two_async_providers_share_the_loop():
    class Store(Async):
        async def list_entries(self):
            return id(asyncio.get_running_loop())

    with adapter_for(Store) as adapter:
        reply = run(adapter, OPEN, {**OPEN, "handle": 1}, together(LIST, {**LIST, "handle": 1}))[2]
    assert len(set(results(reply))) == 1


def test_a_writer_that_blocks_on_the_other_s_transaction_gets_its_turn():
    class Store(Plain):
        def __init__(self, options):
            super().__init__(options)
            self.database = sqlite3.connect(options["dbPath"], timeout=20, isolation_level=None)
            self.close = self.database.close

        def add(self, input, write):
            with self.database:
                self.database.execute("begin immediate")
                return super().add(input, write)

    step = together(*answered("a"), *answered("b", handle=1), waitMs=10)
    with adapter_for(Store) as adapter:
        assert results(run(adapter, OPEN, {**OPEN, "handle": 1}, step)[2]) == ["A", "B"]


@pytest.mark.parametrize(("factory", "claimed"), [(Plain, False), (Async, True)])
def test_only_an_async_provider_has_concurrency_without_declaring_it(factory, claimed):
    with adapter_for(factory) as adapter:
        assert ("concurrency" in ask(adapter, HELLO)["hello"]["capabilities"]) is claimed


def test_a_call_that_spins_on_a_side_thread_is_a_hang():
    class Store(Plain):
        def add(self, input, write):
            while input["text"] == "spin":
                pass

    with adapter_for(Store) as adapter:
        run(adapter, OPEN)
        with pytest.raises(Breakdown) as caught:
            run(adapter, together(add("a"), add("spin")), timeout=0.5)
        adapter.restart()
        assert results(run(adapter, OPEN, together(add("a"), add("b")))[1]) == [None, None]
    assert caught.value.timed_out


@pytest.mark.parametrize("step", [together(LIST, order=[1]), together(OPEN), {"op": "clock", "ms": 1}])
def test_a_step_that_cannot_be_served_is_a_fault(step):
    with adapter_for(Plain) as adapter, pytest.raises(Breakdown) as caught:
        run(adapter, OPEN, step)
    assert caught.value.party == "harness"
