"""A factory that is wired to real memories loses none of them."""

from dsh_conformance import api
from dsh_conformance.reference import make_provider

WRITE = {"agent": {"session": {"id": "owner"}}}


def wired_to(path):
    return lambda options: make_provider({**options, "dbPath": str(path)})


def contents(path):
    store = make_provider({"dbPath": str(path)})
    try:
        return store.list_entries(), store.audit_list(100)
    finally:
        store.close()


def test_nothing_is_written_to_a_store_that_is_not_empty(tmp_path):
    path = tmp_path / "real.db"
    store = make_provider({"dbPath": str(path)})
    store.add({"track": "user", "scope": "user-global", "text": "precious"}, WRITE)
    store.close()
    before = contents(path)
    report = api.run(wired_to(path))
    assert contents(path) == before
    assert (report["verdict"], report["totals"]["cases"]) == ("incomplete", 0)
    assert "already holds 1 entries" in report["problems"][0]["message"]
    assert "precious" not in str(report)


def test_nothing_is_removed_when_two_stores_are_one(tmp_path):
    path = tmp_path / "real.db"
    report = api.run(wired_to(path))
    entries, audit = contents(path)
    assert [entry["text"] for entry in entries] == ["dsh-conformance probe"]
    assert [row["action"] for row in audit] == ["add"]
    assert report["verdict"] == "incomplete"
    assert "shows in another" in report["problems"][0]["message"]
