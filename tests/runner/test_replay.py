"""`replay` exits with 0 only if its cases showed what they are for."""

import json

import pytest

from dsh_conformance import api, calls
from dsh_conformance.cli import main
from dsh_conformance.findings.provenance import has_broken_its_clause, marked
from dsh_conformance.reference.provider import Provider
from tests.unfuzzed import run_unfuzzed

ADD = calls.add(("user", "workspace"), "likes tea", calls.session("a", "/work"))


@pytest.fixture
def replay(tmp_path, capsys):
    def run(impl="reference", **case):
        (tmp_path / "case.json").write_text(json.dumps({"format": 1, "cases": [{"id": "case", **case}]}))
        return main(["replay", f"--impl={impl}", str(tmp_path / "case.json")]), capsys.readouterr().out

    return run


@pytest.mark.parametrize(("path", "status"), [("made/entry/text", 0), ("made/entyr/text", 2)])
def test_a_saved_path_that_finds_nothing_is_named(replay, path, status):
    exit_status, shown = replay(calls=[{**ADD, "save": "made"}, calls.query({"text": {"$saved": path}})])
    assert (exit_status, "finds no 'entyr'" in shown) == (status, bool(status))


@pytest.mark.parametrize(("clause", "status"), [("add.inserts", 0), ("gate.recheck", 2)])
def test_a_case_has_to_reach_its_clause(replay, clause, status):
    exit_status, shown = replay(clauses=[clause], calls=[ADD])
    assert (exit_status, f"never put {clause} to the test" in shown) == (status, bool(status))


@pytest.mark.parametrize(
    ("variant", "clause", "status", "last_lines"),
    [
        ("forgets_session_on_add", "add.inserts", 1, "passes add.inserts, but breaks entry.session\n{}"),
        ("forgets_session_on_add", "entry.session", 1, "\n\n{}"),
        ("audits_outcome_as_ok", "add.inserts", 0, "but breaks audit.outcome\n{}, 1 of them SHOULD"),
    ],
)
def test_a_case_that_breaks_only_other_clauses_says_so(replay, variant, clause, status, last_lines):
    exit_status, shown = replay(f"python:tests.variants.catalogue:{variant}", clauses=[clause], calls=[ADD])
    assert exit_status == status
    assert shown.endswith(last_lines.format("cases judged: 1; clauses broken: 1") + "\n")


def test_a_saved_finding_passes_on_a_store_that_now_refuses_the_call_unless_it_was_edited(replay):
    class Crashes(Provider):
        def add(self, given, write):
            if "\0" in given["text"]:
                raise ValueError("NUL")
            return super().add(given, write)

    def is_wanted(case):
        return "nul" in case["id"] and case["calls"][0]["op"] == "add"

    found = api.run(Crashes, profile="quick", select=is_wanted)["findings"][0]["case"]
    assert has_broken_its_clause(found)
    refused = {**found, "clauses": ["add.inserts"], "calls": [{**ADD, "input": {**ADD["input"], "text": ""}}]}
    assert (replay(**refused)[0], replay(**marked(refused))[0]) == (2, 0)
    assert replay(**marked({**refused, "clauses": ["contract.javascript"]}))[0] == 2


def test_a_run_records_what_decided_its_generated_cases():
    def generated(seed):
        report = run_unfuzzed(
            "reference", seed=seed, sequences=2, select=lambda case: "sequence/" in case["id"]
        )
        return report["run"]["generated"]

    first = generated(1)
    assert first == generated(1) != generated(2)
    assert first.startswith("hypothesis ")
