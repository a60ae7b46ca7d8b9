"""Rules on an implementation's own document validator."""

from __future__ import annotations

from dsh_conformance.oracle.failures import check_code
from dsh_conformance.oracle.judgement import Judgement, describe, show
from dsh_conformance.oracle.rules.documents import faults
from dsh_conformance.oracle.transcript import Step

_CLAUSES = {"schema": "document.invalid", "prose": "document.prose"}


def judge_validate(judgement: Judgement, step: Step) -> None:
    # The schema's faults come first, and they are the ones that a MUST rests on.
    found = faults(step.call["kind"], step.call.get("input"))
    fault = next((fault for fault in found if fault.ground in _CLAUSES), None)
    if fault is not None:
        why = f"at {show(fault.pointer)}, {fault.rule[:200]}"
        check_code(judgement, _CLAUSES[fault.ground], "INVALID_INPUT", step.reply, why)
    elif not found:
        judgement.check("document.valid", "result" in step.reply, "it is accepted", describe(step.reply))
