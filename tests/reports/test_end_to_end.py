"""Gating and reports, through a real `pytest --impl=...` process."""

import json
import os
import shutil
import subprocess
import sys
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from dsh_reports import folder, model
from tests.reports.action_runner import ROOT
from tests.reports.build import make_report

CLAUSE, CASE = "replace.clears-tags", "valid/replace/empty-list-clears-tags"
SOME = ("-k", "clears-tags or source or takes-only-the-middle-entry", "--impl-profile=quick")
GATED = "--impl-baseline=baseline.txt"


def judge(project, store, *options):
    impl = "reference" if store == "reference" else f"python:tests.reports.stores:{store}"
    # Other installed plugins only add start-up time, and a store that dies leaves its scratch folder.
    settings = {"PYTHONPATH": str(ROOT), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "TMPDIR": str(project)}
    plugin = ("-p", "dsh_conformance.plugin")
    return subprocess.run(
        [sys.executable, "-m", "pytest", *plugin, f"--impl={impl}", "--junitxml=junit.xml", *options],
        cwd=project,
        env=os.environ | settings | {"PYTHONIOENCODING": "utf-8"},
        capture_output=True,
        encoding="utf-8",
    )


def report(project):
    return model.read(project / "conformance-report")


def badges(project):
    files = (project / "conformance-report").glob("badge*.json")
    return {file.stem: json.loads(file.read_text())["message"] for file in files}


def junit(project, outcome):
    cases = ElementTree.parse(project / "junit.xml").iter("testcase")
    return [case.get("name") for case in cases if case.find(outcome) is not None]


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    project = tmp_path_factory.mktemp("recorded")
    assert judge(project, "KeepsTags", *SOME, GATED, "--impl-update-baseline").returncode == 0
    return project


@pytest.fixture
def project(recorded, tmp_path):
    """A project with the baseline and the reports of a store that has one fault."""
    return shutil.copytree(recorded, tmp_path / "project")


def test_a_known_failure_is_green_but_nonconformant(project):
    run = judge(project, "KeepsTags", *SOME, GATED)
    assert run.returncode == 0
    assert "baseline baseline.txt: 1 known, 0 new, 0 stale" in run.stdout
    assert report(project)["verdict"] == "nonconformant"
    assert badges(project)["badge"] == "1 clause failed"
    assert junit(project, "failure") == []
    assert CASE in junit(project, "skipped")


def test_a_new_failure_is_red(project):
    run = judge(project, "AlsoForgetsSource", *SOME, GATED)
    assert run.returncode == 1
    assert "new    entry.source fails" in run.stdout
    assert report(project)["baseline"]["known"] == [CLAUSE]
    assert junit(project, "failure")


def test_a_written_case_that_newly_fails_under_a_known_clause_is_red(project):
    (project / "baseline.txt").write_text(f"dsh-conformance baseline 1\n{CLAUSE}\n")
    run = judge(project, "KeepsTags", *SOME, GATED)
    assert run.returncode == 1
    assert f"{CLAUSE} now fails in {CASE} too" in run.stdout
    assert CASE in junit(project, "failure")


def test_a_stale_line_is_red_until_an_update_which_keeps_its_reason(project):
    baseline = project / "baseline.txt"
    baseline.write_text(baseline.read_text().replace(f"\n{CLAUSE}\n", f"\n{CLAUSE}  # ticket 12\n"))
    run = judge(project, "reference", *SOME, GATED)
    assert run.returncode == 1
    assert f"{CLAUSE} no longer fails in {CASE}" in run.stdout
    assert judge(project, "reference", *SOME, GATED, "--impl-update-baseline").returncode == 0
    assert baseline.read_text().endswith(f"# no longer applies: {CLAUSE}  # ticket 12\n")


def test_a_filtered_run_is_incomplete_and_calls_no_other_line_stale(project):
    assert judge(project, "reference", "-k", "takes-only-the-middle-entry", GATED).returncode == 0
    assert report(project)["verdict"] == "incomplete"
    assert set(badges(project).values()) == {"incomplete"}


def test_a_baseline_never_excuses_an_unfinished_run(project):
    before = (project / "baseline.txt").read_bytes()
    run = judge(project, "Interrupted", "-k", "valid/remove", GATED, "--impl-update-baseline")
    assert run.returncode >= 2
    assert not report(project)["run"]["finished"]
    assert (project / "baseline.txt").read_bytes() == before


def test_a_run_that_dies_takes_down_the_green_badge(tmp_path):
    folder.write(make_report(), tmp_path / "conformance-report")
    assert judge(tmp_path, "Dies", *SOME).returncode not in (0, 1)
    assert badges(tmp_path) == {"badge": "incomplete"}


def test_saved_cases_can_be_passed_back(project):
    saved = project / f"conformance-report/cases/{CLAUSE}.json"
    before = saved.read_bytes()
    again = ("--impl-cases=conformance-report/cases", "-k", "user/replace.clears-tags")
    assert judge(project, "KeepsTags", *again).returncode == 1
    assert judge(project, "reference", *again).returncode == 0
    assert [case["origin"] for case in report(project)["cases"]] == ["user"]
    assert saved.read_bytes() == before


@pytest.mark.parametrize(
    ("text", "cause"),
    [("dsh-conformance baseline 2\n", "format 2, which is newer"), ("[]\n", "is not a baseline: line 1")],
)
def test_a_bad_baseline_gets_one_message(tmp_path, text, cause):
    (tmp_path / "baseline.txt").write_text(text)
    run = judge(tmp_path, "reference", GATED)
    assert run.returncode >= 2
    (line,) = run.stderr.strip().splitlines()
    assert cause in line


def test_a_hostile_store_yields_intact_reports_of_plain_text(tmp_path):
    run = judge(tmp_path, "Hostile", *SOME)
    assert run.returncode == 1
    assert all(line.isprintable() for line in (run.stdout + run.stderr).split("\n"))
    assert "<script>" in report(tmp_path)["implementation"]["name"]
    assert junit(tmp_path, "failure")
    out = tmp_path / "conformance-report"
    markdown = MarkdownIt().enable("table").render((out / "report.md").read_text(encoding="utf-8"))
    for page in ((out / "report.html").read_text(encoding="utf-8"), markdown):
        assert "&lt;script&gt;window.owned" in page
        assert "&lt;b&gt;x&lt;/b&gt; **y**" in page
        assert not [markup for markup in ("<script>window", "<img", "<b>", "\x1b", "\x9b") if markup in page]


def test_a_clause_known_to_fail_by_chance_may_fail_in_another_race_or_in_none(tmp_path):
    one, another = (("-k", f"valid/concurrency/{name}") for name in ("two-adds-want", "equal-writes"))
    assert judge(tmp_path, "ReturnsNoSource", *one, GATED, "--impl-update-baseline").returncode == 0
    assert judge(tmp_path, "ReturnsNoSource", *another, GATED).returncode == 0
    assert report(tmp_path)["baseline"]["known"]
    assert judge(tmp_path, "reference", *one, GATED).returncode == 0
