"""report.html, and the page around it that the matrix shares: one file that loads nothing from anywhere."""

from base64 import b64encode
from collections import Counter
from collections.abc import Iterable, Mapping
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple

lazy from jinja2 import Environment, FileSystemLoader, StrictUndefined
lazy from markupsafe import Markup

from dsh_reports import commands, outline, saved_cases, wording
from dsh_reports.model import Finding, Report, failing_cases
from dsh_reports.outline import ShownCause, ShownFinding
from dsh_reports.text import clipped, counted, first_few

_TEMPLATES = Path(__file__).with_name("templates")
_MOST_CHARACTERS = 4000
_FILTERS = ("differing", "failed", "warning", "passed", "not-run", "not-claimed")


class Findings(NamedTuple):
    """What a page needs to show the findings of one report."""

    causes: list[ShownCause]
    by_clause: dict[str, list[ShownFinding]]
    failing: dict[str, list[str]]
    """The ids of the cases that break each clause."""
    replay: str
    """The replay command without its path."""
    files: Mapping[str, str]
    """That path for each finding, by its name."""

    @classmethod
    def of(cls, report: Report, files: Mapping[str, str]) -> Findings:
        by_clause: dict[str, list[ShownFinding]] = {}
        for each in outline.findings(report):
            by_clause.setdefault(each.row["id"], []).append(each)
        failing = {clause: [case["id"] for case in cases] for clause, cases in failing_cases(report).items()}
        return cls(outline.causes(report), by_clause, failing, commands.replay_command(report), files)


def render(report: Report, case_files: Mapping[str, str]) -> str:
    """`case_files` has each finding's saved case, as a path from the page's folder."""
    return page(
        "report.html",
        report["clauses"],
        map(wording.status, report["clauses"]),
        report=report,
        shown=Findings.of(report, case_files),
        whole_run=commands.whole_run_command(report),
    )


def page(template: str, clauses: Iterable[Mapping[str, Any]], tags: Iterable[str], **values: Any) -> str:
    """Fill a template that lists `clauses` by area, with a filter for each of the `tags` that they carry."""
    areas: dict[str, list[Mapping[str, Any]]] = {}
    for row in clauses:
        areas.setdefault(row["area"], []).append(row)
    counts = Counter(tags)
    choices = {tag: counts[tag] for tag in _FILTERS if counts[tag]}
    return _environment().get_template(template).render(areas=areas, choices=choices, **values)


@cache
def _environment() -> Environment:
    def plain(value: object) -> object:
        is_text = isinstance(value, str) and not isinstance(value, Markup)
        return clipped(str(value), _MOST_CHARACTERS) if is_text else value

    def prose(text: str) -> Markup:
        parts = wording.prose_parts(clipped(text, _MOST_CHARACTERS))
        return Markup().join(Markup("<code>%s</code>") % part if code else part for part, code in parts)

    def lines(texts: list[str]) -> Markup:
        return Markup("\n").join(clipped(text, _MOST_CHARACTERS) for text in texts)

    def case_url(finding: Finding) -> Markup:
        content = b64encode(saved_cases.file_text(finding).encode()).decode()
        return Markup(f"data:application/json;base64,{content}")

    environment = Environment(
        loader=FileSystemLoader(_TEMPLATES),
        autoescape=True,
        finalize=plain,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        optimized=False,
    )
    environment.filters |= {"prose": prose, "lines": lines, "counted": counted, "first_few": first_few}
    environment.filters |= {"case_url": case_url, "status": wording.status}
    script = (_TEMPLATES / "page.js").read_text(encoding="utf-8")
    environment.globals |= {
        "wording": wording,
        "style": Markup((_TEMPLATES / "page.css").read_text(encoding="utf-8")),
        "script": Markup(script),
        "script_digest": "sha256-" + b64encode(sha256(script.encode()).digest()).decode(),
    }
    return environment
