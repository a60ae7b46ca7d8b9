"""Checks, under the caller's clause, that an optional call left the store alone."""

from dsh_conformance.oracle.judgement import Judge
from dsh_conformance.oracle.rules import audit, listing
from dsh_conformance.oracle.transcript import Step
from dsh_conformance.oracle.wording import Phrase
from dsh_fixtures.clause_ids import ClauseId


def check_read_only(judge: Judge, step: Step, clause: ClauseId) -> None:
    judge.check(clause, not step.reply.get("approvals"), "the gate is not asked", Phrase("it was"))
    listing.check_listing(judge, step.entries, clause)
    if step.audit is not None:
        rows = audit.rows_left_by_last_call(judge, step.audit)
        judge.check(clause, not rows, "no new audit row", rows)
