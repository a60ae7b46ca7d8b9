"""Rules on a write that succeeded: it was allowed to, did what was asked, and says so truly."""

from __future__ import annotations

from dsh_conformance.oracle import blame, results
from dsh_conformance.oracle.approval import check_approval
from dsh_conformance.oracle.attempt import Attempt
from dsh_conformance.oracle.audit_dues import Written
from dsh_conformance.oracle.context import Context
from dsh_conformance.oracle.judgement import LostTrack, Said, show
from dsh_conformance.oracle.model.store import member
from dsh_conformance.oracle.outlook import Refusal
from dsh_conformance.oracle.results import EFFECT_CLAUSES, Change
from dsh_conformance.oracle.shapes import records
from dsh_conformance.oracle.state import check_budget_row, confirm_write
from dsh_conformance.vocabulary import ALLOWED, Json

_SUCCESS = Said("success")


def judge_success(context: Context, attempt: Attempt) -> None:
    request, result = attempt.request, attempt.step.reply["result"]
    refusals = [] if request.outlook.unruled else attempt.refusals()
    _check_permission(context, attempt, refusals)
    is_understood = not request.outlook.unruled and not request.outlook.refusals
    change = results.read_change(context, request.op, result) if is_understood else None
    if change is None:
        context.audit.dues.anything_may_follow()
        confirm_write(context, attempt.step, request.writer, None)
        return
    if not refusals:
        _note_what_was_tested(context, attempt)
    results.check_targets(context, request, attempt.after, change)
    _check_all_were_shown(context, attempt, change)
    _follow(context, attempt, change)
    if not refusals:
        _check_limits(context, attempt)
    if request.layer is not None and request.op not in ("seed", "importEnvelope"):
        _check_usage(context, attempt, result)


def _check_permission(context: Context, attempt: Attempt, refusals: list[Refusal]) -> None:
    judgement, request = context.judgement, attempt.request
    if refusals:
        reason = max(refusals, key=lambda refusal: refusal.is_must)
        judgement.codes.add((reason.code, "success"))
        further = (
            blame.overdrawn(context.model, request, attempt.after) if reason.clause == "budget.hard" else []
        )
        for clause in (reason.clause, *further):
            judgement.fail(clause, f"{reason.code}, since {reason.why}", _SUCCESS)
    if attempt.gate_broke:
        did = "threw" if attempt.step.call["gate"].get("throws") else f"answered {show(attempt.answer)}"
        judgement.fail("gate.fails-closed", f"a failure, since the gate {did}", _SUCCESS)
    if context.has_gate and (request.items or request.matches):
        times = len(attempt.approvals)
        judgement.check(
            "gate.once", times == 1, "the gate is asked once", Said(f"it was asked {times} times")
        )


def _note_what_was_tested(context: Context, attempt: Attempt) -> None:
    for code, clauses in blame.CLAUSES_BY_CODE.items():
        if not context.judgement.tested.issuperset(clauses):
            context.judgement.test(*blame.at_stake(context.model, attempt.request, attempt.after, code))


def _check_all_were_shown(context: Context, attempt: Attempt, change: Change) -> None:
    """Whatever went was in the payload, unless the store changed during approval."""
    known, foreseen = context.model.entries, attempt.before.targets or {}
    gone = [known[entry["id"]] for entry in change.gone if entry["id"] in known]
    if attempt.approvals and attempt.after is attempt.before and any(e["id"] not in foreseen for e in gone):
        check_approval(context, attempt.request, attempt.approvals[0], gone)


def _follow(context: Context, attempt: Attempt, change: Change) -> None:
    """Judge the new entries, take the write's account of itself into the model, and hold the store to it."""
    request, step, stored = attempt.request, attempt.step, context.model.entries
    repeats = blame.repeats_a_text(context.model, request)
    if repeats and len({entry["id"] for entry in change.made} - stored.keys()) < len(request.items):
        context.judgement.fail(
            "add.duplicates", "a new entry for each input, even with equal text", Said("fewer")
        )
        raise LostTrack
    results.check_made(context, request, step.reply["result"], change)
    results.apply_change(context, request.op, change)
    if audited := change.made if request.op == "replace" else change.gone + change.made:
        approved = bool(attempt.approvals) and attempt.answer == ALLOWED
        context.audit.dues.wrote(Written(request.op, request.writer.session, audited, approved))
    listed = member(step.entries, "result")
    clause = "replace.keeps" if request.op == "replace" else EFFECT_CLAUSES[request.op]
    if repeats and isinstance(listed, list) and len(listed) < len(stored):
        clause = "add.duplicates"
        context.unconfirmed.update({entry["id"]: clause for entry in change.made})
    confirm_write(context, step, request.writer, clause)


def _check_limits(context: Context, attempt: Attempt) -> None:
    for charge in attempt.after.charges:
        used, limit = context.model.used(charge.layer), context.model.limits[charge.layer]
        if used > max(limit, charge.used):
            context.judgement.fail("budget.hard", f"{'/'.join(charge.layer)} holds at most {limit}", used)


def _check_usage(context: Context, attempt: Attempt, result: Json) -> None:
    assert attempt.request.layer
    if context.judgement.check("shape.result", "usage" in result, "the result has `usage`", list(result)):
        for row in records(context.judgement, "budgetRow", [result["usage"]], "`usage`") or ():
            check_budget_row(context, "write.usage", attempt.request.layer, row)
