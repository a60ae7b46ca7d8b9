"""Puts witnesses into the form that a report gives them."""

from dsh_conformance.findings.causes import Group
from dsh_conformance.findings.provenance import marked
from dsh_conformance.findings.severity import severity
from dsh_conformance.findings.titles import title
from dsh_conformance.findings.witnesses import Witness
from dsh_conformance.runner.narration import narrate
from dsh_conformance.runner.shrink import as_finding
from dsh_reports.model import Cause, Finding


def findings_and_causes(witnesses: list[Witness], groups: list[Group]) -> tuple[list[Finding], list[Cause]]:
    """Each clause's first finding stands in the ledger's order, and any further ones follow them all."""
    members = [witness for group in groups for witness in group]
    places = {id(witness): place for place, witness in enumerate(witnesses)}
    shown = sorted(members, key=lambda witness: places.get(id(witness), len(places)))
    index = {id(witness): place for place, witness in enumerate(shown)}
    causes: list[Cause] = [
        {
            "title": title(group[0]),
            "severity": severity(group[0]),
            "clauses": list(dict.fromkeys(witness.clause for witness in group)),
            "findings": [index[id(witness)] for witness in group],
        }
        for group in groups
    ]
    return [finding(witness) for witness in shown], causes


def finding(witness: Witness) -> Finding:
    case, violation = witness.case, witness.violation
    found: Finding = {
        "clause": witness.clause,
        "caseId": case["id"],
        "steps": narrate(case),
        "step": violation.step,
        "expected": violation.expected,
        "actual": str(violation.actual),
        "case": dict(marked({**as_finding(case), "clauses": [witness.clause]})),
    }
    if violation.stack:
        found["stack"] = violation.stack
    if violation.output:
        found["output"] = violation.output
    return found if witness.recurs is None else {**found, "recurs": witness.recurs}
