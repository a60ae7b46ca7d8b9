"""The types of report.json, its reader, and facts that follow from a report."""

from collections import Counter
from pathlib import Path
from typing import Any, Literal, NotRequired, TypedDict
from urllib.parse import quote

from dsh_fixtures import jsontext
from dsh_reports import validation
from dsh_reports.errors import ReportError
from dsh_reports.text import without_surrogates

FORMAT = validation.FORMAT

Verdict = Literal["conformant", "nonconformant", "incomplete"]
ClauseStatus = Literal["passed", "failed", "not-claimed", "not-run"]
CapabilityStatus = Literal["passed", "failed", "incomplete", "not-claimed"]
Origin = Literal["written", "generated", "user"]
Severity = Literal["harm", "wrong-result", "shape"]


class Suite(TypedDict):
    name: str
    version: str


class Implementation(TypedDict):
    name: str
    version: str
    impl: str


class Run(TypedDict):
    profile: str
    seed: int
    sequences: int | None
    strict: bool
    filtered: bool
    finished: bool
    startedAt: str
    seconds: float
    generated: NotRequired[str]


class CapabilityRow(TypedDict):
    id: str
    status: CapabilityStatus
    required: bool
    summary: str
    howToClaim: str


class Link(TypedDict):
    label: str
    url: str


class ClauseRow(TypedDict):
    id: str
    level: str
    area: str
    source: str
    rule: str
    capability: str
    byChance: bool
    status: ClauseStatus
    reason: str
    cases: int
    failures: int
    links: NotRequired[list[Link]]
    ground: NotRequired[str]


class Finding(TypedDict):
    clause: str
    caseId: str
    steps: list[str]
    step: int | None
    expected: str
    actual: str
    case: dict[str, Any]
    recurs: NotRequired[bool]
    output: NotRequired[str]
    stack: NotRequired[str]


class Cause(TypedDict):
    title: str
    severity: Severity
    clauses: list[str]
    findings: list[int]


class ErrorCodeRow(TypedDict):
    code: str
    expected: int
    matched: int
    instead: dict[str, int]


class CaseRow(TypedDict):
    id: str
    origin: Origin
    violations: list[str]
    byChance: NotRequired[bool]


class Problem(TypedDict):
    party: Literal["store", "harness", "suite"]
    message: str
    caseId: str | None
    stderr: str


class BaselineReview(TypedDict):
    file: str
    known: list[str]
    new: list[str]
    stale: list[str]
    unconfirmed: NotRequired[list[str]]


class Totals(TypedDict):
    cases: int
    calls: int


class Report(TypedDict):
    format: int
    verdict: Verdict
    gaps: list[str]
    suite: Suite
    implementation: Implementation
    run: Run
    capabilities: list[CapabilityRow]
    clauses: list[ClauseRow]
    findings: list[Finding]
    errorCodes: list[ErrorCodeRow]
    cases: list[CaseRow]
    problems: list[Problem]
    totals: Totals
    notes: NotRequired[list[str]]
    causes: NotRequired[list[Cause]]
    plannedCases: NotRequired[list[str]]
    baseline: NotRequired[BaselineReview]


def read(path: Path | str) -> Report:
    """Read a report.json, or the one in a folder. Raises ReportError with the cause."""
    file = Path(path, "report.json") if Path(path).is_dir() else Path(path)
    try:
        report: Report = without_surrogates(jsontext.read(file))
    except jsontext.JsonError as error:
        raise ReportError(f"the report {file}: {error}") from None
    if fault := validation.fault(report):
        raise ReportError(f"{file} {fault}")
    return report


def failed(report: Report, level: str) -> list[ClauseRow]:
    return [row for row in report["clauses"] if row["status"] == "failed" and row["level"] == level]


def fails_the_run(row: ClauseRow, run: Run) -> bool:
    return row["status"] == "failed" and (row["level"] == "MUST" or run["strict"])


def failing_cases(report: Report) -> dict[str, list[CaseRow]]:
    """The cases that violate each clause."""
    by_clause: dict[str, list[CaseRow]] = {}
    for case in report["cases"]:
        for clause in case["violations"]:
            by_clause.setdefault(clause, []).append(case)
    return by_clause


def by_chance_cases(report: Report) -> set[str]:
    """The ids of the cases whose outcome depends on timing."""
    return {case["id"] for case in report["cases"] if case.get("byChance")}


def is_by_chance(row: ClauseRow, case: CaseRow) -> bool:
    """Whether the case may break the clause in one run and not in the next."""
    return row["byChance"] or case.get("byChance", False)


def finding_names(report: Report) -> list[str]:
    """A name for each finding's file and link: CLAUSE for a clause's first, then CLAUSE_2 and so on."""
    seen: Counter[str] = Counter()
    names = []
    for finding in report["findings"]:
        clause = finding["clause"]
        seen[clause] += 1
        # No clause id has an underscore.
        names.append(clause if seen[clause] == 1 else f"{clause}_{seen[clause]}")
    return names


def is_thorough(run: Run) -> bool:
    """Whether the run had all the written cases and generated ones too."""
    return run["finished"] and not run["filtered"] and run["profile"] != "quick"


def judged_persistence(report: Report) -> bool:
    return any(
        row["capability"] == "persistence" and row["level"] == "MUST" and is_judged(row)
        for row in report["clauses"]
    )


def unjudged_musts(report: Report, capability: str) -> list[str]:
    return [
        row["id"]
        for row in report["clauses"]
        if row["capability"] == capability and row["level"] == "MUST" and not is_judged(row)
    ]


def is_judged(row: ClauseRow) -> bool:
    return row["status"] in ("passed", "failed")


def settings_of(run: Run) -> str:
    """The options that decide the generated cases of a run, in words."""
    is_counted = run["sequences"] is not None and run["profile"] != "quick"
    sequences = f", {run['sequences']} sequences" if is_counted else ""
    return f"{run['profile']}, seed {run['seed']}{sequences}"


def search_of(run: Run) -> str:
    """All that decides the generated cases of a run, in characters that fit on a line of a baseline."""
    generated = quote(run.get("generated", ""), safe=" ,;:+=/", errors="backslashreplace")
    return f"{settings_of(run)}; {generated}" if generated else settings_of(run)


def repeats(run: Run, search: str) -> bool:
    """Whether the run is known to have had every generated case of an earlier search."""
    ended_by_the_clock = run["profile"] == "deep" and run["sequences"] is None
    is_recorded = bool(run.get("generated"))
    return is_thorough(run) and is_recorded and not ended_by_the_clock and search_of(run) == search
