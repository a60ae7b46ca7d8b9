"""Whatever a store says, every report keeps its structure and shows the words as words."""

import json
from html.parser import HTMLParser

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from dsh_fixtures.ledger import CLAUSES
from dsh_reports import comparison, folder, model, terminal
from dsh_reports.errors import ReportError
from dsh_reports.render import markdown, matrix
from dsh_reports.text import printable
from tests.reports.build import HOSTILE, WRITTEN, make_report, with_text

PIECES = [
    *"`*_[]()<>&|\\#~\"'!-: \n\r\t\x00\x1b\x85\u2028\ud800\udc00中😀",
    "```",
    "<b>",
    "&lt;",
    "{{ 1 }}",
    "](x)",
]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=12).map("".join)
seeded = settings(max_examples=25, derandomize=True, database=None, deadline=None)


class Page(HTMLParser):
    """The elements of a page, and its text. Code spans and lines of a message may come and go."""

    def __init__(self, source):
        super().__init__()
        self.elements, self.text = [], ""
        self.feed(source)

    def handle_starttag(self, tag, attrs):
        if tag not in ("code", "p") or attrs:
            self.elements.append((tag, [name for name, _ in attrs]))

    def handle_data(self, data):
        self.text += data


def pages(report, out):
    folder.write(report, out)
    rendered = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    return [
        Page((out / "report.html").read_text(encoding="utf-8")),
        Page(rendered.render((out / "report.md").read_text(encoding="utf-8"))),
        Page(matrix.render({"one": model.read(out)})),
    ]


@pytest.fixture(scope="module")
def harmless(tmp_path_factory):
    return pages(with_text("harmless"), tmp_path_factory.mktemp("harmless"))


@seeded
@given(text=TEXTS.map("x{}y".format))
@example(text=HOSTILE)
def test_text_stays_text_in_every_report(tmp_path_factory, harmless, text):
    report, out = with_text(text), tmp_path_factory.mktemp("hostile")
    for page, expected in zip(pages(report, out), harmless, strict=True):
        assert page.elements == expected.elements
        assert printable(text) in page.text
    assert (out / "report.json").read_bytes().isascii()
    json.dumps(json.loads((out / "report.json").read_bytes()), ensure_ascii=False).encode()
    lines = terminal.summary(report, out)
    lines += comparison.lines(report, report, comparison.compare(make_report(), report))
    assert all(line.isprintable() for line in lines)


def places(value):
    for key in range(len(value)) if isinstance(value, list) else value if isinstance(value, dict) else ():
        yield value, key
        yield from places(value[key])


@settings(seeded, max_examples=100)
@given(data=st.data(), junk=st.sampled_from([None, True, -1, 0, 1.0, 10**30, 1e308, "", "x", [], [""], {}]))
def test_a_damaged_report_is_refused_or_drawn(tmp_path_factory, data, junk):
    report, out = with_text("x"), tmp_path_factory.mktemp("damaged")
    report["clauses"] = [row for row in report["clauses"] if row["status"] != "passed"][:2]
    report["capabilities"], report["errorCodes"] = report["capabilities"][:1], report["errorCodes"][:1]
    parent, key = data.draw(st.sampled_from(list(places(report))))
    parent[key] = junk
    (out / "damaged.json").write_text(json.dumps(report))
    try:
        accepted = model.read(out / "damaged.json")
    except ReportError as error:
        assert "damaged.json" in str(error)
    else:
        folder.write(accepted, out)
        assert terminal.summary(accepted, out)
        assert not comparison.compare(accepted, accepted).regressions


def test_the_job_summary_fits_whatever_the_store_does():
    report = make_report(dict.fromkeys(CLAUSES, WRITTEN))
    for finding in report["findings"]:
        finding.update(steps=["\n".join(["😀" * 500] * 3)] * 20, actual="😀" * 100_000)
    text = markdown.render(report, dict.fromkeys(CLAUSES, "replay"))
    assert 900_000 < len(text.encode()) < 2**20
    assert text.count("\n```text\n") == text.count("\n```\n")
    assert text.endswith("\n\nThe rest does not fit in a job summary. See report.html.\n")


def test_the_job_summary_of_a_store_that_fails_everything_is_whole():
    text = markdown.render(make_report(dict.fromkeys(CLAUSES, WRITTEN)), dict.fromkeys(CLAUSES, "replay"))
    assert text.count("\n#### ") == len(CLAUSES)
    assert "| `ADAPTER_PAYLOAD` | 9 | 9 |" in text
