"""Follows one write from its input, through approval, to its outcome."""

from __future__ import annotations

from collections.abc import Callable

from dsh_conformance.oracle import approval
from dsh_conformance.oracle.attempt import Attempt
from dsh_conformance.oracle.context import Context
from dsh_conformance.oracle.inputs import read_request
from dsh_conformance.oracle.judgement import Said, outcome_of
from dsh_conformance.oracle.prediction import predict
from dsh_conformance.oracle.state import confirm, listed_entries
from dsh_conformance.oracle.transcript import Step
from dsh_conformance.oracle.write_failure import judge_failure
from dsh_conformance.oracle.write_success import judge_success
from dsh_conformance.vocabulary import ALLOWED


def judge_write(context: Context, step: Step, judge_step: Callable[[Step], None]) -> None:
    request = read_request(step.call)
    before = predict(context.model, request)
    attempt = Attempt(step, request, before, after=before)
    if context.has_gate and not request.outlook.unruled:
        _check_asking(context, attempt)
    if step.during:
        first_look, *nested = step.during
        if (listed := listed_entries(context, first_look.reply)) is not None:
            confirm(context, listed, "gate.first")
        # Calls made during an import's approval keep their own clauses.
        with context.judgement.relabelled(None):
            for nested_step in nested:
                judge_step(nested_step)
        attempt.after = predict(context.model, request)
    (judge_failure if "error" in step.reply else judge_success)(context, attempt)


def _check_asking(context: Context, attempt: Attempt) -> None:
    request, before = attempt.request, attempt.before
    refusals = request.outlook.refusals + before.refusals
    approval.check_timing(context, refusals, attempt.step)
    if len(attempt.approvals) > 1 and attempt.answer != ALLOWED:
        context.judgement.fail("gate.once", "the gate's first answer stands", Said("it was asked again"))
    for first in attempt.approvals[:1]:
        approval.check_no_leak(context, request, first.get("payload"), "the approval payload")
        # A store that was going to refuse the write anyway may have no targets to show.
        is_doomed = (
            refusals or outcome_of(attempt.step.reply) in before.open_codes | request.outlook.open_codes
        )
        if not is_doomed and (request.items or request.matches):
            sure = [found.sure[0] for found in before.hits if len(found.sure) == 1 == len(found.possible)]
            approval.check_approval(context, request, first, sure)
