"""Calls that start together, the second thread and the clock, in the Node bridge."""

import pytest

from tests.adapters.kit import add, together
from tests.adapters.test_together import answered, results
from tests.node.wire import DESTROY, LIST, OPEN, converse, feed, needs_node, replies, request

pytestmark = needs_node

SECOND = {**OPEN, "handle": 1}
STORE = """
import { threadId } from 'node:worker_threads'
export default ({ gate }) => {
  const texts = []
  let queue = Promise.resolve()
  const write = async ({ text }, write) => {
    const answer = await gate({ text }, write)
    texts.push(text)
    return answer
  }
  return { add: write, listEntries: () => texts, budgets: () => threadId, MORE }
}
"""


@pytest.fixture
def store(module):
    return lambda more="", before="": module(before + STORE.replace("MORE", more))


def test_gates_hold_until_all_have_asked_and_open_in_the_given_order(store):
    reply, listed = replies(store(), together(*answered("a", "b", "c"), LIST, order=[2, 0, 1, 3]), LIST)
    assert results(reply) == ["A", "B", "C", ["c", "a", "b"]]
    assert listed == {"result": ["c", "a", "b"]}


def test_reads_start_just_before_or_just_after_the_release(store):
    [reply] = replies(store(), together(LIST, *answered("a"), LIST, *answered("b")))
    assert results(reply) == [[], "A", ["a", "b"], "B"]


def test_a_store_that_queues_its_writes_gets_every_answer(store):
    queued = store("add: (...given) => (queue = queue.then(() => write(...given)))")
    steps = [together(*answered("a", "b"), waitMs=10, **order) for order in ({}, {"order": [1, 0]})]
    assert [results(reply) for reply in replies(queued, *steps)] == [["A", "B"]] * 2


def test_equal_calls_keep_their_own_scripts_when_the_store_copies_write_and_asks_out_of_order(store):
    late = "await new Promise((done) => setTimeout(done, input.text === 'a' ? 20 : 0))"
    copying = store(f"async add(input, given) {{ {late}; return write(input, {{ ...given }}) }}")
    assert results(replies(copying, together(*answered("a", "b")))[0]) == ["A", "B"]


@pytest.mark.parametrize("handle", [0, 1])
def test_close_comes_between_the_questions_and_the_answers(store, handle):
    closing = store(
        "close() { texts.push('closed'); throw 1 }, add: (...all) => write(...all).then(() => texts)"
    )
    step = together(add("a", handle=handle), close=True, handle=handle)
    _, reply, after = replies(closing, SECOND, step, {**LIST, "handle": handle})
    assert (results(reply), after) == ([["closed", "a"]], {"skipped": True})


def test_queries_that_overlap_break_no_calling_convention(module):
    query = {"op": "query", "input": {}, "options": {"sessionId": "s"}}
    [reply] = replies(module("export default (options) => example(options)"), together(query, query))
    assert "javascript" not in str(reply)


def test_the_second_provider_is_on_another_thread_and_either_can_be_called_during_approval(store):
    nested = add("a", handle=1, gate={"during": [add("b", gate={"during": [add("c", handle=1)]})]})
    where = together({"op": "budgets"}, {"op": "budgets", "handle": 1})
    _, threads, _, first, second = replies(store(), SECOND, where, nested, LIST, {**LIST, "handle": 1})
    assert len(set(results(threads))) == 2
    assert (first["result"], second["result"]) == (["b"], ["c", "a"])


def test_a_writer_that_blocks_its_thread_does_not_keep_the_other_s_gate_shut(store, tmp_path):
    lock = repr(str(tmp_path / "lock"))
    blocking = store(
        f"""async add(input, given) {{
          if (threadId === 0) while (!existsSync({lock}));
          return write(input, given).finally(() => writeFileSync({lock}, ''))
        }}""",
        "import { existsSync, writeFileSync } from 'node:fs'",
    )
    step = together(*answered("a"), *answered("b", handle=1), waitMs=10)
    assert results(replies(blocking, SECOND, step)[1]) == ["A", "B"]


@pytest.mark.parametrize(
    ("more", "before"),
    [("", "if (threadId) throw new Error('one thread only')"), ("x: threadId && process.chdir('.')", "")],
)
def test_a_store_that_cannot_open_on_the_second_thread_opens_on_the_first(store, more, before):
    step = together(*answered("a"), *answered("b", handle=1))
    opened, reply, thread = replies(store(more, before), SECOND, step, {"op": "budgets", "handle": 1})
    assert (opened, results(reply), thread) == ({"result": None}, ["A", "B"], {"result": 0})


@pytest.mark.parametrize("crash", ["process.exit(3)", "void Promise.reject(new Error('lost'))"])
def test_a_crash_on_the_second_thread_ends_the_process(store, crash):
    command = store(f"query: () => new Promise(() => {crash})")
    data = str(request(OPEN, SECOND, {"op": "query", "handle": 1})).replace("'", '"').encode()
    responses, process = feed(command, data)
    assert (responses, process.returncode) == ([], 3 if "exit" in crash else 1)


def test_the_clock_is_shifted_for_one_store_until_it_is_destroyed(store):
    command = store("query: () => [kept(), +new Date(), +new Date(5)]", "const kept = Date.now")
    now, day = {"op": "query"}, 86_400_000
    shifted, other, after = converse(
        command,
        request(OPEN, SECOND, now, {"op": "clock", "ms": -day}, now, {**now, "handle": 1}),
        request(OPEN, now, name="other"),
        request(now, DESTROY, OPEN, now),
    )
    times = [reply["result"] for response in (shifted, other, after) for reply in response["replies"][0]]
    times = [each for each in times if each]
    days = [[round((time - times[0][0]) / day) for time in each[:2]] for each in times]
    assert days == [[0, 0], [-1, -1], [-1, -1], [0, 0], [-1, -1], [0, 0]]
    assert {each[2] for each in times} == {5}
