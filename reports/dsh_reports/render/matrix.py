"""One page that sets many reports side by side."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from dsh_reports import outline, wording
from dsh_reports.model import Report, finding_names
from dsh_reports.render import badges, html

ABSENT = "absent"


def suite_versions(reports: Mapping[str, Report]) -> list[str]:
    return sorted({report["suite"]["version"] for report in reports.values()})


def render(reports: Mapping[str, Report]) -> str:
    """The reports are keyed by where each came from."""
    columns = _columns(reports)
    capabilities: dict[str, list[str]] = {}
    clauses: dict[str, dict[str, Any]] = {}
    for column, report in enumerate(reports.values()):
        for capability in report["capabilities"]:
            capabilities.setdefault(capability["id"], [ABSENT] * len(reports))[column] = capability["status"]
        for clause in report["clauses"]:
            cells = {"statuses": [ABSENT] * len(reports), "reasons": [""] * len(reports)}
            row = clauses.setdefault(clause["id"], {**clause, **cells})
            row["statuses"][column], row["reasons"][column] = wording.status(clause), clause["reason"]
    for row in clauses.values():
        statuses = sorted(set(row["statuses"]))
        row["tags"] = statuses if len(statuses) == 1 else [*statuses, "differing"]
        row["findings"] = [
            column["prefix"] + each.name
            for column in columns
            for each in column["shown"].by_clause.get(row["id"], ())
        ]
    return html.page(
        "matrix.html",
        clauses.values(),
        (tag for row in clauses.values() for tag in row["tags"]),
        columns=columns,
        capabilities=capabilities,
        versions=suite_versions(reports),
    )


def _worst_findings(report: Report) -> dict[str, str]:
    """For each capability that failed, the name of its worst finding."""
    worst: dict[str, str] = {}
    for cause in outline.causes(report):
        for each in cause.findings:
            if each.row["level"] == "MUST":
                worst.setdefault(each.row["capability"], each.name)
    return worst


def _columns(reports: Mapping[str, Report]) -> list[dict[str, Any]]:
    subjects = Counter(map(wording.subject, reports.values()))
    return [
        {
            "source": source,
            "report": report,
            "label": wording.subject(report) if subjects[wording.subject(report)] == 1 else source,
            "badge": badges.overall(report),
            "prefix": f"{number}-",
            "worst": _worst_findings(report),
            # The page stands alone, so its replay lines name the files that it offers for download.
            "shown": html.Findings.of(report, {name: f"{name}.json" for name in finding_names(report)}),
        }
        for number, (source, report) in enumerate(reports.items(), 1)
    ]
