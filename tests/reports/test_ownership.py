"""The suite replaces and removes only the files that are certainly its own."""

import json

import pytest

from dsh_conformance.cli import main
from dsh_reports import folder
from dsh_reports.errors import ReportError
from tests.reports.build import WRITTEN, make_report

FAILING = make_report({"budget.hard": WRITTEN})
EDITS = {
    "report.json": [
        lambda text: '{"errorCodes": [], "mine": true}',
        lambda text: json.dumps({"lastWeek": json.loads(text)}),
        lambda text: text.replace("{\n", '{\n  "reviewedBy": "me",\n', 1),
        lambda text: text.replace('"dsh-memory-conformance"', '"my-own-tool"'),
        lambda text: "[" * 100_000,
    ],
    "report.md": [lambda text: text + "My notes.\n", lambda text: text.replace("### Findings", "My notes.")],
    "report.html": [lambda text: text.replace("<main>", "<main>My notes.")],
    "badge.svg": [lambda text: text.replace('rx="3"', 'rx="9"')],
    "badge.json": [lambda text: text.replace("{", '{"namedLogo": "mine", ')],
    "badge-core.svg": [lambda text: "<svg><text>dsh-memory core</text></svg>"],
    "badge-core.json": [lambda text: '["dsh-memory core"]'],
    "cases/.written": [lambda text: "My notes.\n"],
}


@pytest.mark.parametrize(("name", "edit"), [(name, edit) for name in EDITS for edit in EDITS[name]])
def test_a_file_that_only_resembles_ours_stops_the_run_and_stays(tmp_path, name, edit):
    folder.write(FAILING, tmp_path)
    theirs = edit((tmp_path / name).read_bytes().decode()).encode()
    (tmp_path / name).write_bytes(theirs)
    for step in (folder.begin, lambda path: folder.write(make_report(), path)):
        with pytest.raises(ReportError, match=f"{name} was not written by this suite"):
            step(tmp_path)
        assert (tmp_path / name).read_bytes() == theirs


def test_our_files_are_still_ours_with_a_bom_and_other_line_ends(tmp_path):
    folder.write(make_report(), tmp_path)
    for path in [*tmp_path.glob("report.*"), *tmp_path.glob("badge*")]:
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n") + b"\r\n")
    folder.begin(tmp_path)
    assert {path.name for path in tmp_path.iterdir()} == {"badge.svg", "badge.json", folder.LOCK}


@pytest.mark.parametrize("target", ["elsewhere/report.html", "missing"])
def test_a_link_is_never_ours(tmp_path, target):
    folder.write(make_report(), tmp_path / "elsewhere")
    (tmp_path / "report.html").symlink_to(target)
    with pytest.raises(ReportError, match="left alone"):
        folder.begin(tmp_path)
    assert (tmp_path / "report.html").is_symlink()


def test_a_case_is_saved_beside_a_broken_link(tmp_path):
    (tmp_path / "cases").mkdir()
    (tmp_path / "cases/budget.hard.json").symlink_to("missing")
    folder.write(FAILING, tmp_path)
    assert (tmp_path / "cases/budget.hard.json").is_symlink()
    assert (tmp_path / "cases/budget.hard.2.json").is_file()


def test_a_file_named_cases_stops_the_run_at_once(tmp_path):
    (tmp_path / "cases").write_text("mine")
    with pytest.raises(ReportError, match="cases was not written by this suite"):
        folder.begin(tmp_path)


def test_the_report_command_leaves_its_source_as_it_is(tmp_path):
    text = json.dumps({**FAILING, "reviewedBy": "me"}, indent=4)
    (tmp_path / "report.json").write_text(text)
    assert main(["report", str(tmp_path)]) == 0
    assert (tmp_path / "report.json").read_text() == text
    assert (tmp_path / "report.html").is_file()


def test_the_matrix_replaces_only_an_unedited_matrix(tmp_path):
    folder.write(FAILING, tmp_path)
    page, command = tmp_path / "matrix.html", ["matrix", str(tmp_path), "--out"]
    assert [main([*command, str(out)]) for out in (page, page, tmp_path / "report.html")] == [0, 0, 2]
    page.write_bytes(page.read_bytes().replace(b"<main>", b"<main>My notes."))
    assert main([*command, str(page)]) == 2
    assert b"My notes." in page.read_bytes()
