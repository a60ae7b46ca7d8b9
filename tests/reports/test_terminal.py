import re
from pathlib import Path

import pytest

from dsh_reports import terminal
from tests.reports.build import WRITTEN, clause, make_report


def lines_for(steps, step):
    report = make_report({"budget.hard": WRITTEN})
    finding = {**report["findings"][0], "steps": steps, "step": step}
    return terminal.finding_lines(finding, clause(report, "budget.hard"), None)[1:-2]


def test_a_finding_reads_rule_calls_expected_got_replay():
    report = make_report({"visibility.targets": WRITTEN})
    assert terminal.summary(report, Path("out"))[:10] == [
        "1 cause:",
        "  1. visibility.targets",
        "",
        f"visibility.targets (MUST, §2): {clause(report, 'visibility.targets')['rule']}",
        '  1. agent a  add "alpha beta"',
        '  2. agent b  add "beta of B"',
        '  3. agent a  consolidate ["alpha", "beta"] into "m"',
        "  expected  agent b's entry is untouched",
        "  got       it was deleted",
        "  replay    dsh-conformance replay --impl=node:./store.mjs out/cases/visibility.targets.json",
    ]


def test_musts_come_first_and_the_verdict_last():
    failures = {"budget.used": WRITTEN, "entry.id": WRITTEN, "budget.hard": WRITTEN}
    report = make_report(failures, unclaimed=["formats"], seed=42)
    report["problems"] = [
        {"party": "harness", "message": "no reply", "caseId": "c", "stderr": "x\n" * 99 + "end"}
    ]
    report["baseline"] = {"file": "b.txt", "known": ["entry.id"], "new": ["budget.hard fails"], "stale": []}
    text = "\n".join(terminal.summary(report, None))
    marks = [
        "budget.hard (MUST",
        "warning: budget.used (SHOULD",
        "known: entry.id (MUST) fails in 3 cases",
        "problem in the harness, case c: no reply",
        "  | end",
        "not claimed, so not judged: formats",
        "  new    budget.hard fails",
        "NONCONFORMANT: notebook 2.1: 2 MUST clauses failed",
    ]
    assert sorted(marks, key=text.index) == marks
    assert text.endswith("seed 42\nThe run fails: the baseline does not list 1 new failure")
    assert text.count("  | x") == 7


def test_a_clean_run_takes_two_lines():
    assert [line.split()[0] for line in terminal.summary(make_report(), None)] == ["CONFORMANT:", "4"]


def test_what_fails_a_conformant_run_is_not_called_a_warning():
    report = make_report({"budget.used": WRITTEN}, unclaimed=["proposals"], strict=True)
    next(row for row in report["capabilities"] if row["id"] == "proposals")["required"] = True
    lines = terminal.summary(report, None)
    assert lines[3].startswith("budget.used (SHOULD")
    assert (
        lines[-1]
        == "The run fails: proposals is required, but not claimed; 1 SHOULD clause failed in a strict run"
    )


def test_what_is_not_claimed_takes_one_line_and_none_in_a_filtered_run():
    whole, filtered = (make_report(unclaimed=["formats", "proposals"], filtered=f) for f in (False, True))
    clause(whole, "store.crash").update(status="not-claimed", reason="Use cmd:.")
    (line,) = (line for line in terminal.summary(whole, None) if re.search("formats|proposals|crash", line))
    assert line.startswith("not claimed, so not judged: formats, proposals, store.crash ")
    assert not re.search("formats|proposals", "\n".join(terminal.summary(filtered, None)))


def test_a_long_case_shows_its_start_and_the_calls_up_to_the_failing_one():
    lines = lines_for([f"call {n}" for n in range(1, 301)], 199)
    assert lines[2:5] == ["    3. call 3", "       ... 188 more calls", "  192. call 192"]
    assert lines[-2:] == ["  200. call 200   <- here", "       ... 100 more calls"]


@pytest.mark.parametrize("count", [0, 1, 3, 4, 12])
@pytest.mark.parametrize("step", [None, 0, 11])
def test_a_short_case_is_shown_whole(count, step):
    assert [line.split()[1] for line in lines_for([f"c{n}" for n in range(count)], step)] == [
        f"c{n}" for n in range(count)
    ]


def test_nested_calls_sit_under_their_step():
    assert lines_for(["remove\n  during approval: add"], 0) == ["  1. remove", "       during approval: add"]
