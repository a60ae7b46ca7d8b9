"""Judges one write, from its input through approval to the state that it leaves."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from dsh_conformance.oracle import approval, blame, results
from dsh_conformance.oracle.audit import Owed, Written
from dsh_conformance.oracle.context import Context
from dsh_conformance.oracle.failures import check_code, check_details
from dsh_conformance.oracle.inputs import read_request
from dsh_conformance.oracle.judgement import LostTrack, Said, describe, outcome_of, show
from dsh_conformance.oracle.model import member
from dsh_conformance.oracle.outlook import Refusal, Request
from dsh_conformance.oracle.prediction import Prediction, predict
from dsh_conformance.oracle.shapes import records
from dsh_conformance.oracle.state import check_budget_row, confirm, listed_entries
from dsh_conformance.oracle.transcript import Step
from dsh_conformance.vocabulary import ALLOWED, DENIALS, Json

_AFTER_APPROVAL = {
    "budget.hard": "gate.recheck",
    "match.none": "gate.re-resolve",
    "match.many": "gate.re-resolve",
}


@dataclass
class Write:
    context: Context
    step: Step
    request: Request
    before: Prediction
    after: Prediction
    """The prediction once the gate has answered. It is `before` unless calls were made during approval."""
    approvals: list[Json]

    @classmethod
    def judge(cls, context: Context, step: Step, judge_step: Callable[[Step], None]) -> None:
        request = read_request(step.call)
        before = predict(context.model, request)
        write = cls(context, step, request, before, before, step.reply.get("approvals", []))
        write._check_asking()
        if step.during:
            write._follow_calls_during_approval(judge_step)
        if "error" in step.reply:
            write._judge_failure(step.reply["error"])
        else:
            write._judge_success(step.reply["result"])

    @property
    def _answer(self) -> object:
        script = self.step.call.get("gate", {"outcome": ALLOWED})
        return None if script.get("throws") else script.get("outcome")

    def _check_asking(self) -> None:
        context, request, before = self.context, self.request, self.before
        if request.outlook.unruled or not context.has_gate:
            return
        refusals = request.outlook.refusals + before.refusals
        approval.check_timing(context, refusals, self.step)
        if self.approvals:
            approval.check_no_leak(context, request, self.approvals[0].get("payload"), "the approval payload")
            if not refusals and (request.items or request.matches):
                sure = [found.sure[0] for found in before.hits if len(found.sure) == 1 == len(found.possible)]
                approval.check_approval(context, request, self.approvals[0], sure)

    def _follow_calls_during_approval(self, judge_step: Callable[[Step], None]) -> None:
        context = self.context
        first_look, *nested = self.step.during
        if (listed := listed_entries(context, first_look.reply)) is not None:
            confirm(context, listed, "gate.first")
        with context.judgement.relabelled(str):
            for step in nested:
                judge_step(step)
        self.after = predict(context.model, self.request)

    def _refusals(self) -> list[Refusal]:
        refusals = self.request.outlook.refusals + self.after.refusals
        if self.after is not self.before and not self.before.refusals:
            refusals = [
                refusal._replace(clause=_AFTER_APPROVAL[refusal.clause], why=f"after approval {refusal.why}")
                if refusal.clause in _AFTER_APPROVAL
                else refusal
                for refusal in refusals
            ]
        if self.approvals and self._answer in DENIALS:
            refusals.append(Refusal("gate.denied", "WRITE_DENIED", f"the gate answered {self._answer}"))
        return refusals

    def _gate_broke(self) -> bool:
        return bool(self.approvals) and self._answer != ALLOWED and self._answer not in DENIALS

    def _target_moved(self) -> bool:
        def versions(prediction: Prediction) -> list[object]:
            return [[(e["id"], e["version"], e["text"]) for e in found.possible] for found in prediction.hits]

        return self.after is not self.before and versions(self.after) != versions(self.before)

    def _judge_failure(self, error: Json) -> None:
        context, request = self.context, self.request
        if not request.outlook.unruled:
            self._check_reason(error)
            approval.check_no_leak(context, request, error, "the error")
        context.audit.write_failed()
        self._confirm("gate.fails-closed" if self._gate_broke() else "write.atomic")

    def _check_reason(self, error: Json) -> None:
        context, request, reply = self.context, self.request, self.step.reply
        code, refusals = outcome_of(reply), self._refusals()
        if matching := [refusal for refusal in refusals if refusal.code == code]:
            check_code(context.judgement, matching[0].clause, code, reply, matching[0].why)
            check_details(context, request, [self.after, self.before], error)
            self._note_right_refusal(code)
            return
        open_codes = request.outlook.open_codes | self.before.open_codes | self.after.open_codes
        if code in open_codes or any(refusal.code == code for refusal in self.before.refusals):
            return
        if self._gate_broke() or request.outlook.may_fail_anyhow:
            return
        if self._target_moved() and not self.after.refusals and self._answer == ALLOWED:
            return
        if refusals and code in ("ENTRY_NOT_FOUND", "AMBIGUOUS_MATCH") and not request.outlook.refusals:
            # The store stumbled over a match before it came to the true reason.
            clauses = blame.at_stake(context, request, self.after, code)
            if clauses and (
                code == "AMBIGUOUS_MATCH"
                or clauses[0] == "match.exact"
                or not self.after.refusals
                or self.after.targets
            ):
                context.judgement.fail(
                    clauses[0], f"{refusals[0].code}, since {refusals[0].why}", describe(reply)
                )
                return
        if refusals:
            refusal = min(refusals, key=lambda refusal: refusal.is_must)
            check_code(context.judgement, refusal.clause, refusal.code, reply, refusal.why)
            return
        clauses = blame.at_stake(context, request, self.after, code)
        fallback = "budget.hard" if code == "BUDGET_EXCEEDED" else "shape.result"
        context.judgement.fail(clauses[0] if clauses else fallback, "success", describe(reply))

    def _note_right_refusal(self, code: str) -> None:
        context, request = self.context, self.request
        if code == "WRITE_DENIED" and request.op == "importEnvelope":
            context.audit.owes(
                Owed("import.as-seed", ("seed-denied", "import-denied", "importEnvelope-denied"))
            )
        elif code == "WRITE_DENIED":
            context.audit.owes(Owed("audit.denied", (f"{request.op}-denied",)))
        elif code == "ENTRY_NOT_FOUND" and any(found.hidden for found in self.after.hits):
            context.judgement.test("visibility.targets")

    def _judge_success(self, result: Json) -> None:
        context, request = self.context, self.request
        judgement, outlook = context.judgement, request.outlook
        refusals = [] if outlook.unruled else self._refusals()
        self._check_permission(refusals)
        understood = not outlook.unruled and not outlook.refusals
        change = results.read_change(context, request.op, result) if understood else None
        if change is None:
            context.audit.anything_may_follow()
            self._confirm(None)
            return
        if not refusals:
            for code, clauses in blame.CLAUSES_BY_CODE.items():
                if not judgement.tested.issuperset(clauses):
                    judgement.test(*blame.at_stake(context, request, self.after, code))
        repeats = blame.repeats_a_text(context.model, request)
        if repeats and any(entry["id"] in context.model.entries for entry in change.made):
            judgement.fail("add.duplicates", "a second entry with the same text", Said("the first one again"))
            raise LostTrack
        used = {charge.layer: charge.used for charge in self.after.charges}
        results.check_targets(context, request, self.after, change)
        self._check_all_were_shown(change)
        results.check_made(context, request, result, change)
        results.apply_change(context, request.op, change)
        approved = bool(self.approvals) and self._answer == ALLOWED
        audited = change.made if request.op == "replace" else change.gone + change.made
        if audited:
            context.audit.wrote(Written(request.op, request.writer.session, audited, approved))
        unchanged = "replace.keeps" if request.op == "replace" else results.EFFECT_CLAUSES[request.op]
        self._confirm("add.duplicates" if repeats and self._lost_a_twin() else unchanged)
        for layer, before in used.items():
            after, limit = context.model.used(layer), context.model.limits[layer]
            if after > max(limit, before) and not refusals:
                judgement.fail("budget.hard", f"{'/'.join(layer)} holds at most {limit}", after)
        self._check_usage(result)

    def _lost_a_twin(self) -> bool:
        listed = member(self.step.entries, "result")
        return isinstance(listed, list) and len(listed) < len(self.context.model.entries)

    def _check_permission(self, refusals: list[Refusal]) -> None:
        context, request, reply = self.context, self.request, self.step.reply
        judgement = context.judgement
        if refusals:
            refusal = max(refusals, key=lambda refusal: refusal.is_must)
            judgement.codes.add((refusal.code, "success"))
            clauses = [refusal.clause]
            if refusal.clause == "budget.hard":
                clauses += blame.overdrawn(context.model, request, self.after)
            for clause in clauses:
                judgement.fail(clause, f"{refusal.code}, since {refusal.why}", describe(reply))
        if self._gate_broke():
            did = "threw" if self.step.call["gate"].get("throws") else f"answered {show(self._answer)}"
            judgement.fail("gate.fails-closed", f"a failure, since the gate {did}", describe(reply))
        if context.has_gate and (request.items or request.matches):
            times = len(self.approvals)
            judgement.check(
                "gate.once", times == 1, "the gate is asked once", Said(f"it was asked {times} times")
            )

    def _check_all_were_shown(self, change: results.Change) -> None:
        """Whatever went was in the payload, unless it changed during approval."""
        known = self.context.model.entries
        if self.approvals and self.after is self.before and change.gone:
            gone = [known[entry["id"]] for entry in change.gone if entry["id"] in known]
            if any(entry["id"] not in (self.before.targets or {}) for entry in gone):
                approval.check_approval(self.context, self.request, self.approvals[0], gone)

    def _check_usage(self, result: Json) -> None:
        context, layer = self.context, self.request.layer
        if layer is None or self.request.op in ("seed", "importEnvelope"):
            return
        if context.judgement.check("shape.result", "usage" in result, "the result has `usage`", list(result)):
            for row in records(context.judgement, "budgetRow", [result["usage"]], "`usage`") or ():
                check_budget_row(context, "write.usage", layer, row)

    def _confirm(self, clause: str | None) -> None:
        context = self.context
        listed = None if self.step.entries is None else listed_entries(context, self.step.entries)
        if listed is not None:
            confirm(context, listed, clause, self.request.writer)
        elif clause is None:
            raise LostTrack
        elif context.unconfirmed.get(None) != "write.atomic":
            context.unconfirmed[None] = clause
