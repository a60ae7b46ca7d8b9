"""Follows one write from its input, through approval, to its outcome, and calls on each area's rules."""

from collections.abc import Callable

from dsh_conformance.oracle.judgement import Judge
from dsh_conformance.oracle.model import prose
from dsh_conformance.oracle.model.attempt import Attempt
from dsh_conformance.oracle.model.request import Refusal
from dsh_conformance.oracle.rules import (
    audit,
    budgets,
    entries,
    gate,
    input,
    match,
    shapes,
    visibility,
    writes,
)
from dsh_conformance.oracle.simulation import predict, read_request
from dsh_conformance.oracle.transcript import Step
from dsh_conformance.oracle.wording import describe, or_else, outcome_of
from dsh_fixtures.clause_ids import ClauseId

_CODES = {"ENTRY_NOT_FOUND", "AMBIGUOUS_MATCH", "BUDGET_EXCEEDED", "INVALID_INPUT"}


def judge_write(judge: Judge, step: Step, judge_nested: Callable[[Step], None]) -> None:
    request = read_request(step.call)
    before = predict(judge.model, request)
    attempt = Attempt(step, request, before, after=before)
    if judge.has_gate and not request.is_unruled:
        gate.check_asking(judge, attempt)
    if step.during:
        first_look, *nested = step.during
        gate.check_not_yet_written(judge, first_look.reply)
        for nested_step in nested:
            judge_nested(nested_step)
        attempt.after = predict(judge.model, request)
    judge_outcome(judge, attempt)
    if "result" in step.reply and not request.is_unruled and not request.refusals:
        writes.check_usage(judge, attempt)


def judge_outcome(judge: Judge, attempt: Attempt) -> None:
    attempt.step = prose.restated(attempt.step, judge.model)
    request, step = attempt.request, attempt.step
    refusals = [] if request.is_unruled else request.refusals + gate.refusals_once_answered(attempt)
    (_judge_failure if "error" in step.reply else _judge_success)(judge, attempt, refusals)


def _forbidding(judge: Judge, attempt: Attempt, code: str) -> list[ClauseId]:
    """The clauses that forbid this write to fail with this code, the most telling first."""
    model, request = judge.model, attempt.request
    if code == "ENTRY_NOT_FOUND":
        return match.forbidding_a_miss(model, request, attempt.after)
    if code == "AMBIGUOUS_MATCH":
        return match.forbidding_ambiguity(model, request, attempt.after)
    if code == "BUDGET_EXCEEDED":
        return budgets.forbidding_refusal(model, request, attempt.after)
    if code == "INVALID_INPUT":
        return [
            *entries.forbidding_refusal_of_keys(request),
            *input.forbidding_refusal(request),
            *entries.forbidding_refusal_of_tags(request),
            *writes.forbidding_refusal(model, request),
        ]
    return gate.forbidding_denial() if code == "WRITE_DENIED" else []


def _judge_failure(judge: Judge, attempt: Attempt, refusals: list[Refusal]) -> None:
    """A write that failed had a reason, gave that reason's code, and changed nothing."""
    request, step = attempt.request, attempt.step
    if not request.is_unruled:
        code = outcome_of(step.reply)
        fitting = refusals if prose.leaves_code_open(step) else [r for r in refusals if r.code == code]
        if reason := next(iter(fitting), None):
            _check_right_code(judge, attempt, reason)
        elif not _is_left_open(attempt, code):
            _fail_wrong_code(judge, attempt, code, refusals)
        visibility.check_no_leak(judge, request, step.reply["error"], "the error")
        entries.check_own_directory(judge, attempt, changed=[])
    audit.expect_no_success_row(judge)
    if gate.broke(attempt):
        gate.check_failed_closed(judge, attempt)
    else:
        writes.check_nothing_changed(judge, step)


def _is_left_open(attempt: Attempt, code: str) -> bool:
    return (
        code in attempt.open_codes
        or any(refusal.code == code for refusal in attempt.before.refusals)
        or (prose.leaves_code_open(attempt.step) and bool(attempt.open_codes or attempt.before.refusals))
        or attempt.request.may_fail_anyhow
        or gate.allows_any_failure(attempt)
    )


def _check_right_code(judge: Judge, attempt: Attempt, reason: Refusal) -> None:
    reply = attempt.step.reply
    if prose.is_prose(attempt.step):
        judge.test(reason.clause)
        if reason.code == "WRITE_DENIED":
            audit.expect_denial(judge, attempt.request)
        return
    shapes.check_code(judge, reason, reply)
    shapes.check_write_details(judge, attempt.request, reply["error"])
    details = shapes.details_of(reply["error"])
    if reason.code == "ENTRY_NOT_FOUND":
        match.note_no_false_hit(judge, attempt)
    elif reason.code == "AMBIGUOUS_MATCH":
        match.check_candidates(judge, attempt, details)
        match.note_no_false_hit(judge, attempt)
    elif reason.code == "BUDGET_EXCEEDED":
        budgets.check_details(judge, attempt, details)
        judge.test(*budgets.forbidding_success(judge.model, attempt, reason))
    elif reason.code == "WRITE_DENIED":
        gate.check_denial(judge, attempt, details)
        audit.expect_denial(judge, attempt.request)


def _fail_wrong_code(judge: Judge, attempt: Attempt, code: str, refusals: list[Refusal]) -> None:
    reply, clauses = attempt.step.reply, _forbidding(judge, attempt, code)
    if refusals:
        # An input that only a SHOULD refuses may fail in any way without breaking a MUST.
        reason = min(refusals, key=lambda refusal: refusal.is_must)
        reason = reason._replace(why=reason.why + or_else(attempt.open_codes - {reason.code}))
        if not attempt.request.refusals and match.went_wrong_first(code, clauses, reason):
            judge.fail(clauses[0], reason.expectation, describe(reply))
        else:
            shapes.check_code(judge, reason, reply)
    elif clauses:
        judge.fail(clauses[0], f"success{or_else(attempt.open_codes)}", describe(reply))
    elif code == "BUDGET_EXCEEDED":
        budgets.fail_needless_refusal(judge, reply)
    else:
        shapes.fail_valid_call(judge, attempt.request.op, attempt.open_codes, reply)


def _judge_success(judge: Judge, attempt: Attempt, refusals: list[Refusal]) -> None:
    """A write that succeeded was allowed to, did what was asked, and says so truly."""
    request, step = attempt.request, attempt.step
    if refusals:
        reason = max(refusals, key=lambda refusal: refusal.is_must)
        shapes.check_code(judge, reason, step.reply)
        for clause in budgets.forbidding_success(judge.model, attempt, reason):
            judge.fail(clause, reason.expectation, describe(step.reply))
    gate.check_approved(judge, attempt)
    is_understood = not request.is_unruled and not request.refusals
    change = shapes.read_change(judge, request.op, step.reply["result"], request) if is_understood else None
    if change is None:
        judge.trail.unread.allows_anything = True
        writes.check_unknown_effect(judge, attempt)
        return
    if not refusals:
        for code in _CODES - attempt.open_codes:
            judge.test(*_forbidding(judge, attempt, code))
    match.check_only_hits_went(judge, attempt, change)
    entries.check_own_directory(judge, attempt, change.gone)
    writes.check_targets(judge, attempt, change)
    gate.check_all_were_shown(judge, attempt, change)
    writes.check_new_entries(judge, attempt, change)
    writes.apply(judge, request, change)
    audit.expect_write(judge, attempt, change)
    writes.check_effect(judge, attempt, change)
    if not refusals:
        budgets.check_within_limits(judge, attempt.after)
