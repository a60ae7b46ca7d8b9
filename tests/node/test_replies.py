"""What the bridge makes of a provider's results, errors and use of the gate."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dsh_fixtures.ledger import ERROR_CODES
from tests.node.wire import HELLO, LIST, OPEN, WRITE, converse, needs_node, replies, request, write

pytestmark = needs_node

ALLOW = {"outcome": "allowed-once"}

CORE = ["core", "interleaving", "concurrency"]
FACILITIES = ["damage", "restart", "together", "objects", "clock"]


def tag(what):
    return {"$unrepresentable": what}


def evaluated(module, bodies):
    """The replies of a read that runs each of these function bodies."""
    command = module("export default () => ({ query: (body) => new Function(body)() })")
    return replies(command, *({"op": "query", "input": body} for body in bodies))


def test_values_that_json_lacks_are_tagged_and_not_repaired(module):
    expected = {
        "undefined": None,
        "{ a: undefined, b: NaN }": {"b": tag("NaN")},
        "[1, undefined, , -Infinity]": [1, tag("undefined"), tag("undefined"), tag("-Infinity")],
        "{ at: new Date(0), n: 1n }": {"at": tag("Date"), "n": tag("BigInt")},
        "[new Set(), new Map(), Buffer.from('a')]": [tag("Set"), tag("Map"), tag("Uint8Array")],
        "[() => 1, Symbol(), Promise.resolve()]": [tag("Function"), tag("Symbol"), tag("Promise")],
        "((a) => (a.self = a))({})": {"self": tag("cycle")},
        "((a) => [a, a, NaN])({})": [{}, {}, tag("NaN")],
        "Object.assign(Object.create(null), { a: 1 })": {"a": 1},
        "new (class { a = 1; method() {} })()": {"a": 1},
        "new (class { #a = 1; toJSON() { return { a: this.#a } } })()": {"a": 1},
        "'\\ud800'": "\ud800",
    }
    answers = evaluated(module, [f"return {source}" for source in expected])
    assert answers == [{"result": value} for value in expected.values()]


def test_errors_keep_their_fields(module):
    expected = {
        "Object.assign(new Error('m'), { code: 'C', used: 1 })": {"code": "C", "message": "m", "used": 1},
        "new (class extends Error { get code() { return 'C' } get details() { return { n: NaN } } })('m')": {
            "code": "C",
            "message": "m",
            "details": {"n": tag("NaN")},
        },
        "{ code: 7, toJSON: () => 'hidden' }": {"code": 7},
        "'text'": {"message": "text"},
        "null": {"message": "null"},
    }
    answers = evaluated(module, [f"throw {source}" for source in expected])
    assert [bool(answer["error"].pop("stack", "")) for answer in answers] == [True, True, False, False, False]
    assert answers == [{"error": error} for error in expected.values()]


def test_a_failure_with_a_code_of_the_protocol_has_no_stack(module):
    answers = evaluated(
        module, [f"throw Object.assign(new Error(), {{ code: '{code}' }})" for code in ERROR_CODES]
    )
    assert [answer["error"] for answer in answers] == [{"code": code, "message": ""} for code in ERROR_CODES]


def test_any_json_crosses_unchanged_on_the_quick_and_the_tagging_path(module):
    leaves = st.none() | st.booleans() | st.integers(-(2**53), 2**53) | st.text()
    keys = st.text() | st.sampled_from(["__proto__", "toJSON", "then"])
    values = []

    @settings(derandomize=True, database=None, deadline=None, max_examples=50)
    @given(st.recursive(leaves, lambda inner: st.lists(inner) | st.dictionaries(keys, inner), max_leaves=8))
    def collect(value):
        values.append(value)

    collect()
    command = module("export default () => ({ query: (value, slow) => (slow ? [value, NaN] : [value]) })")
    calls = [{"op": "query", "input": value, "options": slow} for slow in (False, True) for value in values]
    results = [reply["result"][0] for reply in replies(command, *calls)]
    assert json.dumps(results, sort_keys=True) == json.dumps(values * 2, sort_keys=True)


def test_replies_and_approvals_are_taken_before_the_store_can_change_them(module):
    command = module("""
        const count = { n: 0 }
        export default ({ gate }) => ({ async add() { await gate(count, count); count.n++; return count } })
    """)
    assert replies(command, {"op": "add"}, {"op": "add"}) == [
        {"result": {"n": n + 1}, "approvals": [{"payload": {"n": n}, "write": {"n": n}}]} for n in (0, 1)
    ]


def test_breaches_of_the_calling_convention_are_noted_and_the_call_is_still_served(module):
    command = module("""
        export default () => ({
          add: () => 1, remove() { throw new Error('m') }, seed: async () => 2, exportEnvelope: async () => 3,
          budgets: async () => 4, query() { throw new Error('m') },
        })
    """)
    ops = ["add", "remove", "seed", "exportEnvelope", "budgets", "query", "replace"]
    answers = dict(zip(ops, replies(command, *({"op": op} for op in ops)), strict=True))
    assert [op for op in ops if "javascript" in answers[op]] == ["add", "remove", "budgets"]
    assert [answers[op].get("result") for op in ops] == [1, None, 2, 3, 4, None, None]
    assert "no method replace" in answers["replace"]["error"]["message"]


@pytest.mark.parametrize(
    ("members", "claimed"),
    [
        ("", CORE),
        ("validate() {}", ["validator"]),
        (
            "add(){}, validate(){}, decide(){}, markNewer(){}, importEnvelope(){}, formats: { list(){} }",
            [*CORE, "versioning", "envelope", "validator", "formats", "proposals"],
        ),
    ],
)
def test_hello_claims_what_the_provider_has_methods_for(module, members, claimed):
    [response] = converse(module(f"export default () => ({{ version: '2.0', name: 3, {members} }})"), HELLO)
    capabilities = [*claimed, "javascript", *FACILITIES]
    assert response["hello"] == {
        "wire": 1,
        "name": "store.mjs",
        "version": "2.0",
        "capabilities": capabilities,
        "infer": True,
    }


@pytest.mark.parametrize(
    ("name", "source"),
    [
        (
            "own.mjs",
            "export const capabilities = ['formats']; "
            "export default () => ({ add() {}, capabilities: ['envelope'] })",
        ),
        (
            "module.mjs",
            "export const capabilities = ['envelope']; export default () => ({ add() {}, decide() {} })",
        ),
        (
            "module.cjs",
            "module.exports = Object.assign(() => ({ add() {} }), { capabilities: ['envelope'] })",
        ),
    ],
)
def test_declared_capabilities_replace_inference(module, name, source):
    [response] = converse(module(source, name), HELLO)
    assert response["hello"]["capabilities"] == ["core", "envelope", *FACILITIES]
    assert "infer" not in response["hello"]


@pytest.mark.parametrize(
    ("declared", "words"),
    [
        ("'core'", "must be a list of names, and is of type string"),
        ("['js']", "lists 'js', which is not one of core"),
    ],
)
def test_a_bad_declaration_is_explained(module, declared, words):
    [response] = converse(module(f"export default () => ({{ capabilities: {declared} }})"), HELLO)
    assert response["fault"].startswith(f"capabilities {words}")


@pytest.mark.parametrize(("declared", "breaches"), [("[]", 0), ("['javascript']", 3)])
def test_only_a_module_that_claims_javascript_is_held_to_the_convention(module, declared, breaches):
    command = module(f"""
        import {{ writeFileSync }} from 'node:fs'
        export default async ({{ dbPath }}) => ({{
          capabilities: {declared}, listEntries: async () => [1], add: () => writeFileSync(dbPath, 'data'),
        }})
    """)
    # There is no hello after a restart.
    [response] = converse(command, request(OPEN, LIST, write("add"), {"op": "close"}))
    [answers] = response["replies"]
    assert [answer["result"] for answer in answers] == [None, [1], None, None]
    assert sum("javascript" in answer for answer in answers) == breaches


def test_a_store_with_a_global_lock_is_reported_blocked_and_not_left_wedged(module):
    command = module("""
        let queue = Promise.resolve()
        export default (options) => {
          const store = example(options)
          const add = (input, write) => queue.catch(() => {}).then(() => store.add(input, { ...write }))
          return { ...store, add: (input, write) => (queue = add(input, write)) }
        }
    """)
    probe = write("add", {**ALLOW, "waitMs": 30, "during": [write("add", text="inner")]}, text="outer")
    probed, _, listed = replies(command, probe, write("add", text="later"), LIST)
    assert probed["approvals"] == [
        {"payload": {"action": "add", "text": "to: outer"}, "write": WRITE, "blocked": True}
    ]
    assert [entry["text"] for entry in listed["result"]] == ["outer", "inner", "later"]


def test_overlapping_asks_go_to_the_calls_that_made_them(module):
    command = module("""
        const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms))
        export default ({ gate }) => ({
          seed: (input, write) => Promise.all([gate(1, write), pause(10).then(() => gate(2, write))]),
          add: (input, write) => pause(50).then(() => gate(3, write)),
        })
    """)
    [reply] = replies(
        command, write("seed", {"outcome": "outer", "during": [write("add", {"outcome": "inner"})]})
    )
    inner = {"result": "inner", "approvals": [{"payload": 3, "write": WRITE}]}
    assert reply == {
        "result": ["outer", "outer"],
        "approvals": [{"payload": 1, "write": WRITE, "during": [inner]}, {"payload": 2, "write": WRITE}],
    }


def test_a_store_that_does_not_wait_for_the_gate_is_seen_to(module):
    command = module("""
        const entries = []
        export default ({ gate }) => ({
          async add() { gate(); entries.push('early') },
          listEntries: () => entries,
        })
    """)
    [reply] = replies(command, write("add", {**ALLOW, "during": [LIST]}))
    assert reply["approvals"] == [{"payload": None, "write": None, "during": [{"result": ["early"]}]}]


def test_damage_never_follows_a_link_out_of_the_store(module, tmp_path):
    outside = tmp_path / "outside"
    outside.mkdir()
    (outside / "mine.txt").write_text("mine")
    command = module(f"""
        import {{ symlinkSync }} from 'node:fs'
        export default ({{ dbPath }}) => {{
          symlinkSync({json.dumps(str(outside))}, dbPath + '.folder')
          symlinkSync({json.dumps(str(outside / "mine.txt"))}, dbPath)
          return {{}}
        }}
    """)
    calls = [OPEN, {"op": "close"}, {"op": "damage", "from": 0, "to": 1}, {"op": "destroy"}]
    [response] = converse(command, request(*calls))
    assert [reply["result"] for reply in response["replies"][0]] == [None, None, {"files": 0}, None]
    assert (outside / "mine.txt").read_text() == "mine"
