"""What the Python harness and the Node bridge both do with a store's folder."""

import pytest

from dsh_adapters.base import Breakdown
from tests.adapters.kit import CLOSE, HELLO, OPEN, ask, connected, run
from tests.node.wire import needs_node

# `query` writes the files that it is given beside dbPath.
SOURCES = {
    "python:{}.py:Store": """
from pathlib import Path
class Store:
    def __init__(self, options): self.folder = Path(options["dbPath"]).parent
    def query(self, files):
        for name, text in files.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_text(text)
""",
    "node:{}.mjs": """
import { mkdirSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
export default ({ dbPath }) => ({
  query(files) {
    for (const [name, text] of Object.entries(files)) {
      mkdirSync(dirname(join(dirname(dbPath), name)), { recursive: true })
      writeFileSync(join(dirname(dbPath), name), text)
    }
  },
})
""",
}


@pytest.fixture(params=["python:{}.py:Store", pytest.param("node:{}.mjs", marks=needs_node)])
def adapter(request, tmp_path):
    for suffix in (".py", ".mjs"):
        (tmp_path / f"writer{suffix}").write_text(SOURCES[request.param])
    with connected(request.param.format(tmp_path / "writer")) as adapter:
        yield adapter


def test_close_claims_persistence_only_for_data_at_the_path_itself(adapter):
    def claim(store, files):
        _, written, closed = run(adapter, OPEN, {"op": "query", "input": files}, CLOSE, store=store)
        assert written == {"result": None}
        return closed["result"]

    assert claim("beside", {"memory.db.lock": "123", "memory.log": "opened"}) is None
    assert claim("empty", {"memory.db": ""}) is None
    assert claim("empty-inside", {"memory.db/lock": ""}) is None
    assert claim("file", {"memory.db": "x"}) == {"capabilities": ["persistence"]}
    assert claim("folder", {"memory.db/a/b": "x"}) == {"capabilities": ["persistence"]}


def test_damage_counts_the_files_that_it_changed(adapter):
    files = {"small": "x", "inner/large": "x" * 20_000}
    ranges = [{"op": "damage", "from": start, "to": end} for start, end in [(0.4, 0.6), (0, 1), (0, 1)]]
    replies = run(adapter, OPEN, {"op": "query", "input": files}, CLOSE, *ranges)
    assert [reply["result"] for reply in replies[3:]] == [{"files": 1}, {"files": 2}, {"files": 0}]


def test_an_unusable_temporary_folder_is_not_the_store_s_fault(adapter):
    ask(adapter, HELLO)
    (adapter.folder / "s").write_text("a file is in the way")
    with pytest.raises(Breakdown, match=r"temporary folder .* is full or unusable") as caught:
        run(adapter, OPEN)
    assert caught.value.party == "harness"
