"""The rule on deciding proposals. What a decision does to the entries is open."""

from __future__ import annotations

from dataclasses import dataclass, field

from dsh_conformance.oracle.judgement import Judge
from dsh_conformance.oracle.model.request import Refusal
from dsh_conformance.oracle.model.values import member
from dsh_conformance.oracle.rules import shapes
from dsh_conformance.oracle.transcript import Step
from dsh_conformance.oracle.wording import describe

_NOT_PENDING = Refusal("proposal.pending", "PROPOSAL_NOT_FOUND", "no such proposal is pending")


@dataclass
class Proposals:
    pending: list[object] = field(default_factory=list)

    def check(self, judge: Judge, step: Step) -> None:
        call, reply, proposal = step.call, step.reply, step.call.get("proposal")
        judge.trail.unread.allows_anything = True
        if call["op"] == "propose":
            made, actual = member(reply.get("result"), "id"), reply.get("result", describe(reply))
            judge.check("proposal.pending", made is not None, "a proposal with an id", actual)
            self.pending.append(made)
        elif call.get("decision") not in ("approved", "dismissed"):
            if "result" in reply and proposal in self.pending:
                self.pending.remove(proposal)
        elif proposal in self.pending:
            shapes.succeeded(judge, "deciding a pending proposal", reply, "proposal.pending")
            self.pending.remove(proposal)
        elif proposal and isinstance(proposal, str | int):
            shapes.check_code(judge, _NOT_PENDING, reply, id=proposal)
