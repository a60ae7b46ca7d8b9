"""Reads a report.json that may come from anywhere."""

from __future__ import annotations

import json
import re
from collections import Counter
from functools import cache
from pathlib import Path
from typing import Any, NoReturn

import jsonschema_rs

from dsh_reports.errors import ReportError
from dsh_reports.files import read_text
from dsh_reports.jsontext import without_surrogates
from dsh_reports.model import FORMAT, Report, failed
from dsh_reports.text import clipped

SCHEMA = Path(__file__).with_name("report-1.schema.json")
MAX_MEGABYTES = 64
MAX_DEPTH = 200


def read_report(path: Path) -> Report:
    if path.is_dir():
        path /= "report.json"
    document = _parse(read_text(path, "report", MAX_MEGABYTES), path)
    version = document.get("format") if isinstance(document, dict) else None
    if isinstance(version, bool) or not isinstance(version, int | float):
        raise ReportError(f'{path} is not a conformance report: it has no "format" number')
    if version > FORMAT:
        raise ReportError(
            f"{path} has report format {version}, which is newer than format {FORMAT} that this version "
            "reads; upgrade dsh-memory-conformance"
        )
    fault = next(_validator().iter_errors(document), None)
    if fault:
        pointer = clipped("/" + "/".join(map(str, fault.instance_path)), 200)
        raise ReportError(f"{path} is not a valid report: at {pointer}, {clipped(fault.message, 300)}")
    report: Report = document
    if contradiction := _contradiction(report):
        raise ReportError(f"{path} contradicts itself: {contradiction}")
    return report


@cache
def _validator() -> jsonschema_rs.Validator:
    schema = json.loads(SCHEMA.read_text(encoding="utf-8"))
    return jsonschema_rs.validator_for(schema, mask="the value")


def _parse(text: str, path: Path) -> Any:
    too_deep = ReportError(f"{path} is nested deeper than the limit of {MAX_DEPTH} levels")
    try:
        document = json.loads(text, parse_constant=_refuse_constant)
    except RecursionError:
        raise too_deep from None
    except ValueError as error:
        raise ReportError(f"{path} is not valid JSON: {error}") from None
    if _is_too_deep(document):
        raise too_deep
    return without_surrogates(document) if re.search(r"\\u[dD]", text) else document


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not a JSON number")


def _is_too_deep(document: Any) -> bool:
    level: list[Any] = [[document]]
    for _ in range(MAX_DEPTH + 1):
        level = [
            child
            for parent in level
            for child in (parent.values() if isinstance(parent, dict) else parent)
            if type(child) is dict or type(child) is list
        ]
    return bool(level)


def _contradiction(report: Report) -> str | None:
    statuses = {row["id"]: row["status"] for row in report["clauses"]}
    for clause, times in Counter(row["id"] for row in report["clauses"]).items():
        if times > 1:
            return f"the clause {clause} is listed {times} times"
    for finding in report["findings"]:
        if statuses.get(finding["clause"]) != "failed":
            return f"there is a finding for {finding['clause']}, which is not listed as failed"

    verdict, broken = report["verdict"], failed(report, "MUST")
    if broken and verdict != "nonconformant":
        return f"the verdict is {verdict}, but the MUST clause {broken[0]['id']} failed"
    if verdict == "nonconformant" and not broken:
        return "the verdict is nonconformant, but no MUST clause failed"
    if verdict == "conformant":
        if report["run"]["filtered"] or not report["run"]["finished"]:
            return "the verdict is conformant, but the run was filtered or did not finish"
        for row in report["clauses"]:
            if row["level"] == "MUST" and row["status"] == "not-run":
                return f"the verdict is conformant, but the MUST clause {row['id']} was not run"
        if "passed" not in statuses.values():
            return "the verdict is conformant, but no clause passed"
    return None
