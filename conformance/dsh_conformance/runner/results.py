"""What became of one case."""

import time
import zlib
from dataclasses import dataclass, field

from dsh_adapters.base import Breakdown
from dsh_conformance.oracle.judgement import Judgement, Violation
from dsh_conformance.oracle.transcript import NoReply, Step
from dsh_conformance.oracle.walk import judge_case, judge_no_reply
from dsh_conformance.oracle.wording import outcome_of
from dsh_conformance.runner.needs import depends_on_timing
from dsh_conformance.runner.script import Script
from dsh_conformance.runner.stacks import with_stacks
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
    obstacles: dict[ClauseId, str] = field(default_factory=dict)
    codes: list[tuple[str, str]] = field(default_factory=list)
    case: Case | None = None
    """Kept only when there is a violation to shrink."""
    problem: Problem | None = None
    timed_out: bool = False
    """Whether the problem is that a call took too long."""
    mismatch: str = ""
    """Where the case did not go as its author expected, though the protocol allows what the store did."""
    is_cut_short: bool = False
    """Whether calls were left out, for want of a saved value."""
    by_chance: bool = False
    """Whether the outcome of the case depends on timing."""
    orders: list[tuple[int | None, list[int]]] = field(default_factory=list)
    crash_points: int = 0
    """How many copies of the store's files were opened and judged."""
    checksum: int = 0
    """Of the case, to tell whether two runs generated the same ones."""

    @classmethod
    def of(cls, case: Case, judgement: Judgement) -> CaseResult:
        return cls(
            case["id"],
            calls=judgement.calls,
            tested=list(judgement.tested),
            violations=judgement.violations,
            by_chance=depends_on_timing(case),
            orders=list(judgement.orders.items()),
            obstacles=judgement.obstacles,
            checksum=zlib.crc32(ascii(case).encode()),
            codes=list(judgement.codes),
            case=case if judgement.violations else None,
        )

    @classmethod
    def from_json(cls, fields: Json) -> CaseResult:
        violations = {clause: Violation(*violation) for clause, violation in fields["violations"].items()}
        return cls(**{**fields, "violations": violations, "codes": [tuple(pair) for pair in fields["codes"]]})

    @property
    def is_crash(self) -> bool:
        return bool(self.problem and self.problem["party"] == "store" and not self.timed_out)

    def explains(self, breakdown: Breakdown) -> bool:
        """Whether this second try met the kind of breakdown that the first did."""
        return bool(
            self.problem and (self.problem["party"], self.timed_out) == (breakdown.party, breakdown.timed_out)
        )


def judged(script: Script, *, javascript: bool) -> CaseResult:
    result = CaseResult.of(
        script.case, judge_case(script.steps, now_ms=time.time() * 1000, javascript=javascript)
    )
    result.violations = with_stacks(result.violations, script.steps)
    result.mismatch = script.cut_short or ("" if result.violations else _mismatch(script.steps))
    result.is_cut_short = bool(script.cut_short)
    result.crash_points = sum(
        each.cause == "crash" and bool(each.visit) for step in script.steps for each in step.aftermaths
    )
    return result


def _mismatch(steps: list[Step]) -> str:
    for step in steps:
        if "expect" in step.call and not {"skipped", "prose"} & set(step.reply) and step.index is not None:
            expected = step.call["expect"] if isinstance(step.call["expect"], list) else [step.call["expect"]]
            outcome = outcome_of(step.reply)
            if not ({"ok"} if outcome == "success" else {outcome, "error"}).intersection(expected):
                wanted = " or ".join(expected)
                return f"call {step.index + 1} expects {wanted} but gave {outcome}, which the protocol allows"
        if nested := _mismatch(step.during + step.together):
            return nested
    return ""


def unanswered(case: Case, breakdown: Breakdown, event: NoReply, *, blames_store: bool) -> CaseResult:
    """The result of a case in which a call got no reply. Unless the store is to blame, it is not judged."""
    result = (
        CaseResult.of(case, judge_no_reply(event)) if blames_store else CaseResult(case["id"], judged=False)
    )
    result.timed_out = breakdown.timed_out
    result.problem = {
        "party": breakdown.party,
        "message": f"{event.call}: {breakdown}",
        "caseId": case["id"],
        "stderr": breakdown.stderr,
    }
    return result


def with_passing_breakdown(again: CaseResult, case: Case, breakdown: Breakdown, event: NoReply) -> CaseResult:
    """Add a breakdown that did not recur. A crash still counts, and a delay leaves the case unjudged."""
    event = event._replace(call=f"{event.call}, which answered when it was sent again")
    crashed = breakdown.party == "store" and not breakdown.timed_out
    result = unanswered(case, breakdown, event, blames_store=crashed)
    if again.violations:
        result.judged, result.case = True, again.case
        result.violations = again.violations | result.violations
        result.tested = list({*again.tested, *result.tested})
    return result
