"""Every format leads with the causes, and shows each case once."""

import html
import json

import pytest

from dsh_reports import folder, model, outline, terminal
from dsh_reports.errors import ReportError
from tests.reports.build import with_causes

TITLES = ["Another agent's entry is lost", "An add overruns", "A seed overruns"]


@pytest.fixture(scope="module", params=["terminal", "report.md", "report.html"])
def view(request, tmp_path_factory):
    out = tmp_path_factory.mktemp("causes")
    folder.write(with_causes(), out)
    if request.param == "terminal":
        return "\n".join(terminal.summary(model.read(out), out))
    return html.unescape((out / request.param).read_text(encoding="utf-8"))


def test_the_list_of_causes_comes_before_any_case(view):
    marks = ["3 causes, worst first", *TITLES, "agent a  add", "add too much", "seed zebras"]
    assert sorted(marks, key=view.index) == marks


def test_a_shared_case_is_shown_once_with_each_clauses_outcome_under_it(view):
    assert view.count('agent b  add "beta of B"') == 1
    marks = ["beta of B", "it was deleted", "one entry is merged", "two were", "at once:"]
    assert sorted(marks, key=view.index) == marks
    assert "consolidate.merges.json" not in view


def test_the_stores_stack_and_output_stand_by_their_case(view):
    marks = ["two were", "Error: oops", "    at merge (store.mjs:12:3)", "merging    now", "at once:"]
    assert sorted(marks, key=view.index) == marks


def test_calls_side_by_side_keep_their_columns(view):
    lines = [line for line in view.splitlines() if "| second" in line or "| denied" in line]
    assert [line.index("|") for line in lines] == [lines[0].index("|")] * 2
    assert "    first    | second" in lines[0]


def test_each_fault_of_a_clause_has_its_own_saved_case(view, tmp_path):
    assert (
        view.index("cases/budget.hard.json")
        < view.index("seed zebras")
        < view.index("cases/budget.hard_2.json")
    )
    folder.write(with_causes(), tmp_path)
    texts = [(tmp_path / "cases" / name).read_text() for name in ("budget.hard.json", "budget.hard_2.json")]
    assert ["zebras" in text for text in texts] == [False, True]


def test_cases_that_only_read_alike_each_keep_a_replay_line(tmp_path):
    report = with_causes()
    report["findings"][1]["case"]["calls"][0]["watch"] = False
    assert "consolidate.merges.json" in "\n".join(terminal.summary(report, tmp_path))


def test_findings_about_different_calls_of_a_case_say_which():
    report = with_causes()
    report["findings"][1]["step"] = 0
    text = "\n".join(terminal.summary(report, None))
    assert "got       at call 1: two were" in text
    assert "got       at call 3: it was deleted" in text


def test_no_finding_is_lost_or_repeated_whatever_the_causes_list():
    report = with_causes()
    report["causes"][1]["findings"] = [2]
    shown = [[each.name for each in cause.findings] for cause in outline.causes(report)]
    assert shown == [
        ["visibility.targets", "gate.payload", "consolidate.merges"],
        ["budget.hard_2"],
        ["budget.hard"],
    ]


def test_known_causes_come_last_and_their_cases_stay_out_of_the_terminal():
    known = ["visibility.targets", "gate.payload", "consolidate.merges"]
    report = {**with_causes(), "baseline": {"file": "b.txt", "known": known, "new": [], "stale": []}}
    lines = terminal.summary(report, None)
    assert lines[3].startswith(f"  3. harm, known: {TITLES[0]}")
    assert not any("beta of B" in line for line in lines)


def test_long_output_keeps_its_start_and_its_end():
    report = with_causes()
    report["findings"][2]["output"] = "".join(f"line {n}\r\n" for n in range(1000))
    shown = [line.partition("| ")[2] for line in terminal.summary(report, None) if " line" in line]
    assert (shown[0], shown[8], shown[-1]) == ("line 0", "... 984 more lines in report.json", "line 999")


def test_a_cause_that_names_no_finding_is_refused(tmp_path):
    report = with_causes()
    report["causes"][0]["findings"] = [5]
    (tmp_path / "report.json").write_text(json.dumps(report))
    with pytest.raises(ReportError, match="a cause names finding 5"):
        model.read(tmp_path)
