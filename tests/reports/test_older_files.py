"""Files that commit 601dc8c really wrote. They must always open, so never write the archive again.

It holds the report folder, the baseline and the matrix of a standard run on `stores.KeepsTags`, and the
report of a standard run on the example Python store.
"""

import json
import shutil
from pathlib import Path

import pytest

from dsh_conformance.cli import main
from dsh_fixtures.corpus import read_cases
from dsh_reports import folder, model
from dsh_reports.baseline import Baseline
from dsh_reports.errors import ReportError
from tests.reports.build import make_report

CLAUSE = "replace.clears-tags"
REPORTS = Path("conformance-report")
CASE = REPORTS / f"cases/{CLAUSE}.json"


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    shutil.unpack_archive(Path(__file__).with_name("samples") / "written-by-601dc8c.zip", tmp_path)
    monkeypatch.chdir(tmp_path)


def test_a_report_opens_whole_and_every_command_takes_it(capsys):
    text, case = (REPORTS / "report.json").read_bytes(), CASE.read_bytes()
    assert model.read(REPORTS) == json.loads(text)
    assert main(["report"]) == 0
    assert f"{CLAUSE} (MUST" in capsys.readouterr().out
    assert ((REPORTS / "report.json").read_bytes(), CASE.read_bytes()) == (text, case)
    assert main(["compare", str(REPORTS), str(REPORTS)]) == 0
    assert main(["matrix", str(REPORTS), "in-memory.json"]) == 0
    assert "2 reports" in Path("matrix.html").read_text(encoding="utf-8")


def test_a_store_in_memory_is_conformant_in_the_core_only(capsys):
    assert main(["report", "in-memory.json"]) == 0
    assert "CONFORMANT (core): " in capsys.readouterr().out


def test_a_saved_case_opens_whole_and_still_shows_its_fault():
    assert read_cases(CASE) == json.loads(CASE.read_bytes())["cases"]
    assert main(["replay", "--impl=python:tests.reports.stores:KeepsTags", str(CASE)]) == 1
    assert main(["replay", "--impl=reference", str(CASE)]) == 0


def test_a_baseline_still_excuses_its_failures_and_an_update_records_the_generated_cases():
    report, baseline = model.read(REPORTS), Baseline.read(Path("baseline.txt"))
    assert baseline.review(report) == report["baseline"]
    before = baseline.path.read_text()
    report["run"]["generated"] = "hypothesis 7"
    baseline.update(report)
    assert baseline.path.read_text() == before.replace("300 sequences)", "300 sequences; hypothesis 7)")


def test_the_next_run_replaces_every_file_in_the_folder():
    folder.begin(REPORTS)
    assert {path.name for path in REPORTS.iterdir()} == {"badge.json", "badge.svg", "cases", folder.LOCK}
    folder.write(make_report(), REPORTS)
    assert not CASE.exists()


@pytest.mark.parametrize("name", ["report.md", "report.html", "badge.svg"])
@pytest.mark.parametrize("edit", ["{}\nMy notes.", "My notes.\n{}"])
def test_a_page_that_the_user_added_to_is_theirs(name, edit):
    path = REPORTS / name
    path.write_text(edit.format(path.read_text(encoding="utf-8")), encoding="utf-8")
    with pytest.raises(ReportError, match="left alone"):
        folder.begin(REPORTS)
    assert "My notes." in path.read_text(encoding="utf-8")
