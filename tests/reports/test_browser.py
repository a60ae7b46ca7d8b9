"""The pages in a real browser. Skipped without chromium on PATH."""

import shutil

import pytest

from dsh_fixtures.ledger import CLAUSES
from dsh_reports import folder
from dsh_reports.render import matrix
from dsh_reports.text import printable
from tests.reports.build import HOSTILE, WRITTEN, make_report, with_text

playwright = pytest.importorskip("playwright.sync_api")
CHROMIUM = shutil.which("chromium")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="chromium is not on PATH")


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    site = tmp_path_factory.mktemp("site")
    failing = make_report({"budget.hard": WRITTEN, "budget.used": WRITTEN}, unclaimed=["formats"])
    folder.write(failing, site)
    folder.write(with_text(HOSTILE + "w" * 300), site / "hostile")
    page = matrix.render({"a": failing, "b": make_report(unclaimed=["formats"])})
    (site / "matrix.html").write_text(page, encoding="utf-8")
    return site


@pytest.fixture(scope="module")
def browser():
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=CHROMIUM, args=["--disable-background-networking"])


@pytest.fixture
def visit(browser, site):
    """Opens a page offline, and afterwards checks that it raised nothing and asked for nothing else."""
    context = browser.new_context(offline=True, permissions=["clipboard-read", "clipboard-write"])
    page, trouble = context.new_page(), []
    page.on("pageerror", lambda error: trouble.append(error))
    page.on("console", lambda message: trouble.append(message.text))
    page.on("request", lambda request: request.is_navigation_request() or trouble.append(request.url))

    def visit(name):
        page.goto((site / name).as_uri())
        return page

    yield visit
    context.close()
    assert trouble == []


def shown(page):
    return page.locator("[data-status]:visible").evaluate_all("rows => rows.map(row => row.id)")


def test_the_page_works_from_the_keyboard(visit):
    page = visit("report.html")
    assert page.text_content("#verdict") == "nonconformant"
    page.keyboard.press("Tab")
    assert page.text_content(":focus") == "Skip to the clauses"
    assert shown(page) == list(CLAUSES)
    page.keyboard.type("/BUDGET.")
    assert {"budget.hard", "budget.used", "budget.net"} <= set(shown(page)) < set(CLAUSES)
    page.keyboard.press("Tab")
    page.keyboard.press("ArrowRight")
    assert shown(page) == ["budget.hard"]
    assert page.text_content("output") == f"1 of {len(CLAUSES)} clauses"

    page.press("#finding-budget\\.used h3 a", "Enter")
    playwright.expect(page.locator("#budget\\.used:target")).to_be_in_viewport()
    page.select_option("[name=level]", "SHOULD")
    assert shown(page) == [name for name, clause in CLAUSES.items() if clause.level == "SHOULD"]

    page.press(".replay button >> nth=0", "Enter")
    assert page.evaluate("navigator.clipboard.readText()").startswith("dsh-conformance replay --impl=node:")


def test_light_and_dark_follow_the_system_and_the_switch(visit):
    page = visit("report.html")
    background = "getComputedStyle(document.body).backgroundColor"
    light = page.evaluate(background)
    page.emulate_media(color_scheme="dark")
    page.reload()
    assert page.evaluate(background) != light
    page.click("#theme")
    assert page.evaluate(background) == light


def test_hostile_text_is_shown_and_a_phone_needs_no_sideways_scrolling(visit):
    page = visit("hostile/report.html")
    assert page.evaluate("[window.owned, document.images.length, document.scripts.length]") == [None, 0, 1]
    assert page.text_content(".actual p").startswith(printable(HOSTILE))
    expected, actual = (page.locator(side).bounding_box() for side in (".expected", ".actual"))
    assert expected["y"] == actual["y"]
    page.set_viewport_size({"width": 360, "height": 740})
    for name in ("hostile/report.html", "report.html", "matrix.html"):
        assert visit(name).evaluate("document.documentElement.scrollWidth") <= 360


def test_the_matrix_filters_to_the_clauses_that_differ(visit):
    page = visit("matrix.html")
    page.check("[value=differing]")
    assert shown(page) == ["budget.hard", "budget.used"]
    assert page.locator("#budget\\.hard td").all_text_contents() == ["failed", "passed"]
