"""Races are found, shown in a few calls and replayed, and an ordinary fault is not taken for one."""

import json
import shutil
from pathlib import Path

import pytest

from dsh_conformance import api
from dsh_conformance.cli import main
from tests.unfuzzed import run_unfuzzed
from tests.variants.awaiting import Awaiting
from tests.variants.catalogue import FAULTY, LEGAL
from tests.variants.kit import factory

HERE = Path(__file__).parent
RACY = "awaits_after_the_last_budget_check"
needs_node = pytest.mark.skipif(not shutil.which("node"), reason="node is not installed")


def run_races(store, numbers=range(18), **options):
    ids = {f"race/1-{number}" for number in numbers}
    return run_unfuzzed(store, sequences=0, select=lambda case: case["id"] in ids, **options)


def clauses_of(report):
    return {finding["clause"] for finding in report["findings"]}


@pytest.fixture(scope="module")
def overdraft():
    return run_races(FAULTY[RACY].make_provider, range(40))


def test_a_race_is_shrunk_and_shown_side_by_side(overdraft):
    assert clauses_of(overdraft) == {"budget.hard", "concurrency.order"}
    finding = next(finding for finding in overdraft["findings"] if finding["clause"] == "concurrency.order")
    heading, *rows = finding["steps"][-1].split("\n")
    assert heading.startswith("at the same time")
    assert [row[:4] for row in rows] == ["‖ a.", "‖ b."]
    assert finding["actual"].startswith("a: success, b: success. No order fits.")
    assert all(case["byChance"] for case in overdraft["cases"])


def test_replay_tries_a_race_until_it_fails_and_says_how_often(overdraft, tmp_path, capsys):
    path = tmp_path / "case.json"
    path.write_text(
        json.dumps({"format": 1, "cases": [finding["case"] for finding in overdraft["findings"]][:1]})
    )
    assert main(["replay", f"--impl=python:tests.variants.catalogue:{RACY}", str(path)]) == 1
    assert "failed at try 1 of 50" in capsys.readouterr().out
    assert main(["replay", "--impl=reference", "--tries=5", str(path)]) == 0
    assert "did not fail in 5 tries" in capsys.readouterr().out


class NeverChecksAReplace(Awaiting):
    def check_budget(self, change):
        if change.action != "replace":
            super().check_budget(change)


def test_a_fault_that_shows_one_call_at_a_time_is_no_race():
    found = clauses_of(run_races(factory(NeverChecksAReplace), range(0, 120, 9), shrink=False))
    assert "budget.hard" in found
    assert "concurrency.order" not in found


def test_a_fault_in_the_calls_before_a_race_does_not_hide_it():
    class AlsoStartsAsRecalled(FAULTY["awaits_after_finding_its_target"].variant):
        def stored(self, entry):
            entry["recallCount"] = 1

    found = clauses_of(run_races(factory(AlsoStartsAsRecalled), range(0, 120, 3), shrink=False))
    assert found >= {"entry.fresh", "concurrency.order"}


@pytest.mark.parametrize("name", [name for name, variant in LEGAL.items() if "queue" in variant.choice])
def test_a_legal_design_passes_generated_races(name):
    report = run_races(LEGAL[name].make_provider, range(27))
    assert (report["totals"]["cases"], report["findings"], report["problems"]) == (27, [], [])


@needs_node
def test_a_hang_among_other_calls_is_a_fault_and_no_lock():
    report = run_races(f"node:{HERE / 'one-slot.mjs'}", range(4), timeout=0.5, shrink=False)
    assert (report["verdict"], clauses_of(report)) == ("nonconformant", {"contract.answers"})


@needs_node
def test_a_store_that_follows_the_clock_back_gets_a_warning():
    impl = f"node:{HERE / 'follows-the-clock-back.mjs'}"
    report = api.run(impl, profile="quick", select=lambda case: "caller.clock" in case.get("clauses", ()))
    assert clauses_of(report) == {"caller.clock"}
