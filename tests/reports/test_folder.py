import json
import shlex
from pathlib import Path
from xml.etree import ElementTree

import pytest

from dsh_reports import folder, model, terminal
from dsh_reports.errors import ReportError
from tests.reports.build import WRITTEN, make_report

FAILING = {"budget.hard": WRITTEN, "store.reopen": WRITTEN}


def badge(path, stem="badge"):
    endpoint = json.loads((path / f"{stem}.json").read_text())
    assert endpoint["message"] in ElementTree.parse(path / f"{stem}.svg").getroot().itertext()
    assert (endpoint["color"] == "brightgreen") == (endpoint["message"] in ("conformant", "passed"))
    return endpoint["message"]


def names(path):
    return {file.relative_to(path).as_posix() for file in path.rglob("*") if file.is_file()}


@pytest.mark.parametrize(
    ("report", "overall", "envelope"),
    [
        (make_report(), "conformant", "passed"),
        (make_report(profile="deep"), "conformant", "passed"),
        (make_report({"budget.used": WRITTEN}, strict=True), "conformant", "passed"),
        (make_report(profile="quick"), "incomplete", "incomplete"),
        (make_report(filtered=True), "incomplete", "incomplete"),
        (make_report(finished=False), "incomplete", "incomplete"),
        (make_report(not_run=["budget.hard"]), "incomplete", "incomplete"),
        (make_report(unclaimed=["core"]), "incomplete", "passed"),
        (make_report(FAILING), "2 clauses failed", "passed"),
        (make_report(FAILING, filtered=True), "2 clauses failed", "incomplete"),
        (make_report({"export.shape": WRITTEN}), "1 clause failed", "1 clause failed"),
    ],
)
def test_a_badge_is_green_only_after_a_whole_run(tmp_path, report, overall, envelope):
    folder.write(report, tmp_path)
    assert (badge(tmp_path), badge(tmp_path, "badge-envelope")) == (overall, envelope)
    assert model.read(tmp_path) == report


def test_a_run_that_dies_leaves_only_an_incomplete_badge(tmp_path):
    folder.write(make_report(), tmp_path)
    folder.begin(tmp_path)
    assert names(tmp_path) == {"badge.svg", "badge.json", folder.LOCK}
    assert badge(tmp_path) == "incomplete"


def test_a_later_run_removes_our_cases_and_badges_that_no_longer_apply(tmp_path):
    folder.write(make_report(FAILING), tmp_path)
    assert {"cases/budget.hard.json", "badge-formats.svg"} <= names(tmp_path)
    folder.write(make_report(unclaimed=["formats"]), tmp_path)
    assert [name for name in names(tmp_path) if "cases" in name or "formats" in name] == []


def test_the_users_files_outlive_every_run(tmp_path):
    folder.write(make_report(FAILING), tmp_path)
    theirs = {
        "notes.md": "mine",
        "badge-coverage.svg": "<svg/>",
        "badge-old.svg": (tmp_path / "badge.svg").read_text(),
        "last-week.json": (tmp_path / "report.json").read_text(),
        "cases/copy.json": (tmp_path / "cases/budget.hard.json").read_text(),
        "cases/budget.hard.json": "ours, but edited",
        "cases/entry.id.json": "named like ours",
    }
    for name, text in theirs.items():
        (tmp_path / name).write_text(text)
    for report in (make_report({**FAILING, "entry.id": WRITTEN}), make_report()):
        folder.begin(tmp_path)
        folder.write(report, tmp_path)
        assert {name: (tmp_path / name).read_text() for name in theirs} == theirs


def test_the_replay_command_names_the_file_that_holds_the_case(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    out = tmp_path / "-my reports"
    (out / "cases").mkdir(parents=True)
    (out / "cases/budget.hard.json").write_text("mine")
    report = make_report({"budget.hard": WRITTEN})
    report["implementation"]["impl"] = "cmd:./store --name 'a b' $HOME"
    folder.write(report, out)
    (command,) = (line.split(None, 1)[1] for line in terminal.summary(report, out) if "  replay" in line)
    _, _, impl, saved = shlex.split(command)
    assert (impl, saved) == (
        "--impl=cmd:./store --name 'a b' $HOME",
        "./-my reports/cases/budget.hard.2.json",
    )
    assert json.loads(Path(saved).read_text()) == {"format": 1, "cases": [report["findings"][0]["case"]]}
    assert command in (out / "report.md").read_text(encoding="utf-8")


@pytest.mark.parametrize("later", [make_report(user=["mine"]), make_report(filtered=True)])
def test_saved_cases_stay_while_they_may_be_input(tmp_path, later):
    folder.write(make_report(FAILING), tmp_path)
    folder.begin(tmp_path)
    folder.write(later, tmp_path)
    assert "cases/budget.hard.json" in names(tmp_path)


@pytest.mark.parametrize("name", ["report.md", "report.json", "report.html", "badge.svg", "badge.json"])
def test_a_users_file_under_one_of_our_names_stops_the_run_at_once(tmp_path, name):
    folder.write(make_report(), tmp_path)
    (tmp_path / name).write_text("mine")
    for step in (folder.begin, lambda path: folder.write(make_report(), path)):
        with pytest.raises(ReportError, match=f"{name} was not written by this suite"):
            step(tmp_path)
    assert (tmp_path / name).read_text() == "mine"
    assert not any("conformant" in file.read_text(encoding="utf-8") for file in tmp_path.iterdir())


def test_a_file_is_no_report_folder(tmp_path):
    (tmp_path / "out").write_text("mine")
    with pytest.raises(ReportError, match="is a file"):
        folder.begin(tmp_path / "out")
