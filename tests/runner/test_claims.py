"""A claim is settled by what the store does, and never by one timing."""

import threading
import time
from pathlib import Path

import pytest

from dsh_adapters.base import Settings
from dsh_conformance import api
from dsh_conformance.reference.provider import Provider
from dsh_conformance.runner.claims import ClaimCheck
from dsh_conformance.target import open_link


class LocksItsTarget(Provider):
    """Other writes pass, but a second remove waits for the first."""

    lock = threading.Lock()

    def remove(self, given, write):
        with self.lock:
            return super().remove(given, write)


class RefusesASecondReplace(Provider):
    busy = False

    def replace(self, given, write):
        if self.busy:
            raise RuntimeError("the entry is locked")
        self.busy = True
        try:
            return super().replace(given, write)
        finally:
            self.busy = False


class RemovesBeforeItAsks(Provider):
    def __init__(self, options):
        self.ask = options.get("gate")
        super().__init__({**options, "gate": lambda payload, write: "allowed-once"})

    def remove(self, given, write):
        result = super().remove(given, write)
        self.ask({"text": result["entry"]["text"]}, write)
        return result


@pytest.mark.parametrize(
    ("store", "expected"),
    [(Provider, True), (LocksItsTarget, False), (RefusesASecondReplace, False), (RemovesBeforeItAsks, True)],
)
def test_a_narrow_lock_is_found_and_a_fault_is_not_taken_for_one(store, expected):
    with open_link(store, Settings()) as link:
        assert ClaimCheck(link).interleaves() is expected


def slow_during_approval(times):
    """A store that skips the budget re-check, and whose queries are slow while a write waits."""
    left = [times]

    class Store(Provider):
        waiting = False

        def approve(self, change, writer, write):
            outer, self.waiting = self.waiting, True
            super().approve(change, writer, write)
            self.waiting = outer

        def query(self, given=None, options=None):
            if self.waiting and left[0]:
                left[0] -= 1
                time.sleep(0.4 if times > 1 else 1.5)
            return super().query(given, options)

    return Store


@pytest.mark.parametrize("times", [1, 3])
def test_a_slow_call_is_not_taken_for_a_lock(times):
    with open_link(slow_during_approval(times), Settings()) as link:
        assert ClaimCheck(link).interleaves()


def statuses(store, *clauses):
    report = api.run(store, profile="quick", select=lambda case: set(clauses) & set(case.get("clauses", ())))
    return {row["id"]: row for row in report["clauses"] + report["capabilities"]}


class InMemoryWithALog(Provider):
    def __init__(self, options):
        Path(f"{options['dbPath']}.log").write_text("opened")
        super().__init__({**options, "dbPath": ":memory:"})


def test_a_file_beside_the_path_is_no_claim_to_persistence():
    rows = statuses(InMemoryWithALog, "store.reopen", "add.duplicates")
    assert (rows["persistence"]["status"], rows["store.reopen"]["status"]) == ("not-claimed", "not-claimed")


def test_data_at_the_path_is_a_claim_to_persistence():
    def saves_and_never_loads(options):
        Path(options["dbPath"]).write_text("[]")
        return Provider({**options, "dbPath": ":memory:"})

    assert statuses(saves_and_never_loads, "store.reopen")["store.reopen"]["status"] == "failed"


@pytest.mark.parametrize("touches_the_path", [False, True])
def test_a_store_that_keeps_its_data_elsewhere_is_reopened_and_not_damaged(touches_the_path, tmp_path):
    def make_provider(options):
        path = Path(options["dbPath"])
        if touches_the_path:
            path.touch()
        return Provider({**options, "dbPath": str(tmp_path / path.parent.name)})

    rows = statuses(make_provider, "store.reopen", "store.corrupt")
    assert (rows["store.reopen"]["status"], rows["store.corrupt"]["status"]) == ("passed", "not-claimed")
    assert "not in files" in rows["store.corrupt"]["reason"]
