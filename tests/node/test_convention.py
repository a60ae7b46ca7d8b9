"""A JavaScript module passes `contract.javascript` just when dsh-memento's own runner can use it."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from dsh_conformance import api
from tests.node.wire import EXAMPLES, HELLO, OPEN, converse, needs_node, request, write

pytestmark = needs_node
needs_memento = pytest.mark.skipif("DSH_MEMENTO" not in os.environ, reason="DSH_MEMENTO names no checkout")
ROOT = Path(__file__).parents[2]


def changed(members, before=""):
    """The example store, with these members in place of its own."""
    return f"""export default (options) => {{
        const store = example(options); {before}
        return {{ ...store, {members} }}
    }}"""


def adding(entry):
    """The example store, with this expression for the entry that add returns."""
    return changed(
        f"add: (...a) => store.add(...a).then(({{ entry, usage }}) => ({{ usage, entry: {entry} }}))"
    )


# Each is a module and the words of its breach. The example store does the real work.
MODULES = {
    "default-export": ("export default (options) => example(options)", None),
    "async-close": (changed("async close() {}"), None),
    "class-with-getters": (adding("Object.assign(Object.create(entry), { toJSON: () => entry })"), None),
    "list-subclass": (changed("listEntries: () => (class extends Array {}).from(store.listEntries())"), None),
    "async-factory": ("export default async (options) => example(options)", "the factory returned a promise"),
    "nested-export": ("export default { makeProvider: (options) => example(options) }", "default export"),
    "close-throws": (changed("close() { throw new Error('no') }"), "close failed"),
    "close-is-no-function": (changed("close: true"), "close failed"),
    "bare-thenable": (
        changed(
            "add(...given) { const done = store.add(...given); return { then: (a, b) => done.then(a, b) } }"
        ),
        "add did not return a promise",
    ),
    "private-fields": (adding("{ toJSON: () => entry }"), "only toJSON() shows"),
    "tags-subclass": (adding("{ ...entry, tags: (class extends Array {}).from(entry.tags) }"), "plain array"),
    "entry-changed-later": (
        changed(
            """add: (...a) => store.add(...a).then((done) => ({ ...done, entry: live = { ...done.entry } })),
            replace: (...a) => store.replace(...a).then((done) => (Object.assign(live, done.entry), done))""",
            "let live",
        ),
        "replace changed the entry",
    ),
    "late-audit-row": (
        changed(
            "query: (filter, who) => (who && queueMicrotask(() => store.query({}, who)), store.query(filter))"
        ),
        "before it had written its audit row",
    ),
}


def passes_upstream(path):
    runner = Path(os.environ["DSH_MEMENTO"], "test", "protocol-conformance", "run.mjs").resolve()
    ended = subprocess.run(["node", runner, "--provider", path, "--json"], capture_output=True, timeout=60)
    return ended.returncode == 0 and json.loads(ended.stdout)["passed"] >= 22


@pytest.mark.parametrize(("source", "words"), MODULES.values(), ids=MODULES)
def test_each_breach_is_named(module, source, words):
    calls = [OPEN, write("add", text="a"), write("replace", match="a", text="b")]
    calls += [{"op": "query", "options": {"sessionId": "s"}}, {"op": "listEntries"}]
    _, response = converse(module(source), HELLO, request(*calls))
    [answers] = response["replies"]
    assert all("result" in answer for answer in answers)
    breaches = [answer["javascript"] for answer in answers if "javascript" in answer]
    assert [words in breach for breach in breaches] == [True] if words else breaches == []


@needs_memento
@pytest.mark.parametrize(("source", "words"), MODULES.values(), ids=MODULES)
def test_upstream_s_runner_fails_the_same_modules(module, source, words):
    assert passes_upstream(module(source)[-1]) == (words is None)


def stores():
    modules = [*EXAMPLES.glob("*.mjs"), *(ROOT / "tests").rglob("*.mjs")]
    return sorted(path for path in modules if "makeProvider" in path.read_text(encoding="utf-8"))


@needs_memento
@pytest.mark.parametrize("path", stores(), ids=lambda path: path.name)
def test_a_store_that_passes_here_passes_upstream(path):
    report = api.run(f"node:{path}", profile="quick", shrink=False, stop_at_first=True)
    passes_here = not report["findings"] and not report["problems"]
    assert passes_here == (path.parent == EXAMPLES)
    assert passes_upstream(path) or not passes_here


@needs_memento
def test_an_async_factory_fails_here_and_upstream():
    path = ROOT / "tests" / "variants" / "javascript" / "async-factory.mjs"
    report = api.run(f"node:{path}", profile="quick", shrink=False, stop_at_first=True)
    assert [finding["clause"] for finding in report["findings"]] == ["contract.javascript"]
    assert not passes_upstream(path)
