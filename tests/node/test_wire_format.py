"""The wire schema, the documented traffic and the two bundled harnesses all agree."""

import json
import re
from pathlib import Path

import jsonschema
import pytest

from tests.adapters.kit import together
from tests.node.wire import (
    CLOSE,
    DESTROY,
    HELLO,
    LIST,
    OPEN,
    SCHEMA,
    WRITE,
    bridge,
    converse,
    needs_node,
    python_harness,
    request,
    validator,
)

HERE = Path(__file__).parent


def opened(limit, **members):
    limits = {"userGlobal": limit, "workspace": limit}
    return {"op": "open", "budgets": {"user": limits, "agent": limits}, **members}


def asking(*payloads, op="add", **script):
    return {"op": op, "input": list(payloads), "write": WRITE, "gate": script}


def damaged(size, start, end):
    return [
        OPEN,
        {"op": "seed", "input": size},
        CLOSE,
        {"op": "damage", "from": start, "to": end},
        OPEN,
        LIST,
    ]


def registered(name, behaviour):
    converter = {"id": name, "adapt": behaviour, "export": behaviour}
    uses = [{"op": f"formats.{op}", "format": name, "input": [1]} for op in ("adapt", "export")]
    return [{"op": "formats.register", "key": name, "converter": converter}, *uses]


BUDGETS, CONVERTERS = {"op": "budgets"}, {"op": "formats.list"}
DISPOSE = {"op": "formats.dispose", "key": "a"}
SCRIPTS = {
    "closed": [LIST, CLOSE, DESTROY, {"op": "sleep", "ms": 1}, {"op": "damage", "from": 0, "to": 1}, DISPOSE],
    "opening": [opened(0), LIST, opened(5), BUDGETS, {**OPEN, "gate": False}, BUDGETS, CLOSE, CLOSE],
    "handles": [opened(1), {**LIST, "handle": 1}, opened(2, handle=1), {**BUDGETS, "handle": 1}, BUDGETS],
    "arguments": [
        OPEN,
        {"op": "replace"},
        {"op": "replace", "input": {"a": None, "b": "😀\u2028\0"}, "write": 1.5},
        {"op": "consolidate"},
        {"op": "query"},
        {"op": "query", "options": {"agentKey": "a"}},
        {"op": "auditList", "limit": 3},
        {"op": "validate", "kind": "entry", "input": []},
        {"op": "propose", "input": {}},
        {"op": "decide", "proposal": "p", "decision": "approved"},
        {"op": "markNewer"},
        {"op": "exportEnvelope"},
    ],
    "gate": [
        OPEN,
        {"op": "add", "input": ["unscripted"]},
        asking("silent"),
        asking("odd", outcome={"a": 1}, op="importEnvelope"),
        asking("broken", throws=True, during=[]),
        asking("refused", outcome="rejected", op="remove"),
        asking(outcome="never asked", during=[LIST]),
        asking(1, 2, outcome="outer", during=[asking(3, outcome="inner", during=[BUDGETS]), LIST]),
        asking("probe", outcome="allowed-once", waitMs=20_000, during=[LIST]),
    ],
    "together": [
        together(LIST),
        OPEN,
        opened(2, handle=1),
        together(asking(1, outcome="first"), {**asking(2, throws=True), "handle": 1}, order=[1, 0]),
        together(BUDGETS, {**BUDGETS, "handle": 1}),
        together(asking(1, 2, outcome="closing"), BUDGETS, close=True),
    ],
    "files": [*damaged(10, 0, 1), *damaged(9000, 0.3, 0.6), *damaged(50_000, 0.3, 0.55), DESTROY, OPEN, LIST],
    "file-ends": [*damaged(50_000, 0, 0.01), *damaged(50_000, 1, 1), *damaged(50_001, 0, 1)],
    "formats": [
        OPEN,
        {"op": "formats.register", "key": "bad", "converter": None},
        {**DISPOSE, "key": "bad"},
        *registered("a", "echo"),
        *registered("b", "throw"),
        CONVERTERS,
        DISPOSE,
        DISPOSE,
        CONVERTERS,
    ],
}


def without_prose(reply):
    """An error with no code is in its language's own words."""
    return "failed" if "error" in reply and "code" not in reply["error"] else reply


@needs_node
def test_the_bridge_and_the_python_harness_give_the_same_replies():
    everything = {"id": 2, "stores": [{"name": name, "calls": calls} for name, calls in SCRIPTS.items()]}
    requests = HELLO, everything, request(BUDGETS, name="handles")
    node = converse(bridge(HERE / "mirror.mjs"), *requests)
    python = converse(python_harness(f"python:{HERE / 'mirror.py'}:make_provider"), *requests)

    for only_in_node in ("javascript", "concurrency", "clock"):
        node[0]["hello"]["capabilities"].remove(only_in_node)
    assert node[0] == python[0]
    for name, *both in zip(SCRIPTS, node[1]["replies"], python[1]["replies"], strict=True):
        assert list(map(without_prose, both[0])) == list(map(without_prose, both[1])), name
    assert node[2] == python[2] == {"id": 2, "replies": [[{"result": [opened(1)["budgets"], True]}]]}


def test_every_op_of_the_schema_is_compared_and_documented():
    jsonschema.Draft202012Validator.check_schema(SCHEMA)
    ops = set(SCHEMA["$defs"]["call"]["properties"]["op"]["enum"])
    assert ops - {"clock", "assemblePrompt"} == {call["op"] for calls in SCRIPTS.values() for call in calls}
    page = (HERE.parents[1] / "docs" / "wire-format.md").read_text(encoding="utf-8")
    assert ops <= set(re.findall(r"`([\w.]+)`", page))


def answered(reply):
    return {"id": 1, "replies": [[reply]]}


@pytest.mark.parametrize(
    "message",
    [
        {"id": 1},
        {"id": 1, "hello": {"wire": 2}},
        {"id": None, "replies": []},
        {"id": 1, "replies": [{"result": None}]},
        request(OPEN, name="../s"),
        request({"op": "drop"}),
        request({"op": "sleep"}),
        request(asking(during=[{"op": "drop"}])),
        answered({}),
        answered({"result": None, "error": {}}),
        answered({"error": "text"}),
        answered({"result": None, "approvals": [{"payload": 1}]}),
        answered({"result": None, "approvals": [{"payload": 1, "write": 1, "during": [], "blocked": True}]}),
    ],
    ids=json.dumps,
)
def test_the_schema_refuses_a_malformed_message(message):
    assert not validator("request").is_valid(message)
    assert not validator("response").is_valid(message)
