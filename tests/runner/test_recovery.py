"""What the run makes of crashes, delays, refusals to open and a full disk."""

import shutil
import sys
import time
from collections import Counter
from types import SimpleNamespace

import pytest

from dsh_conformance import api
from dsh_conformance.reference.provider import Provider
from tests.unfuzzed import run_unfuzzed


def run(store, topic="valid/add/", **options):
    return api.run(store, profile="quick", select=lambda case: case["id"].startswith(topic), **options)


def broken_clauses(report):
    return [finding["clause"] for finding in report["findings"]]


def misbehaving(when, how):
    """A store that does `how()` in each add for which `when(text, times that it has had this text)` holds."""
    seen = Counter()

    class Store(Provider):
        def add(self, given, write):
            text = str(given.get("text")) if isinstance(given, dict) else ""
            seen[text] += 1
            if when(text, seen[text]):
                how()
            return super().add(given, write)

    return Store


def in_cases(text, times):
    return not text.endswith("probe") and text not in ("inner", "outer")


def once_in_a_case():
    first = iter([True])
    return lambda text, times: in_cases(text, times) and next(first, False)


def test_a_crash_that_recurs_is_pinned_on_its_call():
    report = run(misbehaving(in_cases, sys.exit))
    (finding,) = report["findings"]
    assert (finding["clause"], finding["recurs"]) == ("contract.answers", True)
    assert finding["expected"] == "add returns or fails"


def test_a_crash_that_does_not_recur_counts_and_says_so():
    report = run(misbehaving(once_in_a_case(), sys.exit))
    (finding,) = report["findings"]
    assert (report["verdict"], finding["clause"], finding["recurs"]) == (
        "nonconformant",
        "contract.answers",
        False,
    )


def test_a_crash_while_the_claims_are_tried_out_counts():
    report = run(misbehaving(lambda text, times: (text, times) == ("inner", 1), sys.exit))
    assert broken_clauses(report) == ["contract.answers"]


def test_the_run_gives_up_on_a_store_that_always_crashes():
    def starts_with_an_add(case):
        return case["calls"][0]["op"] == "add"

    report = api.run(
        misbehaving(in_cases, sys.exit), profile="quick", select=starts_with_an_add, shrink=False
    )
    assert "the suite gave up: 12 cases in a row got no reply" in report["gaps"]
    assert (report["verdict"], report["run"]["finished"]) == ("nonconformant", False)


def test_a_delay_that_does_not_recur_is_neither_a_fault_nor_a_pass():
    report = run(misbehaving(once_in_a_case(), lambda: time.sleep(60)), timeout=1)
    assert (report["findings"], report["run"]["finished"]) == ([], False)
    assert "answered when it was sent again" in report["problems"][0]["message"]


def test_a_slow_first_call_is_tried_again():
    store = misbehaving(lambda text, times: text.endswith("probe") and times <= 2, lambda: time.sleep(1.5))
    report = run(store, timeout=1)
    assert (report["findings"], report["problems"], report["run"]["finished"]) == ([], [], True)


EXITS_ON_EVERY_OTHER_OPEN = """
import os, pathlib
from dsh_conformance.reference.provider import Provider

def make_provider(options):
    owner, turn = pathlib.Path(options["dbPath"] + ".pid"), pathlib.Path(__file__ + ".turn")
    if owner.exists() and owner.read_text() != str(os.getpid()):
        if not turn.exists():
            turn.touch()
            os._exit(1)
        turn.unlink()
    owner.write_text(str(os.getpid()))
    return Provider(options)
"""


def test_a_crash_on_opening_after_a_kill_counts_though_the_next_try_opens(tmp_path):
    (tmp_path / "store.py").write_text(EXITS_ON_EVERY_OTHER_OPEN)
    impl = f"cmd:{sys.executable} -m dsh_conformance serve --impl=python:{tmp_path}/store.py:make_provider"
    report = run_unfuzzed(impl, sequences=0, shrink=False, select=lambda case: case["id"] == "crash/1-0")
    assert broken_clauses(report) == ["store.crash"]


@pytest.mark.parametrize("most", [1, 2])
def test_a_store_may_limit_its_open_providers(most):
    open_now = set()

    class Store(Provider):
        def __init__(self, options):
            if len(open_now) == most:
                raise RuntimeError("too many connections")
            super().__init__(options)
            open_now.add(self)

        def close(self):
            open_now.discard(self)
            super().close()

    report = api.run(
        Store, profile="quick", select=lambda case: "$saved" in str(case) or "two-writers" in case["id"]
    )
    assert report["totals"]["cases"] > 10
    assert (report["findings"], report["problems"]) == ([], [])


def test_a_full_folder_is_no_proof_against_the_store(monkeypatch):
    def fill_the_disk():
        monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=4096))
        raise OSError("database or disk is full")

    report = run(misbehaving(in_cases, fill_the_disk))
    assert (report["verdict"], report["findings"]) == ("incomplete", [])
    assert "temporary folder is full" in report["problems"][0]["message"]
