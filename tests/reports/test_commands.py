import json

import pytest

from dsh_conformance.cli import main
from dsh_reports import folder
from tests.reports.build import GENERATED, WRITTEN, make_report

ONE, TWO, _ = WRITTEN
HARD = "budget.hard"


@pytest.fixture
def save(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def save(name, report):
        (tmp_path / name).write_text(json.dumps(report))
        return name

    return save


def without(report, name):
    return {**report, "clauses": [row for row in report["clauses"] if row["id"] != name]}


def test_report_redraws_a_folder_as_it_was(save, tmp_path, capsys):
    out = tmp_path / "conformance-report"
    folder.write(make_report({HARD: WRITTEN}), out)
    drawn = {path: path.read_bytes() for path in out.rglob("*.*") if path.suffix != ".svg"}
    for path in drawn.keys() - {out / "report.json"}:
        path.unlink()
    assert main(["report"]) == 0
    assert {path: path.read_bytes() for path in drawn} == drawn
    assert "NONCONFORMANT" in capsys.readouterr().out


def test_report_on_a_renamed_copy_leaves_its_neighbour_alone(save, tmp_path):
    folder.write(make_report(), tmp_path)
    assert main(["report", save("old.json", make_report({HARD: WRITTEN}))]) == 0
    assert json.loads((tmp_path / "report.json").read_text())["verdict"] == "conformant"
    assert (tmp_path / "old-report/cases/budget.hard.json").exists()


@pytest.mark.parametrize(
    ("old", "new", "status", "said"),
    [
        (make_report(), make_report(), 0, "0 regressions"),
        (make_report(), make_report({HARD: [ONE]}), 1, "budget.hard (MUST) fails; it passed before"),
        (make_report(not_run=[HARD]), make_report({HARD: [ONE]}), 1, "it was not judged before"),
        (make_report({HARD: [ONE]}), make_report(), 0, "fixes:\n  budget.hard (MUST) now passes"),
        (make_report({HARD: [ONE]}), make_report({HARD: [ONE, TWO]}), 1, f"now also fails in {TWO}"),
        (make_report({HARD: [ONE, TWO]}), make_report({HARD: [ONE]}), 0, f"no longer in {TWO}"),
        (make_report({HARD: [ONE]}), make_report({HARD: [ONE, GENERATED]}), 0, "0 regressions"),
        (make_report({"store.crash": [ONE]}), make_report({"store.crash": [TWO]}), 0, "0 regressions"),
        (make_report({HARD: [GENERATED]}), make_report(seed=1), 0, "did not repeat all that broke it"),
        (make_report({HARD: [GENERATED]}), make_report(), 0, "now passes"),
        (make_report({HARD: [GENERATED]}), make_report(generated="other"), 0, "did not repeat all"),
        (make_report({HARD: [GENERATED]}, generated=""), make_report(generated=""), 0, "did not repeat all"),
        (make_report({HARD: [ONE]}), make_report(not_run=[HARD]), 0, "failed, and is now not run"),
        (make_report(), make_report(not_run=[HARD]), 1, "budget.hard (MUST) passed, and is now not run"),
        (make_report(), without(make_report(), HARD), 1, "passed, and is now not in the report"),
        (make_report(), make_report(unclaimed=["formats"]), 1, "is now not claimed\n\n1 regression"),
        (make_report(unclaimed=["formats"]), make_report(), 0, "formats is now claimed, and passes"),
        (make_report(), make_report(filtered=True), 1, "was conformant, and is now incomplete"),
        (make_report({HARD: [ONE]}), make_report({HARD: [ONE]}, finished=False), 1, "did not finish"),
        (make_report(), make_report({"budget.used": [ONE]}), 0, "warnings:\n  budget.used (SHOULD) fails"),
        (make_report(), make_report({"budget.used": [ONE]}, strict=True), 1, "1 regression"),
    ],
)
def test_compare(save, capsys, old, new, status, said):
    assert main(["compare", save("old.json", old), save("new.json", new)]) == status
    assert said in capsys.readouterr().out


RACES = [f"race/{number}" for number in range(6)]


@pytest.mark.parametrize(
    ("old", "new", "status", "said"),
    [
        (RACES[:1], [], 0, "notes:\n  budget.hard (MUST) passes, but it failed by chance"),
        ([ONE, *RACES], [], 0, "this may be luck"),
        (RACES[:1], RACES[1:], 0, "nonconformant\n\n0 regressions"),
        ([], RACES[:5], 0, "warnings:\n  budget.hard (MUST) fails by chance"),
        ([], RACES, 1, "fails; it passed before"),
        ([], [ONE, RACES[0]], 1, "fails; it passed before"),
        (RACES[:1], [ONE], 1, f"now also fails in {ONE}"),
    ],
)
def test_compare_does_not_go_by_one_runs_luck(save, capsys, old, new, status, said):
    reports = [make_report({HARD: cases} if cases else {}, races=RACES) for cases in (old, new)]
    assert main(["compare", *map(save, ["old.json", "new.json"], reports, strict=False)]) == status
    assert said in capsys.readouterr().out


def test_compare_strict_counts_warnings(save):
    old, new = save("old.json", make_report()), save("new.json", make_report({"budget.used": [ONE]}))
    assert main(["compare", "--strict", old, new]) == 1


def test_matrix_says_when_suite_versions_differ(save, tmp_path, capsys):
    older = {**without(make_report(), HARD), "suite": {"name": "dsh-memory-conformance", "version": "0.0.9"}}
    one, two, three = save("1.json", make_report()), save("2.json", make_report()), save("3.json", older)
    assert main(["matrix", one, two]) == 0
    assert "versions differ" not in (tmp_path / "matrix.html").read_text(encoding="utf-8")
    assert main(["matrix", one, two, three]) == 0
    page = (tmp_path / "matrix.html").read_text(encoding="utf-8")
    assert "The suite versions differ (0.0.9, 0.1.0)" in page
    assert page.count(">absent<") == 1
    assert "versions differ: 0.0.9, 0.1.0" in capsys.readouterr().out


def test_matrix_does_not_overwrite_another_file(save, tmp_path):
    name = save("1.json", make_report())
    assert main(["matrix", name, "--out", name]) == 2
    assert json.loads((tmp_path / name).read_text()) == make_report()


@pytest.mark.parametrize("command", [["report"], ["matrix"], ["compare", "good.json"]])
@pytest.mark.parametrize(
    ("report", "cause"), [({"format": 9}, "newer"), ({"format": 1}, "required property")]
)
def test_a_bad_report_gives_one_line_and_status_2(save, capsys, command, report, cause):
    save("good.json", make_report())
    assert main([*command, save("bad.json", report)]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert "bad.json" in line
    assert cause in line
