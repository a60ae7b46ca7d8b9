"""The rule on deciding proposals. What a decision does to the entries is open."""

from dataclasses import dataclass, field

from dsh_conformance.oracle.judgement import Judge, LostTrack
from dsh_conformance.oracle.model import prose
from dsh_conformance.oracle.model.request import Refusal
from dsh_conformance.oracle.model.text import units
from dsh_conformance.oracle.model.values import member
from dsh_conformance.oracle.rules import shapes
from dsh_conformance.oracle.transcript import Step
from dsh_conformance.oracle.wording import describe, outcome_of

_NOT_PENDING = Refusal("proposal.pending", "PROPOSAL_NOT_FOUND", "no such proposal is pending")


@dataclass
class Proposals:
    pending: list[object] = field(default_factory=list)
    longest_text: int = 0

    def check(self, judge: Judge, step: Step) -> None:
        step = prose.restated(step, judge.model)
        call, reply, proposal = step.call, step.reply, step.call.get("proposal")
        judge.trail.unread.allows_anything = True
        if call["op"] == "propose":
            made, actual = member(reply.get("result"), "id"), reply.get("result", describe(reply))
            judge.check("proposal.pending", made is not None, "a proposal with an id", actual)
            self.pending.append(made)
            self.longest_text = max(self.longest_text, units(str(member(call.get("input"), "text"))))
        elif call.get("decision") not in ("approved", "dismissed"):
            if "result" in reply and proposal in self.pending:
                self.pending.remove(proposal)
        elif proposal in self.pending:
            if self._found_no_room(judge, step):
                raise LostTrack
            shapes.succeeded(judge, "deciding a pending proposal", reply, "proposal.pending")
            self.pending.remove(proposal)
        elif proposal and isinstance(proposal, str | int):
            if not prose.is_prose(step):
                shapes.check_code(judge, _NOT_PENDING, reply, id=proposal)
            else:
                holds = prose.leaves_code_open(step) or outcome_of(reply) == _NOT_PENDING.code
                judge.check("proposal.pending", holds, _NOT_PENDING.expectation, describe(reply))

    def _found_no_room(self, judge: Judge, step: Step) -> bool:
        """Approving may store the text, in any layer. Whether the proposal then stays pending is open."""
        model = judge.model
        is_tight = any(model.used(layer) + self.longest_text > limit for layer, limit in model.limits.items())
        says_so = outcome_of(step.reply) == "BUDGET_EXCEEDED" or prose.leaves_code_open(step)
        return step.call["decision"] == "approved" and is_tight and says_so
