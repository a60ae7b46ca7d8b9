"""The pages in real browsers. Each is skipped unless it is on PATH."""

import shlex
import shutil
import subprocess

import pytest

from dsh_fixtures.ledger import CLAUSES
from dsh_reports import folder
from dsh_reports.render import matrix
from dsh_reports.text import printable
from tests.reports import browsers
from tests.reports.build import HOSTILE, clause, make_report, with_causes, with_text

PHONE, DESKTOP = 360, 1280
SEARCH = "[name=text]"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """A report folder that has been moved since it was written, with other pages in it."""
    root = tmp_path_factory.mktemp("site")
    folder.write(with_causes(), root / "written")
    site = (root / "written").rename(root / "Bob's $downloads é")
    folder.write(with_text(HOSTILE + "w" * 300), site / "hostile")
    partial = make_report(unclaimed=["formats"])
    page = matrix.render({"a": make_report(), "b": with_causes(), "c": partial, "d": partial})
    (site / "matrix.html").write_text(page, encoding="utf-8")
    return site


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def browser(request, tmp_path_factory):
    downloads = tmp_path_factory.mktemp("downloads")
    with browsers.chromium() if request.param == "chromium" else browsers.firefox(downloads) as tab:
        yield tab


@pytest.fixture
def visit(browser, site):
    """Opens a page afresh, and afterwards checks that it raised nothing and asked for nothing else."""

    def visit(name, fragment="", width=DESKTOP):
        browser.open("about:blank")
        browser.set_width(width)
        browser.open((site / name).as_uri() + fragment)
        return browser

    browser.trouble.clear()
    yield visit
    assert browser.trouble == []


@pytest.mark.parametrize("width", [PHONE, DESKTOP])
@pytest.mark.parametrize(("name", "got"), [("budget.hard", "success"), ("consolidate.merges", "two were")])
def test_a_clauses_link_shows_its_finding(visit, width, name, got):
    tab = visit("report.html", f"#{name}", width)
    assert tab.text(":target .actual p") == got
    assert tab.is_on_screen(":target .actual")


def test_a_clause_that_did_not_fail_links_to_its_row(visit):
    tab = visit("report.html", "#entry.id")
    assert tab.is_on_screen(".clause:target")


def test_no_link_within_a_page_leads_nowhere(visit):
    for name in ("report.html", "matrix.html"):
        tab = visit(name)
        ids = tab.value("[...document.querySelectorAll('[id]')].map(e => e.id)")
        links = tab.value("""[...document.querySelectorAll('a[href^="#"]')].map(a => a.hash.slice(1))""")
        assert len(ids) == len(set(ids))
        assert set(links) <= set(ids)


def test_search_covers_findings_and_areas_takes_several_words_and_clears(visit):
    tab = visit("report.html")
    tab.type(SEARCH, "ZEBRAS  seed")
    assert (tab.ids(".cause"), tab.ids(".clause")) == (["cause-3"], ["clause-budget.hard"])
    assert tab.text("output") == f"1 of 3 causes, 1 of {len(CLAUSES)} clauses"
    tab.click("[name=clear]")
    assert len(tab.ids(".clause")) == len(CLAUSES)
    tab.type(SEARCH, "versioning")
    assert {name for name, row in CLAUSES.items() if row.area == "Versioning"} <= set(tab.ids(".clause"))
    tab.type(SEARCH, " zebras")
    assert tab.ids(".cause, .clause") == []


def test_a_link_wins_over_a_filter_that_hides_its_target(visit):
    tab = visit("report.html")
    tab.click("[value=passed]")
    assert tab.ids(".cause") == []
    tab.click("#causes a[href='#budget.hard_2']")
    assert tab.is_on_screen(".finding:target")
    assert tab.value("document.forms.filters.status.value") == ""


def test_after_back_the_controls_and_the_rows_agree(visit, site):
    tab = visit("report.html")
    tab.type(SEARCH, "zebras")
    tab.click("[value=failed]")
    tab.open((site / "matrix.html").as_uri())
    tab.back()
    tab.wait_until("document.querySelectorAll('.clause:not([hidden])').length == 1")
    assert tab.value("[...new FormData(document.forms.filters).values()]") == ["zebras", "failed", ""]
    tab.click("#causes a[href='#cause-1']")
    tab.back()
    tab.wait_until(
        "document.forms.filters.text.value == 'zebras' == document.getElementById('cause-1').hidden"
    )


def test_a_replay_line_names_the_case_where_the_folder_is_now_and_the_case_downloads(visit, site):
    tab, case = visit("report.html"), site / "cases" / "budget.hard_2.json"
    line = tab.text("#cause-3 .command code")
    assert shlex.split(line) == ["dsh-conformance", "replay", "--impl=node:./store.mjs", str(case)]
    assert tab.download("#cause-3 [download]", case.name) == case.read_bytes()


def test_a_refused_clipboard_selects_the_line_instead(visit):
    tab = visit("report.html")
    tab.value("void (navigator.clipboard.writeText = () => Promise.reject(new Error('refused')))")
    tab.click("#cause-1 .command button")
    tab.wait_until("String(getSelection()).includes('visibility.targets.json')")
    assert "Copied" not in tab.text("#cause-1 .command button")


def test_a_mismatched_code_comes_first_fits_a_phone_and_links_to_its_finding(visit):
    tab, row = visit("report.html", "#error-codes", PHONE), ".codes tbody tr"
    assert tab.text(f"{row} th").split() == ["BUDGET_EXCEEDED", "2", "wrong"]
    assert all(tab.is_on_screen(f"{row} > :nth-child({number})") for number in range(1, 6))
    tab.click(f"{row} a")
    assert tab.text(":target .expected p").startswith("BUDGET_EXCEEDED")


def test_calls_side_by_side_do_not_wrap_on_a_phone(visit):
    heights = [
        visit("report.html", width=width).value("document.querySelector('.columns').clientHeight")
        for width in (200, DESKTOP)
    ]
    assert heights[0] == heights[1]


def test_hostile_text_is_shown_and_a_phone_needs_no_sideways_scrolling(visit):
    tab = visit("hostile/report.html")
    assert tab.value("[window.owned, document.images.length, document.scripts.length]") == [None, 0, 1]
    assert tab.text(".actual p").startswith(printable(HOSTILE))
    for name in ("hostile/report.html", "report.html", "matrix.html"):
        assert visit(name, width=PHONE).value("document.documentElement.scrollWidth") <= PHONE


@pytest.mark.parametrize("width", [PHONE, DESKTOP])
def test_a_matrix_row_shows_its_rule_and_every_store_and_a_cell_opens_its_finding(visit, width):
    tab = visit("matrix.html", "#budget.hard", width)
    assert clause(make_report(), "budget.hard")["rule"].replace("`", "") in tab.text(":target th")
    assert all(tab.is_on_screen(f":target td:nth-of-type({number}) .pill") for number in range(1, 5))
    tab.click(":target td:nth-of-type(2) .pill")
    assert tab.is_on_screen(":target .actual")
    assert tab.text(":target .actual p") == "success"


def test_the_matrix_filters_to_the_clauses_that_differ(visit):
    tab = visit("matrix.html")
    tab.click("[value=differing]")
    failed = {finding["clause"] for finding in with_causes()["findings"]}
    unclaimed = {name for name, row in CLAUSES.items() if row.capability == "formats"}
    assert set(tab.ids(".clause")) == failed | unclaimed
    tab.click(".clause .opens")
    assert tab.is_on_screen(".finding:target")
    assert set(tab.ids(".clause")) == failed | unclaimed


def test_a_failed_capability_in_the_matrix_opens_its_worst_finding(visit):
    tab = visit("matrix.html")
    tab.click("#capabilities .failed")
    assert tab.text(":target .actual p") == "it was deleted"


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="pdftotext is not on PATH")
def test_a_printed_matrix_has_every_row(visit):
    printed = subprocess.run(["pdftotext", "-", "-"], input=visit("matrix.html").pdf(), capture_output=True)
    assert set(CLAUSES) <= set(printed.stdout.decode().split())


only_in_chromium = pytest.mark.parametrize("browser", ["chromium"], indirect=True)


@only_in_chromium
def test_the_page_works_from_the_keyboard(visit):
    tab = visit("report.html")
    keyboard = tab.page.keyboard
    keyboard.press("Tab")
    assert tab.text(":focus") == "Skip to the clauses"
    keyboard.type("/BUDGET.")
    keyboard.press("Tab")
    keyboard.press("ArrowRight")
    assert tab.ids(".clause") == ["clause-budget.hard"]
    keyboard.press("Escape")
    tab.page.select_option("[name=level]", "SHOULD")
    assert tab.ids(".clause") == [name for name, row in CLAUSES.items() if row.level == "SHOULD"]
    keyboard.press("Escape")
    tab.page.press("#cause-2 .command button", "Enter")
    assert tab.value("navigator.clipboard.readText()") == tab.text("#cause-2 .command code")


@only_in_chromium
def test_light_and_dark_follow_the_system_and_the_switch(visit):
    background = "getComputedStyle(document.body).backgroundColor"
    tab = visit("report.html")
    light = tab.value(background)
    tab.page.emulate_media(color_scheme="dark")
    assert visit("report.html").value(background) != light
    tab.click("#theme")
    assert tab.value(background) == light
