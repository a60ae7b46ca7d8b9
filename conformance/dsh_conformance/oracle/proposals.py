"""The rule on deciding proposals. What a decision does to the entries is open."""

from __future__ import annotations

from dataclasses import dataclass, field

from dsh_conformance.oracle.context import Context
from dsh_conformance.oracle.failures import check_code
from dsh_conformance.oracle.judgement import describe
from dsh_conformance.oracle.model.store import member
from dsh_conformance.oracle.shapes import result_of
from dsh_conformance.oracle.transcript import Step

CLAUSE = "proposal.pending"


@dataclass
class Proposals:
    context: Context
    pending: list[object] = field(default_factory=list)

    def judge(self, step: Step) -> None:
        judgement, call, reply = self.context.judgement, step.call, step.reply
        self.context.audit.dues.anything_may_follow()
        proposal = call.get("proposal")
        if call["op"] == "propose":
            made = member(reply.get("result"), "id")
            judgement.check(
                CLAUSE, made is not None, "a proposal with an id", reply.get("result", describe(reply))
            )
            self.pending.append(made)
        elif call.get("decision") not in ("approved", "dismissed"):
            if "result" in reply and proposal in self.pending:
                self.pending.remove(proposal)
        elif proposal in self.pending:
            result_of(judgement, "deciding a pending proposal", reply, CLAUSE)
            self.pending.remove(proposal)
        elif proposal and isinstance(proposal, str | int):
            check_code(
                judgement, CLAUSE, "PROPOSAL_NOT_FOUND", reply, "no such proposal is pending", id=proposal
            )
