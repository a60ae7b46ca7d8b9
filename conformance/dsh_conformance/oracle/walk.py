"""Walks a transcript beside a model of the store, and hands each step to the rules for its op."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

from dsh_conformance.oracle import envelope, persistence, refused
from dsh_conformance.oracle.audit import AuditTrail
from dsh_conformance.oracle.audit_dues import Dues
from dsh_conformance.oracle.context import Context
from dsh_conformance.oracle.formats import Registry
from dsh_conformance.oracle.judgement import Judgement, LostTrack, Said, describe
from dsh_conformance.oracle.proposals import Proposals
from dsh_conformance.oracle.queries import judge_query
from dsh_conformance.oracle.shapes import result_of
from dsh_conformance.oracle.state import check_budget_report, confirm, listed_entries
from dsh_conformance.oracle.transcript import AUDIT_EVERYTHING, Step
from dsh_conformance.oracle.two_writers import judge_two_writers
from dsh_conformance.oracle.validation import judge_validate
from dsh_conformance.oracle.writes import judge_write
from dsh_conformance.vocabulary import CORE_WRITES, Reply

_READS = ("query", "listEntries", "budgets", "auditList")


def judge(steps: list[Step], *, now_ms: float, javascript: bool = False) -> Judgement:
    """Judge one case. The first step opens the store."""
    judgement = Judgement()
    context = Context(
        judgement, now_ms, javascript, steps[0].call.get("gate", True), AuditTrail(judgement, Dues(judgement))
    )
    for judgement.step, op, reply in _replies(steps):
        _check_convention(context, op, reply)
    with suppress(LostTrack):
        _Walk(context).through(steps)
    context.audit.dues.conclude()
    return judgement


def _replies(steps: list[Step]) -> Iterator[tuple[int | None, str, Reply]]:
    for step in steps:
        yield from ((step.index, op, reply) for op, reply in step.replies() if op != "sleep")
        yield from _replies(step.during)


def _check_convention(context: Context, op: str, reply: Reply) -> None:
    judgement = context.judgement
    judgement.calls += 1
    if "approvals" in reply and reply["approvals"] and op in _READS:
        judgement.fail("gate.once", f"{op} does not ask the gate", Said("it did"))
    if context.javascript and ("javascript" in reply or op in CORE_WRITES):
        expected = "reads return at once, and writes return a promise"
        judgement.check(
            "contract.javascript",
            "javascript" not in reply,
            expected,
            Said(f"{op}: {reply.get('javascript')}"),
        )


class _Walk:
    def __init__(self, context: Context) -> None:
        self.context = context
        self.registry = Registry(context)
        self.proposals = Proposals(context)

    def through(self, steps: list[Step]) -> None:
        if any(step.call.get("handle") for step in steps):
            judge_two_writers(self.context, steps)
            return
        for position, step in enumerate(steps):
            self.context.judgement.step = step.index
            if refused.spoils(step):
                refused.judge_spoiled(self.context, steps[position:])
                return
            self.step(step)
            self.context.audit.is_current = step.audit is not None

    def step(self, step: Step) -> None:
        context, op = self.context, step.call["op"]
        if "skipped" in step.reply and op == "formats.dispose":
            return
        if "skipped" in step.reply:
            context.judgement.fail("contract.answers", f"{op} returns or fails", describe(step.reply))
            raise LostTrack
        if op in CORE_WRITES:
            judge_write(context, step, self.step)
        elif op == "importEnvelope":
            with context.judgement.relabelled(envelope.import_clause):
                judge_write(context, step, self.step)
        elif op.startswith("formats."):
            self.registry.judge(step)
            return
        elif op in _OWN_AUDIT_READ:
            _OWN_AUDIT_READ[op](context, step)
            step = Step(step.call, step.index, budgets=step.budgets)
        else:
            self._other(step)
        if step.budgets is not None and result_of(context.judgement, "budgets", step.budgets):
            check_budget_report(context, step.budgets["result"])
        if step.audit is not None:
            context.audit.read(step.audit)

    def _other(self, step: Step) -> None:
        context, op, reply = self.context, step.call["op"], step.reply
        if op == "query":
            judge_query(context, step)
        elif op == "open":
            persistence.judge_open(context, step)
        elif op == "validate":
            judge_validate(context.judgement, step)
        elif op == "sleep":
            context.slept_ms += step.call["ms"]
        elif op == "listEntries":
            self._relist(reply, "query.read-only")
        elif op in ("propose", "decide"):
            self.proposals.judge(step)
            self._relist(step.entries, None)
        elif op == "auditList":
            self._list_audit(step.call.get("limit"), reply)
        elif result_of(context.judgement, op, reply) and op == "budgets":
            check_budget_report(context, reply["result"])

    def _relist(self, reply: Reply | None, clause: str | None) -> None:
        if reply is not None and (listed := listed_entries(self.context, reply)) is not None:
            confirm(self.context, listed, clause)

    def _list_audit(self, limit: object, reply: Reply) -> None:
        if limit == AUDIT_EVERYTHING:
            self.context.audit.read(reply)
        elif isinstance(limit, int) and limit > 0:
            self.context.audit.read_newest(reply, limit)


_OWN_AUDIT_READ = {
    "reopen": persistence.judge_reopen,
    "kill": persistence.judge_kill,
    "exportEnvelope": envelope.judge_export,
}
