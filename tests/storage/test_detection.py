"""Each faulty way of keeping files is caught by one case of a standard run, and sound ways pass."""

import shutil
from functools import cache

import pytest

from dsh_adapters.base import Settings
from dsh_conformance.generate.storage import interrupted_cases
from dsh_conformance.generate.storage.large import large_cases
from dsh_conformance.runner.narration import narrate
from dsh_conformance.runner.single_case import play, run_case
from dsh_conformance.suite import written_cases
from dsh_conformance.target import open_link
from dsh_fixtures.corpus import case_file, read_cases
from tests.storage.stores import FAULTY


@cache
def cases(*more):
    generated = [*large_cases(["persistence"]), *interrupted_cases(1, 1, ("persistence", "images", *more))]
    return {case["id"]: case for case in (*generated, *written_cases())}


def first_calls(case_id, number):
    return {"id": "short", "calls": cases()[case_id]["calls"][:number]}


def results(impl, *chosen):
    with open_link(impl if ":" in impl else f"python:tests.storage.stores:{impl}", Settings(60)) as link:
        return [play(link, case, javascript=False)[1] for case in chosen]


@pytest.mark.parametrize("store", FAULTY)
def test_fault_is_caught(store):
    clause, case_id = FAULTY[store]
    [result] = results(store, cases()[case_id])
    assert clause in result.violations


@pytest.mark.skipif(not shutil.which("node"), reason="node is not on PATH")
@pytest.mark.parametrize("module", ["saves-in-place", "saves-in-place-on-another-thread"])
def test_a_save_in_place_is_caught_in_one_write(module):
    [result] = results(f"node:tests/storage/javascript/{module}.mjs", first_calls("crash/1-0", 1))
    assert "memory.db at 0 bytes" in result.violations["store.crash"].actual


@pytest.mark.parametrize("store", ["Log", "Folder", "Locks", "Caches", "Exits", "RollbackJournal"])
def test_sound_store_passes(store):
    full_disks = cases()["disk-full/1-0-add"], cases()["disk-full/1-0-denied"]
    crash, *others = results(store, first_calls("crash/1-0", 1), *full_disks)
    assert [(each.violations, each.problem) for each in (crash, *others)] == [({}, None)] * 3
    assert "store.crash" in crash.tested
    assert all("store.disk-full" in each.tested for each in others)


def test_the_row_of_a_denial_may_name_its_entry():
    denials = [call for call in cases()["crash/1-0"]["calls"] if "gate" in call]
    [result] = results("python:tests.variants.catalogue:fills_in_denied_rows", {"id": "a", "calls": denials})
    assert (result.violations, "store.crash" in result.tested) == ({}, True)


def test_a_log_may_lose_its_end_when_it_is_cut_short():
    [result] = results("Log", cases()["invalid/damage/last-quarter-cut-off"])
    assert (result.violations, "store.damaged" in result.tested) == ({}, True)


def test_the_reference_store_passes_a_hundred_crash_points():
    with open_link("reference", Settings(60)) as link:
        whole = run_case(link, cases("envelope")["crash/1-0"], javascript=False)
        short = run_case(link, first_calls("crash/1-0", 1), javascript=False)
    assert (whole.violations, short.violations) == ({}, {})
    assert whole.crash_points >= 100
    # A saved case is short, so it is played until it has met enough.
    assert short.crash_points >= 30


def test_a_store_that_grows_too_slow_gets_fewer_rounds_and_no_finding(monkeypatch):
    monkeypatch.setattr("dsh_conformance.runner.storage.carrier._TIMEOUTS_PER_CASE", -1)
    [result] = results("Log", cases()["large/1050-writes"])
    assert (result.violations, result.is_cut_short) == ({}, True)
    assert "the store grew too slow" in result.mismatch


def test_every_case_can_be_saved_and_told_in_a_few_lines(tmp_path):
    generated = [
        *large_cases(["persistence"]),
        *interrupted_cases(1, 1, ("persistence", "images", "envelope")),
    ]
    (tmp_path / "cases.json").write_text(case_file(generated), encoding="utf-8")
    assert read_cases(tmp_path / "cases.json") == generated
    assert max("\n".join(narrate(case)).count("\n") for case in generated) < 15
