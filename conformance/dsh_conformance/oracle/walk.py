"""Walks a transcript beside a model of the store, and hands each step to the rules for its op."""

from collections.abc import Iterator

from dsh_conformance.oracle.judgement import Judge, Judgement, LostTrack
from dsh_conformance.oracle.model.clock import Clock
from dsh_conformance.oracle.model.store import Model
from dsh_conformance.oracle.model.trail import Trail
from dsh_conformance.oracle.rules import (
    audit,
    budgets,
    callers,
    documents,
    envelope,
    gate,
    host,
    listing,
    queries,
    shapes,
)
from dsh_conformance.oracle.rules.formats import Registry
from dsh_conformance.oracle.rules.proposals import Proposals
from dsh_conformance.oracle.rules.storage import crashes, damage, full_disk, opening, two_writers
from dsh_conformance.oracle.rules.storage.recovery import State
from dsh_conformance.oracle.transcript import NoReply, Step
from dsh_conformance.oracle.walk_together import judge_together
from dsh_conformance.oracle.walk_write import judge_write
from dsh_conformance.vocabulary import WRITES

_NO_CALLS = ("sleep", "together", "clock")
# These judge the audit rows that follow them under clauses of their own.
_WITH_OWN_AUDIT = {
    "reopen": opening.check_reopened,
    "kill": crashes.check_after_kill,
    "exportEnvelope": envelope.check_export,
}


def judge_case(steps: list[Step], *, now_ms: float, javascript: bool = False) -> Judgement:
    """Judge one case. The first step opens the store, which has a gate if it was given budgets."""
    replies = [(step.index, op, reply) for step in _with_nested(steps) for op, reply in step.replies()]
    judgement = Judgement(calls=sum(op not in _NO_CALLS for _, op, _ in replies))
    judge = Judge(judgement, Model(), Trail(), Clock(now_ms), javascript, "budgets" in steps[0].call)
    gate.check_reads_do_not_ask(judge, replies)
    for index, op, reply in replies if javascript else ():
        shapes.check_convention(judge.at(index), op, reply)
    host.check_logs(judge, steps)
    try:
        if any(step.call.get("handle") for step in steps):
            two_writers.check_case(judge, steps)
        else:
            _Walk().through(judge, steps)
    except LostTrack as lost:
        judge.blocked(str(lost))
    audit.check_rows_of_failures(judge)
    return judge.judgement


def judge_no_reply(event: NoReply) -> Judgement:
    """Judge a case that ended when the store crashed or hung."""
    judge = Judge(Judgement(), Model(), Trail(), Clock(0), False, False, event.step)
    if not any(area.check_no_reply(judge, event) for area in (two_writers, callers, crashes)):
        shapes.fail_no_reply(judge, event)
    return judge.judgement


def _with_nested(steps: list[Step]) -> Iterator[Step]:
    for step in steps:
        yield step
        yield from _with_nested(step.during + step.together)


class _Walk:
    def __init__(self) -> None:
        self._registry = Registry()
        self._proposals = Proposals()
        self._snapshots = host.Snapshots()

    def through(self, judge: Judge, steps: list[Step]) -> None:
        for position, step in enumerate(steps):
            if damage.spoils(step):
                damage.check_spoiled(judge.at(step.index), steps[position:])
                return
            judge = callers.judge_from(judge, step)
            if step.call.get("close") and step.together:
                callers.check_closed_meanwhile(judge.at(step.index), step, steps[position + 1])
                return
            before = State.of(judge) if step.aftermaths else None
            self._step(judge.at(step.index), step)
            if before:
                full_disk.check_trials(judge.at(step.index), step, before)
                crashes.check_crash_points(judge.at(step.index), step, before)
            judge.trail.is_current = step.audit is not None

    def _step(self, judge: Judge, step: Step) -> None:
        op = step.call["op"]
        if op in ("openAnother", "clock"):
            return
        if "skipped" in step.reply or (op == "together" and not step.together):
            if op == "formats.dispose":
                return
            shapes.fail_skipped(judge, step)
            raise LostTrack
        if op.startswith("formats."):
            self._registry.check(judge, step)
            return
        if op == "assemblePrompt":
            self._snapshots.check(judge, step)
            return
        if op == "together":
            judge_together(judge, step)
            return
        if op in _WITH_OWN_AUDIT:
            _WITH_OWN_AUDIT[op](judge, step)
        else:
            self._call(judge, step)
        if step.budgets is not None:
            budgets.check_reply(judge, step.budgets)
        if step.audit is not None and op not in _WITH_OWN_AUDIT:
            audit.check_trail(judge, step.audit)

    def _call(self, judge: Judge, step: Step) -> None:
        op = step.call["op"]
        if op in WRITES and host.may_never_approve(step.call):
            host.check_refused(judge, step)
        elif op in WRITES:
            # Calls made during an import's approval keep their own clauses.
            own = judge.under(envelope.import_clause) if op == "importEnvelope" else judge
            judge_write(own, step, lambda nested: self._step(judge, nested))
        elif op == "query":
            queries.check_query(judge, step)
        elif op == "listEntries":
            queries.check_listing(judge, step.reply)
        elif op == "budgets":
            budgets.check_reply(judge, step.reply)
        elif op == "auditList":
            audit.check_page(judge, step.call.get("limit"), step.reply)
        elif op == "open":
            opening.check_new(judge, step)
        elif op == "validate":
            documents.check_validator(judge, step)
        elif op == "sleep":
            judge.clock.slept_ms += step.call["ms"]
        elif op in ("propose", "decide"):
            self._proposals.check(judge, step)
            listing.check_listing(judge, step.entries, None)
        else:
            shapes.succeeded(judge, op, step.reply)
