"""Reads the reply to a call that a command served: a text for people, with no result and maybe no code."""

import re
from dataclasses import replace

from dsh_conformance.oracle.model.store import Model
from dsh_conformance.oracle.model.values import member
from dsh_conformance.oracle.transcript import Step
from dsh_fixtures.ledger import ERROR_CODES

# The protocol gives no method for these. On any other op the mark counts for nothing.
_COMMANDS = ("importEnvelope", "decide")


def is_prose(step: Step) -> bool:
    return step.reply.get("prose") is True and step.call["op"] in _COMMANDS


def leaves_code_open(step: Step) -> bool:
    """Whether a command failed, and its text does not settle the code."""
    return is_prose(step) and "error" in step.reply and _code_in(step) is None


def restated(step: Step, model: Model) -> Step:
    """The step with the code that its text names, or with the entries that have appeared as its result."""
    if not is_prose(step):
        return step
    if "error" in step.reply:
        return replace(step, reply={**step.reply, "error": {**step.reply["error"], "code": _code_in(step)}})
    listed = member(step.entries, "result")
    if not isinstance(listed, list):
        return step
    new = [entry for entry in listed if str(member(entry, "id")) not in model.entries]
    return replace(step, reply={**step.reply, "result": {"added": len(new), "entries": new}})


def _code_in(step: Step) -> str | None:
    error = step.reply["error"]
    named = set(re.findall(r"[A-Z_]+", f"{error.get('code')} {error.get('message')}")) & set(ERROR_CODES)
    return named.pop() if len(named) == 1 else None
