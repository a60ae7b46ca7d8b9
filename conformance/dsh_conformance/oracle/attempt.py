"""One write as it went: what was asked, what the gate said, and what the rules therefore call for."""

from __future__ import annotations

from dataclasses import dataclass

from dsh_conformance.oracle.outlook import Refusal, Request
from dsh_conformance.oracle.prediction import Prediction
from dsh_conformance.oracle.transcript import Step
from dsh_conformance.vocabulary import ALLOWED, DENIALS, Json

_AFTER_APPROVAL = {
    "budget.hard": "gate.recheck",
    "match.none": "gate.re-resolve",
    "match.many": "gate.re-resolve",
}


@dataclass
class Attempt:
    step: Step
    request: Request
    before: Prediction
    after: Prediction
    """The prediction once the gate has answered. It is `before` unless calls were made during approval."""

    @property
    def approvals(self) -> list[Json]:
        approvals: list[Json] = self.step.reply.get("approvals", [])
        return approvals

    @property
    def answer(self) -> object:
        script = self.step.call.get("gate", {"outcome": ALLOWED})
        return None if script.get("throws") else script.get("outcome")

    @property
    def gate_broke(self) -> bool:
        return bool(self.approvals) and self.answer != ALLOWED and self.answer not in DENIALS

    @property
    def target_moved(self) -> bool:
        """Whether, after approval, each match still has one hit, but not every hit is as it was."""
        if self.after is self.before or any(
            refusal.code != "BUDGET_EXCEEDED" for refusal in self.after.refusals
        ):
            return False
        return [found.possible for found in self.after.hits] != [found.possible for found in self.before.hits]

    def refusals(self) -> list[Refusal]:
        """Every reason why the write had to fail."""
        found = self.after.refusals
        if self.after is not self.before and not self.before.refusals:
            found = [Refusal(_AFTER_APPROVAL[r.clause], r.code, f"after approval {r.why}") for r in found]
        refusals = self.request.outlook.refusals + found
        if self.approvals and self.answer in DENIALS:
            refusals.append(Refusal("gate.denied", "WRITE_DENIED", f"the gate answered {self.answer}"))
        return refusals

    def may_fail_with(self, code: str) -> bool:
        """Whether an open choice allows this failure."""
        outlook = self.request.outlook
        return (
            any(code in each.open_codes for each in (outlook, self.before, self.after))
            or any(refusal.code == code for refusal in self.before.refusals)
            or outlook.may_fail_anyhow
            or self.gate_broke
            or (self.target_moved and self.answer == ALLOWED)
        )
