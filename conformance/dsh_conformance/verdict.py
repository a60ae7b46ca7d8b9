"""Turns the tally of a run into its report, and so its verdict."""

from collections.abc import Collection, Mapping
from importlib.metadata import version
from types import MappingProxyType

from dsh_conformance.findings.causes import grouped
from dsh_conformance.findings.features import missing_features
from dsh_conformance.findings.rows import findings_and_causes
from dsh_conformance.options import STANDARD_SEQUENCES
from dsh_conformance.tally import Tally
from dsh_conformance.vocabulary import DATA_ELSEWHERE
from dsh_fixtures.ledger import CAPABILITIES, CLAUSES, ERROR_CODES, FACILITIES, PRESUMPTIONS, Clause
from dsh_reports.model import (
    FORMAT,
    CapabilityRow,
    CapabilityStatus,
    ClauseRow,
    ClauseStatus,
    ErrorCodeRow,
    Implementation,
    Report,
    Run,
)
from dsh_reports.wording import PARTIAL_RUN

DISTRIBUTION = "dsh-memory-conformance"


def build_report(
    tally: Tally,
    run: Run,
    implementation: Implementation,
    *,
    claimed: Collection[str] | None,
    required: Collection[str],
    written_ids: list[str],
    stopped: str,
    lacks: Mapping[str, str] = MappingProxyType({}),
) -> Report:
    """`claimed` is None when the run stopped before the store had said what it claims."""
    reasons = {**FACILITIES, **lacks}
    clauses = [_clause_row(clause, tally, claimed, reasons, _why_no_case(run)) for clause in CLAUSES.values()]
    witnesses = tally.to_show()
    groups = grouped(witnesses, missing_features(tally.tested, tally.failures))
    findings, causes = findings_and_causes(witnesses, groups)
    gaps = _gaps_in_the_run(run, tally, stopped)
    capabilities = [
        _capability_row(name, clauses, name in required, bool(gaps), _not_applicable(claimed))
        for name in CAPABILITIES
    ]
    if not gaps and (untested := untested_musts(clauses)):
        gaps.append(f"no case put these claimed clauses to the test: {', '.join(untested)}")
    if claimed is not None and "core" not in claimed:
        gaps.append("the core is not claimed")
    failed = any(row["status"] == "failed" and row["level"] == "MUST" for row in clauses)
    judged = {case["id"] for case in tally.cases}
    return {
        "format": FORMAT,
        "verdict": "nonconformant" if failed else "incomplete" if gaps else "conformant",
        "gaps": gaps,
        "notes": _notes(implementation, claimed)
        + _storage_notes(tally, claimed, {} if run["filtered"] else lacks)
        + _job_notes(tally),
        "suite": {"name": DISTRIBUTION, "version": version(DISTRIBUTION)},
        "implementation": implementation,
        "run": run,
        "capabilities": capabilities,
        "clauses": clauses,
        "findings": findings,
        "causes": causes,
        "errorCodes": [_code_row(code, tally) for code in ERROR_CODES],
        "cases": sorted(tally.cases, key=lambda case: case["id"]),
        "plannedCases": [name for name in written_ids if name not in judged],
        "problems": tally.problems,
        "totals": {"cases": len(tally.cases), "calls": tally.calls},
    }


def untested_musts(clauses: list[ClauseRow]) -> list[str]:
    return [row["id"] for row in clauses if row["level"] == "MUST" and row["status"] == "not-run"]


def _gaps_in_the_run(run: Run, tally: Tally, stopped: str) -> list[str]:
    gaps = [stopped] if stopped else []
    if tally.unjudged and not stopped:
        gaps.append(f"cases that got no usable reply, and were not judged: {tally.unjudged}")
    if not run["finished"] and not gaps:
        gaps.append("the run ended before every case was judged")
    if run["filtered"]:
        gaps.append("only some of the cases were selected")
    if run["profile"] == "quick":
        gaps.append("the quick profile has no generated cases")
    elif run["sequences"] is not None and run["sequences"] < STANDARD_SEQUENCES:
        gaps.append(f"there were fewer than the {STANDARD_SEQUENCES} sequences of a standard run")
    return gaps


def _clause_row(
    clause: Clause, tally: Tally, claimed: Collection[str] | None, reasons: Mapping[str, str], no_case: str
) -> ClauseRow:
    lacking = [] if claimed is None else [need for need in clause.needs if need not in claimed]
    is_vacuous = clause.presumes is not None and not tally.tested[clause.presumes]
    status: ClauseStatus = "passed" if tally.tested[clause.id] and not is_vacuous else "not-run"
    status = "failed" if tally.failures[clause.id] else "not-claimed" if lacking else status
    reason = ""
    if status == "not-claimed":
        reason = reasons.get(lacking[0], f"{lacking[0]} is not claimed")
    elif status == "not-run":
        reason = _why_not_tested(clause, tally) or no_case
    return {
        "id": clause.id,
        "level": clause.level,
        "area": clause.area,
        "source": clause.source,
        "links": [{"label": lines.label, "url": lines.url} for lines in clause.lines],
        "ground": clause.ground,
        "rule": clause.rule,
        "capability": clause.capability,
        "byChance": clause.by_chance,
        "status": status,
        "reason": reason,
        "cases": tally.tested[clause.id] if status in ("passed", "failed") else 0,
        "failures": tally.failures[clause.id],
    }


def _why_not_tested(clause: Clause, tally: Tally) -> str:
    if clause.presumes and tally.tested[clause.id]:
        return PRESUMPTIONS[clause.presumes]
    if clause.id in tally.obstacles:
        return tally.obstacles[clause.id]
    dead_ends, blockers = tally.dead_ends[clause.id], tally.blockers[clause.id]
    if 2 * dead_ends[""] < dead_ends.total():
        return min(filter(None, dead_ends), key=lambda why: (-dead_ends[why], why))
    ranked = sorted(blockers, key=lambda other: (CLAUSES[other].level, -blockers[other], other))
    # A fault that nearly every case meets says less than one in the clause's own area.
    commonest = [other for other in ranked if CLAUSES[other].area == clause.area][:1] or ranked[:2]
    return f"its cases broke {' and '.join(commonest)} first" if commonest else ""


def _why_no_case(run: Run) -> str:
    if not run["finished"]:
        return "the run ended before a case put it to the test"
    if run["filtered"] or run["profile"] == "quick":
        return PARTIAL_RUN
    return "nothing that the store did put it to the test"


def _notes(implementation: Implementation, claimed: Collection[str] | None) -> list[str]:
    if implementation["impl"].startswith("node:") and claimed is not None and "javascript" not in claimed:
        return [
            "The module's capabilities leave out javascript, so it was judged like a store in any other "
            "language. dsh-memento's own runner will not take it."
        ]
    return []


def _job_notes(tally: Tally) -> list[str]:
    if not tally.fallback:
        return []
    return [
        f"The run went back to one job (see --impl-jobs) after this happened with several: {tally.fallback}"
    ]


def _storage_notes(tally: Tally, claimed: Collection[str] | None, lacks: Mapping[str, str]) -> list[str]:
    has_only_kills = "images" in lacks and "restart" in (claimed or ())
    only_kills = (
        [f"Crashes were tested by a few real kills alone. {lacks['images']}"] if has_only_kills else []
    )
    return only_kills + sorted(tally.cut_short)


def _not_applicable(claimed: Collection[str] | None) -> set[str]:
    """The facilities without which nothing is missing from a capability."""
    # The JavaScript convention is no part of a store in another language, nor are files of one on a server.
    # And a store is none the worse for a platform that cannot fill its disk.
    return {"javascript", "file-limit", *(["damage"] if DATA_ELSEWHERE in (claimed or ()) else [])}


def _capability_row(
    name: str, clauses: list[ClauseRow], required: bool, partial: bool, not_applicable: set[str]
) -> CapabilityRow:
    statuses = {
        row["status"]
        for row, clause in zip(clauses, CLAUSES.values(), strict=True)
        if (clause.capability, clause.level) == (name, "MUST")
        and not (row["status"] == "not-claimed" and not_applicable.intersection(clause.needs))
    }
    status: CapabilityStatus = "passed" if statuses == {"passed"} and not partial else "incomplete"
    status = "failed" if "failed" in statuses else "not-claimed" if statuses == {"not-claimed"} else status
    capability = CAPABILITIES[name]
    return {
        "id": name,
        "status": status,
        "required": required,
        "summary": capability.summary,
        "howToClaim": capability.how_to_claim,
    }


def _code_row(code: str, tally: Tally) -> ErrorCodeRow:
    outcomes = {outcome: number for (due, outcome), number in sorted(tally.codes.items()) if due == code}
    expected, matched = sum(outcomes.values()), outcomes.pop(code, 0)
    return {"code": code, "expected": expected, "matched": matched, "instead": outcomes}
