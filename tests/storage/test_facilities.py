"""What cannot be done to a store is left out, and the report says why."""

import os
from contextlib import closing

from dsh_adapters.transports.pipe import PipeAdapter
from dsh_conformance.options import Options
from dsh_conformance.reference import make_provider
from dsh_conformance.session import Session

ONLY_HERE = """
import os
from dsh_conformance.reference import make_provider
if os.getpid() != {pid}:
    raise RuntimeError("the test server is not set up")
"""
IN_MEMORY = """
from adapters.examples.provider import make_provider as make_new
stores = {}
def make_provider(options):
    store = stores.setdefault(options["dbPath"], make_new(options))
    store.gate, store.capabilities = options.get("gate"), ["persistence"]
    return store
"""


def planned(impl):
    """The kinds of part that a standard run would have, the reasons by clause, and the notes."""
    with closing(Session(impl, Options())) as session:
        session.start()
        report = session.report()
    kinds = {part.id.partition("/")[0] for part in session.parts} & {"crash", "disk-full", "kill", "large"}
    reasons = {row["id"]: row["reason"] for row in report["clauses"] if row["status"] == "not-claimed"}
    return kinds, reasons, " ".join(report["notes"])


def test_a_python_provider_gets_everything():
    kinds, reasons, notes = planned("python:tests.storage.stores:Locks")
    assert (kinds, notes) == ({"crash", "disk-full", "large"}, "")
    assert not reasons.keys() & {"store.crash", "store.disk-full"}


def test_a_store_with_data_elsewhere_gets_real_kills(tmp_path, monkeypatch):
    monkeypatch.setenv("ELSEWHERE", str(tmp_path))
    kinds, _, notes = planned("python:tests.storage.stores:KeepsAuditElsewhere")
    assert kinds == {"kill", "disk-full", "large"}
    assert "may keep data elsewhere" in notes


def test_an_adapter_with_no_hold_on_its_processes_gets_real_kills(monkeypatch):
    monkeypatch.setattr(PipeAdapter, "control", lambda adapter: None)
    kinds, reasons, _ = planned("reference")
    assert kinds == {"kill", "large"}
    assert "freeze and limit" in reasons["store.disk-full"]


def test_a_closure_stays_in_this_process():
    kinds, reasons, _ = planned(lambda options: make_provider(options))
    assert kinds == {"large"}
    assert "top of an importable module" in reasons["store.crash"] == reasons["store.disk-full"]


def test_a_module_that_loads_only_in_this_process_stays_there(tmp_path):
    (tmp_path / "only_here.py").write_text(ONLY_HERE.format(pid=os.getpid()))
    kinds, reasons, _ = planned(f"python:{tmp_path}/only_here.py:make_provider")
    assert kinds == {"large"}
    assert "the test server is not set up" in reasons["store.crash"]


def test_a_store_that_lives_in_its_process_is_not_killed(tmp_path):
    (tmp_path / "in_memory.py").write_text(IN_MEMORY)
    kinds, reasons, _ = planned(f"python:{tmp_path}/in_memory.py:make_provider")
    assert kinds == {"large"}
    assert "not found by the next" in reasons["store.crash"]
