"""Puts witnesses into the form that a report gives them."""

from __future__ import annotations

from dsh_conformance.findings.witnesses import Witness
from dsh_conformance.runner.narration import narrate
from dsh_conformance.runner.shrink import as_finding
from dsh_reports.model import Finding


def finding(witness: Witness) -> Finding:
    case, violation = witness.case, witness.violation
    found: Finding = {
        "clause": witness.clause,
        "caseId": case["id"],
        "steps": narrate(case),
        "step": violation.step,
        "expected": violation.expected,
        "actual": violation.actual,
        "case": {**as_finding(case), "clauses": [witness.clause]},
    }
    if violation.stack:
        found["stack"] = violation.stack
    if violation.output:
        found["output"] = violation.output
    return found if witness.recurs is None else {**found, "recurs": witness.recurs}
