"""One page that sets many reports side by side."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from dsh_reports import wording
from dsh_reports.files import refuse_if_foreign, write_text
from dsh_reports.model import Report
from dsh_reports.render import badges, html

SIGNATURE = "<title>dsh-memory-protocol v1: "
ABSENT = "absent"


def write(reports: Mapping[str, Report], path: Path) -> None:
    """Write the page for these reports, which are keyed by where each came from."""
    refuse_if_foreign(path, SIGNATURE)
    write_text(path, render(reports))


def suite_versions(reports: Mapping[str, Report]) -> list[str]:
    return sorted({report["suite"]["version"] for report in reports.values()})


def render(reports: Mapping[str, Report]) -> str:
    capabilities: dict[str, list[str]] = {}
    clauses: dict[str, dict[str, Any]] = {}
    for column, report in enumerate(reports.values()):
        for capability in report["capabilities"]:
            capabilities.setdefault(capability["id"], [ABSENT] * len(reports))[column] = capability["status"]
        for clause in report["clauses"]:
            row = clauses.setdefault(clause["id"], {**clause, "statuses": [ABSENT] * len(reports)})
            row["statuses"][column] = wording.status(clause)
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
