"""Checks a JSON document that may come from anywhere, before it is trusted as a report."""

import json
from collections import Counter
from functools import cache
from pathlib import Path
from typing import Any

lazy from jsonschema_rs import Validator, validator_for

from dsh_reports.text import clipped

FORMAT = 1
SCHEMA = Path(__file__).with_name("report-1.schema.json")


def fault(document: Any) -> str | None:
    """Why the document is no usable report, in words that follow its file's name."""
    version = document.get("format") if isinstance(document, dict) else None
    if isinstance(version, bool) or not isinstance(version, int | float):
        return 'is not a conformance report: it has no "format" number'
    if version > FORMAT:
        return (
            f"has report format {version}, which is newer than format {FORMAT} that this version reads; "
            "upgrade dsh-memory-conformance"
        )
    if error := next(_validator().iter_errors(document), None):
        pointer = clipped("/" + "/".join(map(str, error.instance_path)), 200)
        return f"is not a valid report: at {pointer}, {clipped(error.message, 300)}"
    if contradiction := _contradiction(document):
        return f"contradicts itself: {contradiction}"
    return None


@cache
def _validator() -> Validator:
    return validator_for(json.loads(SCHEMA.read_text(encoding="utf-8")), mask="the value")


def _contradiction(report: dict[str, Any]) -> str | None:
    statuses = {row["id"]: row["status"] for row in report["clauses"]}
    for clause, times in Counter(row["id"] for row in report["clauses"]).items():
        if times > 1:
            return f"the clause {clause} is listed {times} times"
    for finding in report["findings"]:
        if statuses.get(finding["clause"]) != "failed":
            return f"there is a finding for {finding['clause']}, which is not listed as failed"
    for cause in report.get("causes", ()):
        if max(cause["findings"]) >= len(report["findings"]):
            return f"a cause names finding {max(cause['findings'])}, which is not in the report"

    verdict = report["verdict"]
    broken = [row for row in report["clauses"] if row["level"] == "MUST" and row["status"] == "failed"]
    if broken and verdict != "nonconformant":
        return f"the verdict is {verdict}, but the MUST clause {broken[0]['id']} failed"
    if verdict == "nonconformant" and not broken:
        return "the verdict is nonconformant, but no MUST clause failed"
    if verdict == "conformant":
        if report["run"]["filtered"] or not report["run"]["finished"]:
            return "the verdict is conformant, but the run was filtered or did not finish"
        # A capability other than the core may be incomplete, if its own row says so.
        incomplete = {row["id"] for row in report["capabilities"] if row["status"] == "incomplete"} - {"core"}
        for row in report["clauses"]:
            if row["level"] == "MUST" and row["status"] == "not-run" and row["capability"] not in incomplete:
                return f"the verdict is conformant, but the MUST clause {row['id']} was not run"
        if "passed" not in statuses.values():
            return "the verdict is conformant, but no clause passed"
    return None
