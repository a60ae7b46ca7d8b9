"""What became of one case."""

from __future__ import annotations

import time
from dataclasses import dataclass, field

from dsh_adapters.base import Breakdown
from dsh_conformance.oracle.judgement import Judgement, Violation
from dsh_conformance.oracle.transcript import NoReply, Step
from dsh_conformance.oracle.walk import judge_case, judge_no_reply
from dsh_conformance.oracle.wording import outcome_of
from dsh_conformance.runner.script import Script
from dsh_conformance.vocabulary import Json
from dsh_fixtures.cases import Case
from dsh_fixtures.clause_ids import ClauseId
from dsh_reports.model import Problem


@dataclass
class CaseResult:
    id: str
    judged: bool = True
    calls: int = 0
    tested: list[ClauseId] = field(default_factory=list)
    violations: dict[ClauseId, Violation] = field(default_factory=dict)
    codes: list[tuple[str, str]] = field(default_factory=list)
    case: Case | None = None
    """Kept only when there is a violation to shrink."""
    problem: Problem | None = None
    mismatch: str = ""
    """Where an outcome that the protocol allows is not the one that the case expects."""

    @classmethod
    def of(cls, case: Case, judgement: Judgement) -> CaseResult:
        return cls(
            case["id"],
            calls=judgement.calls,
            tested=list(judgement.tested),
            violations=judgement.violations,
            codes=list(judgement.codes),
            case=case if judgement.violations else None,
        )

    @classmethod
    def from_json(cls, fields: Json) -> CaseResult:
        violations = {clause: Violation(*violation) for clause, violation in fields["violations"].items()}
        return cls(**{**fields, "violations": violations, "codes": [tuple(pair) for pair in fields["codes"]]})


def judged(script: Script, *, javascript: bool) -> CaseResult:
    result = CaseResult.of(
        script.case, judge_case(script.steps, now_ms=time.time() * 1000, javascript=javascript)
    )
    result.mismatch = "" if result.violations else _mismatch(script.steps)
    return result


def _mismatch(steps: list[Step]) -> str:
    for step in steps:
        if "expect" in step.call and "skipped" not in step.reply and step.index is not None:
            expected = step.call["expect"] if isinstance(step.call["expect"], list) else [step.call["expect"]]
            outcome = outcome_of(step.reply)
            if not ({"ok"} if outcome == "success" else {outcome, "error"}).intersection(expected):
                wanted = " or ".join(expected)
                return f"call {step.index + 1} expects {wanted} but gave {outcome}, which the protocol allows"
        if step.during and (nested := _mismatch(step.during)):
            return nested
    return ""


def unanswered(case: Case, breakdown: Breakdown, event: NoReply, *, blames_store: bool) -> CaseResult:
    """The result of a case in which a call got no reply. Unless the store is to blame, it is not judged."""
    result = (
        CaseResult.of(case, judge_no_reply(event)) if blames_store else CaseResult(case["id"], judged=False)
    )
    result.problem = {
        "party": breakdown.party,
        "message": f"{event.call}: {breakdown}",
        "caseId": case["id"],
        "stderr": breakdown.stderr,
    }
    return result
