"""Rules on asking the gate: when, with what, and what must stay out of it."""

from __future__ import annotations

import json
import re

from dsh_conformance.oracle.context import Context
from dsh_conformance.oracle.judgement import Said, outcome_of, show
from dsh_conformance.oracle.model.store import member, writer_of
from dsh_conformance.oracle.model.text import tidied, units
from dsh_conformance.oracle.outlook import Refusal, Request
from dsh_conformance.oracle.transcript import Step
from dsh_conformance.vocabulary import Entry, Json

WHOLE_TARGET_UNITS = 300
_START_OF_TARGET = 20
# A shorter text could turn up in a message by chance.
_SHORTEST_SECRET = 8
_START_OF_SECRET = 100
_LAYOUT_WORDS = "from true false null entry entries notes"


def check_timing(context: Context, refusals: list[Refusal], step: Step) -> None:
    """A write that is bound to fail does so before anyone is asked."""
    outcome = outcome_of(step.reply)
    # A store that does not see the fault at all has broken another clause, and that is the one finding.
    noticed = [
        refusal
        for refusal in refusals
        if refusal.code != "WRITE_REQUIRES_AGENT"
        and (refusal.code == outcome or (refusal.is_must and (outcome != "success" or step.during)))
    ]
    if noticed:
        only_budget = all(refusal.code == "BUDGET_EXCEEDED" for refusal in refusals)
        clause = "gate.precheck" if only_budget else "gate.no-futile-ask"
        expected = f"the gate is not asked, since {noticed[0].why}"
        context.judgement.check(clause, not step.reply.get("approvals"), expected, Said("it was asked"))


def check_approval(context: Context, request: Request, approval: Json, targets: list[Entry]) -> None:
    """The approver sees who writes, each new text, and each text that would go."""
    judgement, write = context.judgement, approval.get("write")
    judgement.check(
        "contract.answers", writer_of(write) == request.writer, "the gate gets the call's write", write
    )
    shown = member(approval.get("payload"), "text")
    if not isinstance(shown, str):
        judgement.fail("gate.payload", "a payload with a string `text`", approval.get("payload"))
        return
    wanted = [item["text"] for item in request.items]
    for target in targets:
        text = target["text"]
        may_be_cut = request.op == "consolidate" and units(text) > WHOLE_TARGET_UNITS
        wanted.append(text[:_START_OF_TARGET] if may_be_cut else text)
    position = 0
    for text in wanted:
        # A batch is mostly shown in order, so searching onward keeps a large one linear.
        position = max(shown.find(text, position), 0)
        if not position and text not in shown and tidied(text) not in tidied(shown):
            judgement.fail("gate.payload", f"the payload's text holds {show(text)}", shown)
            return
    judgement.test("gate.payload")
    if request.op == "replace":
        judgement.check("gate.labels", "from:" in shown and "to:" in shown, "the labels from: and to:", shown)


def _spelled(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def check_no_leak(context: Context, request: Request, exposed: object, where: str) -> None:
    """No text that the writer cannot see is in an error or a payload."""
    model = context.model
    hidden = [
        entry["text"]
        for entry in model.entries.values()
        if len(entry["text"]) >= _SHORTEST_SECRET and model.sees(request.writer, entry) is False
    ]
    if not hidden:
        return
    context.judgement.test("visibility.no-interference")
    spelled = _spelled(exposed)
    for text in hidden:
        if _spelled(text[:_START_OF_SECRET])[1:-1] in spelled and _has_a_word_of_its_own(
            context, request, text
        ):
            expected = f"{where} does not show {show(text, 80)}, which the writer cannot see"
            context.judgement.fail("visibility.no-interference", expected, exposed)


def _has_a_word_of_its_own(context: Context, request: Request, text: str) -> bool:
    """Whether a text could not have been put together from the layout and what the writer may see."""
    model = context.model
    visible = [e["text"] for e in model.entries.values() if model.sees(request.writer, e) is not False]
    allowed = tidied(f"{_spelled([request.call, visible])} {_LAYOUT_WORDS}").lower()
    return any(word not in allowed for word in re.findall(r"\w{4,}", tidied(text[:_START_OF_SECRET]).lower()))
