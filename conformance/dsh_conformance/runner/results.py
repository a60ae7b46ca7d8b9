"""What became of one case."""

from __future__ import annotations

import time
from dataclasses import dataclass, field

from dsh_adapters.base import Breakdown
from dsh_conformance.oracle.judgement import Violation, outcome_of
from dsh_conformance.oracle.transcript import Step
from dsh_conformance.oracle.walk import judge
from dsh_conformance.runner.script import Script
from dsh_conformance.vocabulary import Json
from dsh_fixtures.cases import Case
from dsh_reports.model import Problem


@dataclass
class CaseResult:
    id: str
    judged: bool = True
    calls: int = 0
    tested: list[str] = field(default_factory=list)
    violations: dict[str, Violation] = field(default_factory=dict)
    codes: list[tuple[str, str]] = field(default_factory=list)
    case: Case | None = None
    """Kept only when there is a violation to shrink."""
    problem: Problem | None = None
    surprise: str = ""
    """Where an outcome that the protocol allows is not the one that the case expects."""

    @classmethod
    def from_json(cls, fields: Json) -> CaseResult:
        violations = {clause: Violation(*violation) for clause, violation in fields["violations"].items()}
        return cls(**{**fields, "violations": violations, "codes": [tuple(pair) for pair in fields["codes"]]})


def judged(script: Script, *, javascript: bool) -> CaseResult:
    judgement = judge(script.steps, now_ms=time.time() * 1000, javascript=javascript)
    return CaseResult(
        script.case["id"],
        calls=judgement.calls,
        tested=list(judgement.tested),
        violations=judgement.violations,
        codes=list(judgement.codes),
        case=script.case if judgement.violations else None,
        surprise="" if judgement.violations else _surprise(script.steps),
    )


def _surprise(steps: list[Step]) -> str:
    for step in steps:
        if "expect" in step.call and "skipped" not in step.reply and step.index is not None:
            expected = step.call["expect"] if isinstance(step.call["expect"], list) else [step.call["expect"]]
            outcome = outcome_of(step.reply)
            if not ({"ok"} if outcome == "success" else {outcome, "error"}).intersection(expected):
                wanted = " or ".join(expected)
                return f"call {step.index + 1} expects {wanted} but gave {outcome}, which the protocol allows"
        if step.during and (nested := _surprise(step.during)):
            return nested
    return ""


def broken(case: Case, breakdown: Breakdown, step: int | None, call: str, clause: str | None) -> CaseResult:
    """The result of a case in which a call got no reply. With no clause, the store is not held to blame."""
    message = f"{call}: {breakdown}"
    problem: Problem = {
        "party": breakdown.party,
        "message": message,
        "caseId": case["id"],
        "stderr": breakdown.stderr,
    }
    if clause is None:
        return CaseResult(case["id"], judged=False, problem=problem)
    violation = Violation(step, f"{call} returns or fails", str(breakdown))
    return CaseResult(case["id"], tested=[clause], violations={clause: violation}, case=case, problem=problem)
