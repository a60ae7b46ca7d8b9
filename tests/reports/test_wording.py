"""The terminal, the Markdown and the pages all say what the report holds."""

import json
import re

import pytest
from markdown_it import MarkdownIt

from dsh_reports import comparison, folder, model, terminal
from dsh_reports.render import matrix
from tests.reports.build import WRITTEN, clause, make_report

URL = "https://example.invalid/protocol.md?plain=1#L3-L9"


def views(report, out):
    """The terminal's text, and the Markdown and the page as HTML."""
    folder.write(report, out)
    return [
        "\n".join(terminal.summary(model.read(out), out)),
        MarkdownIt().enable("table").render((out / "report.md").read_text(encoding="utf-8")),
        (out / "report.html").read_text(encoding="utf-8"),
    ]


def badge(out, stem):
    return json.loads((out / f"{stem}.json").read_text())["message"]


def test_a_store_whose_persistence_was_not_judged_is_conformant_in_the_core(tmp_path):
    report = make_report(unclaimed=["persistence"])
    text, markdown, page = views(report, tmp_path)
    assert "\nCONFORMANT (core): notebook" in text
    assert ": conformant (core)</h2>" in markdown
    assert 'id="verdict">conformant (core)<' in page
    assert ">conformant (core)<" in matrix.render({"one": report})
    assert badge(tmp_path, "badge") == "conformant (core)"
    assert model.read(tmp_path)["verdict"] == "conformant"
    assert comparison.lines(report, report, comparison.Comparison())[0].endswith("conformant (core)")


@pytest.mark.parametrize(
    "report",
    [
        make_report(),
        make_report(unclaimed=["persistence"], filtered=True),
        make_report({"budget.hard": WRITTEN}, unclaimed=["persistence"]),
    ],
)
def test_no_other_verdict_says_core(tmp_path, report):
    assert not any("(core)" in view for view in views(report, tmp_path))


@pytest.mark.parametrize("status", ["not-claimed", "not-run"])
def test_a_capability_with_an_unjudged_must_is_incomplete_in_a_conformant_run(tmp_path, status):
    older, report = make_report(), make_report()
    for each in (older, report):
        clause(each, "store.corrupt").update(status=status, reason="No file holds the entries.")
    next(row for row in report["capabilities"] if row["id"] == "persistence")["status"] = "incomplete"
    for view in views(report, tmp_path):
        assert "store.corrupt could not be judged" in view
        assert "No file holds the entries." in view
    assert (badge(tmp_path, "badge"), badge(tmp_path, "badge-persistence")) == ("conformant", "incomplete")
    assert "No file holds the entries." in matrix.render({"one": report})
    assert comparison.compare(older, report).regressions == []
    assert comparison.compare(make_report(), report).regressions


def test_clauses_that_were_not_run_are_a_to_do_list_by_reason(tmp_path):
    report = make_report() | {"verdict": "incomplete", "gaps": ["some clauses were not tested"]}
    for number, row in enumerate(report["clauses"][:42]):
        row.update(status="not-run", reason="Add tags." if number < 2 else "Provide budgets().")
    for view in views(report, tmp_path):
        to_do = view[view.index("To do") :]
        assert to_do.index("Provide budgets().") < to_do.index("Add tags.")
        assert re.search(r"and 3[45] more", to_do)
    lines = [line for line in terminal.summary(report, None) if line.startswith("  - ")]
    assert lines[1:] == ["  - Add tags. [{[id]}, {[id]}]".format(*report["clauses"])]
    report["run"]["filtered"] = True
    assert "To do" not in "".join(terminal.summary(report, None))


def test_an_incomplete_report_gives_the_command_for_a_full_verdict(tmp_path):
    command = "pytest --impl=node:./store.mjs"
    assert all(command in view for view in views(make_report(filtered=True), tmp_path))
    quick = make_report(filtered=True, profile="quick")
    assert all(f"{command} --impl-profile=standard" in view for view in views(quick, tmp_path))
    assert not any(command in view for view in views(make_report(), tmp_path))


def test_the_verdict_says_when_concurrency_was_not_judged(tmp_path):
    said, report = "; concurrency was not judged", make_report(unclaimed=["concurrency"])
    text, *pages = views(report, tmp_path)
    assert re.search(f"^CONFORMANT: .*{said}$", text, re.MULTILINE)
    assert all(said in page for page in pages)
    report["capabilities"] = [row for row in report["capabilities"] if row["id"] != "concurrency"]
    assert not any(said in view for other in (report, make_report()) for view in views(other, tmp_path))


def test_a_finding_and_its_clause_give_their_ground_and_their_sources(tmp_path):
    report = make_report({"budget.hard": WRITTEN})
    clause(report, "budget.hard").update(ground="It is stated.", links=[{"label": "line 3", "url": URL}])
    text, *pages = views(report, tmp_path)
    assert f"  level     It is stated.\n  source    line 3  {URL}\n" in text
    for page in pages:
        assert re.findall(r'It is stated\. <a href="([^"]+)"[^>]*>line 3</a>', page) == [URL, URL]


@pytest.mark.parametrize(
    "url", ["javascript:alert(1)", "http://example.invalid", "//example.invalid", 'https://a.invalid/) "<b>']
)
def test_only_a_plain_https_address_becomes_a_link(tmp_path, url):
    report = make_report({"budget.hard": WRITTEN})
    clause(report, "budget.hard")["links"] = [{"label": "line 3", "url": url}]
    for view in views(report, tmp_path):
        assert "line 3" in view
        assert "line 3</a>" not in view
        assert url not in view


@pytest.mark.parametrize("members", [{}, {"recurs": True}, {"recurs": False}])
def test_a_finding_that_did_not_recur_says_so(tmp_path, members):
    report = make_report({"budget.hard": WRITTEN})
    report["findings"][0].update(members)
    for view in views(report, tmp_path):
        assert ("did not happen again" in view) == (members == {"recurs": False})


def test_notes_are_shown(tmp_path):
    report = {**make_report(), "notes": ["Only two stores were held open."]}
    assert all("Only two stores were held open." in view for view in views(report, tmp_path))


@pytest.mark.parametrize(
    ("review", "reason"),
    [
        ({"stale": ["line 2: x", "line 3: y"]}, "the baseline has 2 stale lines"),
        ({"new": ["entry.id fails"]}, "the baseline does not list 1 new failure"),
    ],
)
def test_the_summary_ends_with_what_failed_the_run(tmp_path, review, reason):
    report = {**make_report(), "baseline": {"file": "b.txt", "known": [], "new": [], "stale": [], **review}}
    text, *pages = views(report, tmp_path)
    assert text.endswith(f"\nThe run fails: {reason}")
    assert all(reason in page for page in pages)
    assert terminal.summary(report, None, [reason, "disk full"])[-1] == f"The run fails: {reason}; disk full"
