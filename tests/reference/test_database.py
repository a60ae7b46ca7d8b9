"""What the suite cannot see through a provider, or only samples: damage at every block, and threads."""

import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dsh_conformance.reference import make_provider
from dsh_conformance.reference.errors import StoreError

WRITE = {"agent": {"session": {"id": "s"}}}
LAYER = {"track": "user", "scope": "user-global"}
BLOCK = 4096


def opened(path, limit=100_000):
    limits = {"userGlobal": limit, "workspace": limit}
    return closing(make_provider({"dbPath": str(path), "budgets": {"user": limits, "agent": limits}}))


def contents(store):
    return store.list_entries(), store.audit_list(1000), store.budgets()


@pytest.mark.parametrize("garbage", [b"\xff", b"\x00", b"\xc0\x0d\x05\x02"])
def test_damage_to_any_block_is_refused_or_harmless(tmp_path, garbage):
    path = tmp_path / "memory.db"
    with opened(path) as store:
        store.seed([{**LAYER, "text": f"<{n}>" + "x" * n * 600} for n in range(15)], WRITE)
        store.remove({**LAYER, "match": "<12>"}, WRITE)
        truth = contents(store)
    sound = path.read_bytes()
    codes = []
    for start in range(0, len(sound), BLOCK):
        damaged = sound[:start] + (garbage * BLOCK)[:BLOCK] + sound[start + BLOCK :]
        path.write_bytes(damaged)
        try:
            with opened(path) as store:
                assert contents(store) == truth
        except StoreError as error:
            codes.append(error.code)
            assert path.read_bytes() == damaged
    assert set(codes) == {"STORE_CORRUPT"}


def test_a_closed_store_is_not_called_corrupt(tmp_path):
    with opened(tmp_path / "memory.db") as store:
        pass
    with pytest.raises(sqlite3.ProgrammingError):
        store.list_entries()


def test_racing_writers_fill_a_layer_exactly(tmp_path):
    def add_one(store):
        with suppress(StoreError):
            return store.add({**LAYER, "text": "x"}, WRITE)["entry"]["id"]

    with opened(tmp_path / "memory.db", 25) as first, opened(tmp_path / "memory.db", 25) as second:
        with ThreadPoolExecutor(4) as pool:
            acknowledged = [id_ for id_ in pool.map(add_one, [first, second] * 20) if id_]
        assert sorted(entry["id"] for entry in first.list_entries()) == sorted(acknowledged)
    assert len(acknowledged) == 25


@settings(max_examples=50, derandomize=True, database=None, deadline=None)
@given(st.text(st.characters() | st.sampled_from("\0\ud800\r\n"), min_size=1))
def test_any_text_is_stored_whole_and_found_by_itself(text):
    with opened(":memory:") as store:
        store.add({**LAYER, "text": text}, WRITE)
        assert store.remove({**LAYER, "match": text}, WRITE)["entry"]["text"] == text
