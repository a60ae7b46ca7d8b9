"""The suite against dsh-memento 0.4.4. Set DSH_MEMENTO to a checkout."""

import os
from pathlib import Path

import pytest

from dsh_conformance import api
from dsh_fixtures.cases import walk

pytestmark = pytest.mark.skipif("DSH_MEMENTO" not in os.environ, reason="DSH_MEMENTO names no checkout")

MUSTS = {
    *("shape.entry", "entry.global-key", "match.exact", "match.many", "replace.clears-tags", "budget.hard"),
    *("consolidate.merges", "visibility.targets", "visibility.no-interference"),
    *("gate.payload", "gate.precheck", "gate.re-resolve", "store.disk-full"),
}
SHOULDS = {
    *("caller.input", "caller.clock", "input.types", "input.session", "query.input", "audit.source"),
    *("store.damaged", "store.crash-audit"),
}


def broken(report, level):
    """Timing decides whether a run shows the race of two writers, so that clause is left out."""
    rows = [row for row in report["clauses"] if (row["status"], row["level"]) == ("failed", level)]
    return {row["id"] for row in rows} - {"store.two-writers"}


@pytest.fixture
def impl():
    return f"node:{Path(os.environ['DSH_MEMENTO']) / 'test/protocol-conformance/golden.mjs'}"


def test_a_standard_run_finds_its_known_faults_and_no_others(impl):
    report = api.run(impl)
    assert (broken(report, "MUST"), broken(report, "SHOULD")) == (MUSTS, SHOULDS)
    causes = [musts for cause in report["causes"] if (musts := MUSTS.intersection(cause["clauses"]))]
    assert causes[0] >= {"visibility.targets", "consolidate.merges", "gate.payload", "budget.hard"}
    assert {"match.exact", "match.many"} in causes
    assert 6 <= len(causes) <= 9


def test_as_a_plugin_it_shows_the_same_faults_and_those_of_its_commands_and_prompt():
    checkout = Path(os.environ["DSH_MEMENTO"])
    if not (checkout / "node_modules/@deepseek-ai/dsh-commands").is_dir():
        pytest.skip("the checkout has no DSH host")
    report = api.run(f"dsh:{checkout}", shrink=False)
    assert broken(report, "SHOULD") == SHOULDS
    assert broken(report, "MUST") == MUSTS | {
        *("export.shape", "import.round-trip", "import.refuses", "import.as-seed", "format.pure"),
        *("host.approval-pair", "host.snapshot-row"),
    }
    passed = {row["id"] for row in report["clauses"] if row["status"] == "passed"}
    assert passed >= {"proposal.pending", "host.never-approves", "host.snapshot-visibility"}


def test_sequences_alone_find_the_consolidate_fault_and_shrink_it(impl):
    sizes = []
    for seed in range(1, 11):
        report = api.run(impl, seed=seed, select=lambda case: case["id"].startswith("sequence/"))
        cases = [
            finding["case"] for finding in report["findings"] if finding["clause"] == "consolidate.merges"
        ]
        sizes += [len(list(walk(case["calls"]))) for case in cases]
    assert sum(size <= 5 for size in sizes) >= 9, sizes
