import threading

import pytest

from dsh_adapters.base import Settings
from dsh_conformance.reference.provider import Provider
from dsh_conformance.runner.interleaving import interleaves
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
        assert interleaves(link) is expected
