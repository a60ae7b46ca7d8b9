"""Rules on a write that failed: it had a reason, gave that reason's code, and changed nothing."""

from __future__ import annotations

from dsh_conformance.oracle import blame
from dsh_conformance.oracle.approval import check_no_leak
from dsh_conformance.oracle.attempt import Attempt
from dsh_conformance.oracle.audit_dues import Owed
from dsh_conformance.oracle.context import Context
from dsh_conformance.oracle.failures import check_code, check_details
from dsh_conformance.oracle.judgement import describe, outcome_of
from dsh_conformance.oracle.outlook import Refusal
from dsh_conformance.oracle.state import confirm_write

_MATCH_CODES = ("ENTRY_NOT_FOUND", "AMBIGUOUS_MATCH")
_DENIED_IMPORT = ("seed-denied", "import-denied", "importEnvelope-denied")


def judge_failure(context: Context, attempt: Attempt) -> None:
    request, reply = attempt.request, attempt.step.reply
    if not request.outlook.unruled:
        code, refusals = outcome_of(reply), attempt.refusals()
        if reason := next((refusal for refusal in refusals if refusal.code == code), None):
            _check_right_code(context, attempt, reason)
        elif not attempt.may_fail_with(code):
            _blame_wrong_code(context, attempt, code, refusals)
        check_no_leak(context, request, reply["error"], "the error")
    context.audit.dues.write_failed()
    clause = "gate.fails-closed" if attempt.gate_broke else "write.atomic"
    confirm_write(context, attempt.step, request.writer, clause)


def _check_right_code(context: Context, attempt: Attempt, reason: Refusal) -> None:
    request, reply = attempt.request, attempt.step.reply
    check_code(context.judgement, reason.clause, reason.code, reply, reason.why)
    check_details(context, request, [attempt.after, attempt.before], reply["error"])
    if reason.code == "WRITE_DENIED" and request.op == "importEnvelope":
        context.audit.dues.owes(Owed("import.as-seed", _DENIED_IMPORT))
    elif reason.code == "WRITE_DENIED":
        context.audit.dues.owes(Owed("audit.denied", (f"{request.op}-denied",)))
    elif reason.code == "ENTRY_NOT_FOUND" and any(found.hidden for found in attempt.after.hits):
        context.judgement.test("visibility.targets")


def _blame_wrong_code(context: Context, attempt: Attempt, code: str, refusals: list[Refusal]) -> None:
    judgement, reply = context.judgement, attempt.step.reply
    clauses = blame.at_stake(context.model, attempt.request, attempt.after, code)
    if not refusals:
        fallback = "budget.hard" if code == "BUDGET_EXCEEDED" else "shape.result"
        judgement.fail(clauses[0] if clauses else fallback, "success", describe(reply))
        return
    # An input that only a SHOULD refuses may fail in any way without breaking a MUST.
    reason = min(refusals, key=lambda refusal: refusal.is_must)
    stumbled_on_the_way = code in _MATCH_CODES and clauses and not attempt.request.outlook.refusals
    if stumbled_on_the_way and not (reason.code in _MATCH_CODES and clauses[0] == "match.literal"):
        judgement.fail(clauses[0], f"{reason.code}, since {reason.why}", describe(reply))
    else:
        check_code(judgement, reason.clause, reason.code, reply, reason.why)
