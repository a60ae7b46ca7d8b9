"""A store that keeps its data elsewhere is left with nothing, unless that data may be a user's."""

from contextlib import contextmanager

import pytest

from dsh_adapters.base import Breakdown
from dsh_conformance import api
from tests.adapters.kit import (
    CLOSE,
    DESTROY,
    HELLO,
    OPEN,
    SHORT,
    TRIGGER,
    ask,
    connected,
    message,
    run,
    spec_through,
)
from tests.node.wire import needs_node

# Each store is a file in the folder DATABASE. With REAL set, all stores are that one file.
PYTHON = """
import asyncio, os, time
from pathlib import Path
database, pool = Path(os.environ["DATABASE"]), []
def log(line):
    with open(database.with_name("log"), "a") as file: print(line, file=file)
async def set_up_process():
    pool.append(asyncio.get_running_loop())
    log("set up")
def tear_down_process(): log("tear down")
class Store:
    def __init__(self, options):
        self.file = database / os.environ.get("REAL", options["name"])
        self.file.touch()
    def add(self, *_): self.file.write_text("x")
    def list_entries(self): return list(self.file.read_text())
    def consolidate(self, *_): time.sleep(5)
    def close(self): self.closed = True
    async def destroy(self):
        assert self.closed and pool[-1] is asyncio.get_running_loop()
        self.file.unlink()
"""
JAVASCRIPT = """
import { appendFileSync, readFileSync, rmSync } from 'node:fs'
const { DATABASE, REAL } = process.env
let isSetUp
export async function setUpProcess() {
  isSetUp = true
  appendFileSync(`${DATABASE}/../log`, 'set up\\n')
}
export const tearDownProcess = () => appendFileSync(`${DATABASE}/../log`, 'tear down\\n')
export default ({ name }, file = `${DATABASE}/${REAL ?? name}`, closed = appendFileSync(file, '')) => ({
  add: async () => appendFileSync(file, 'x'),
  listEntries: () => [...readFileSync(file, 'utf8')],
  consolidate: () => new Promise(() => {}),
  close: () => (closed = true),
  destroy: async () => closed && isSetUp && rmSync(file),
})
"""


@pytest.fixture
def database(tmp_path, monkeypatch):
    (tmp_path / "database").mkdir()
    monkeypatch.setenv("DATABASE", str(tmp_path / "database"))
    return tmp_path / "database"


@pytest.fixture(params=["python", "stdio", "http", pytest.param("node", marks=needs_node)])
def spec(request, tmp_path, database):
    @contextmanager
    def reach():
        (tmp_path / "rows.py").write_text(PYTHON)
        (tmp_path / "rows.mjs").write_text(JAVASCRIPT)
        if request.param == "node":
            yield f"node:{tmp_path / 'rows.mjs'}"
        else:
            with spec_through(request.param, f"python:{tmp_path / 'rows.py'}:Store") as through:
                yield through

    return reach


def names(database):
    return sorted(path.name for path in database.iterdir())


def test_each_store_is_destroyed_and_the_process_is_set_up_once(spec, database):
    with spec() as impl, connected(impl) as adapter:
        ask(adapter, HELLO)
        run(adapter, OPEN, CLOSE, store="unfinished")
        assert len(names(database)) == 2
        assert run(adapter, OPEN, CLOSE, OPEN, CLOSE, DESTROY)[-1] == {"result": None}
        assert names(database) == ["unfinished"]
    assert names(database) == []
    assert database.with_name("log").read_text() == "set up\ntear down\n"


def test_stores_left_by_a_restart_or_an_interrupt_are_destroyed(spec, database):
    with spec() as impl, connected(impl) as adapter:
        run(adapter, OPEN, DESTROY)
        run(adapter, OPEN, store="left")
        with pytest.raises(Breakdown):
            run(adapter, TRIGGER, store="left", timeout=SHORT)
        adapter.restart()
        run(adapter, OPEN, store="interrupted")
        adapter.send(message(TRIGGER, store="interrupted"), SHORT)
        assert names(database) == ["interrupted", "left"]
        if impl.startswith("http"):
            # A server outlives its client, and finishes the request.
            with pytest.raises(Breakdown):
                adapter.receive()
    assert names(database) == []


@pytest.mark.parametrize("held", ["", "memories"])
def test_a_store_that_holds_entries_or_is_shared_is_never_destroyed(spec, database, monkeypatch, held):
    monkeypatch.setenv("REAL", "real")
    (database / "real").write_text(held)
    with spec() as impl:
        [problem] = api.run(impl, profile="quick")["problems"]
    assert "may be wired to real memories" in problem["message"]
    assert (database / "real").read_text() == (held or "x")
