"""Both harnesses change the objects that a store was given or has handed out, when a call says so."""

import pytest

from tests.adapters.kit import DESTROY, LAYER, LIST, OPEN, WRITE, connected, run
from tests.node.wire import needs_node

# The store keeps every object that it meets. `seed` hands out one that cannot be changed.
SOURCES = {
    "python:{}.py:Store": """
from copy import deepcopy
SHARED = ["default"]
class Frozen(dict):
    def __setitem__(self, *_): raise TypeError
class Store:
    def __init__(self, options): self.gate, self.kept = options["gate"], {"tags": SHARED}
    def add(self, input, write):
        self.kept.update(input=input, write=write, payload={"text": "asked"}, rows=[{"text": "row"}])
        self.gate(self.kept["payload"], write)
        self.kept["atAnswer"] = str([input["text"], self.kept["payload"]["text"]]).count("changed")
        return {"entries": self.kept["rows"], "tags": SHARED}
    def seed(self, *_): return (Frozen(text="a"),)
    def list_entries(self): return deepcopy(self.kept)
""",
    "node:{}.mjs": """
const SHARED = ['default']
export default ({ gate }, kept = { tags: SHARED }) => ({
  async add(input, write) {
    Object.assign(kept, { input, write, payload: { text: 'asked' }, rows: [{ text: 'row' }] })
    await gate(kept.payload, write)
    kept.atAnswer = [input.text, kept.payload.text].filter((text) => text.includes('changed')).length
    return { entries: kept.rows, tags: SHARED }
  },
  seed: async () => Object.freeze([Object.freeze({ text: 'a' })]),
  listEntries: () => structuredClone(kept),
})
""",
}
INPUT = {**LAYER, "text": "tea", "source": "s", "tags": ["t"]}
CHANGED = "changed by the caller"
REPLY = {
    "result": {"entries": [{"text": "row"}], "tags": ["default"]},
    "approvals": [{"payload": {"text": "asked"}, "write": WRITE}],
}


@pytest.fixture(params=["python:{}.py:Store", pytest.param("node:{}.mjs", marks=needs_node)])
def adapter(request, tmp_path):
    for suffix in (".py", ".mjs"):
        (tmp_path / f"keeper{suffix}").write_text(SOURCES[request.param])
    with connected(request.param.format(tmp_path / "keeper")) as adapter:
        yield adapter


def kept_after(adapter, reuse):
    _, reply, kept = run(adapter, OPEN, {"op": "add", "input": INPUT, "write": WRITE, "reuse": reuse}, LIST)
    assert reply == REPLY
    assert kept["result"]["atAnswer"] == 1
    return kept["result"]


def test_the_input_is_changed_during_approval(adapter):
    kept = kept_after(adapter, "input")
    assert kept["input"] == {**LAYER, "text": CHANGED, "source": CHANGED, "tags": kept["input"]["tags"]}
    assert "t" not in kept["input"]["tags"]
    assert kept["write"] == {"agent": {"session": {"id": CHANGED}}}
    assert (kept["rows"], kept["payload"]) == ([{"text": "row"}], {"text": "asked"})


def test_the_result_and_the_payload_are_changed_until_the_store_is_destroyed(adapter):
    kept = kept_after(adapter, "result")
    assert (kept["input"], kept["write"]) == (INPUT, WRITE)
    assert (kept["rows"], kept["payload"]) == ([{"text": CHANGED}] * 2, {"text": CHANGED})
    assert "default" not in kept["tags"]
    frozen, _, _, fresh = run(adapter, {"op": "seed", "reuse": "result"}, DESTROY, OPEN, LIST)
    assert (frozen, fresh) == ({"result": [{"text": "a"}]}, {"result": {"tags": ["default"]}})
