"""One page that sets many reports side by side."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from dsh_reports import wording
from dsh_reports.model import Report
from dsh_reports.render import badges, html

ABSENT = "absent"


def suite_versions(reports: Mapping[str, Report]) -> list[str]:
    return sorted({report["suite"]["version"] for report in reports.values()})


def render(reports: Mapping[str, Report]) -> str:
    """The reports are keyed by where each came from."""
    capabilities: dict[str, list[str]] = {}
    clauses: dict[str, dict[str, Any]] = {}
    for column, report in enumerate(reports.values()):
        for capability in report["capabilities"]:
            capabilities.setdefault(capability["id"], [ABSENT] * len(reports))[column] = capability["status"]
        for clause in report["clauses"]:
            columns = {"statuses": [ABSENT] * len(reports), "reasons": [""] * len(reports)}
            row = clauses.setdefault(clause["id"], {**clause, **columns})
            row["statuses"][column], row["reasons"][column] = wording.status(clause), clause["reason"]
    for row in clauses.values():
        statuses = sorted(set(row["statuses"]))
        row["tags"] = statuses if len(statuses) == 1 else [*statuses, "differing"]
    return html.page(
        "matrix.html",
        clauses.values(),
        (tag for row in clauses.values() for tag in row["tags"]),
        columns=[
            {"source": source, "report": report, "badge": badges.overall(report)}
            for source, report in reports.items()
        ],
        capabilities=capabilities,
        versions=suite_versions(reports),
    )
