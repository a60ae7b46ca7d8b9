"""Rules on a store whose files were damaged, or marked as newer. They govern the rest of the case."""

from __future__ import annotations

from dsh_conformance.oracle.context import Context
from dsh_conformance.oracle.failures import check_code
from dsh_conformance.oracle.judgement import Said, describe, outcome_of
from dsh_conformance.oracle.model.store import member
from dsh_conformance.oracle.query_filter import Filter
from dsh_conformance.oracle.shapes import result_of
from dsh_conformance.oracle.transcript import Step
from dsh_conformance.vocabulary import WRITES, Reply
from dsh_fixtures.cases import Call

_READS = ("listEntries", "budgets", "auditList", "query")


def spoils(step: Step) -> bool:
    return step.call["op"] == "reopen" and ("damage" in step.call or bool(step.call.get("markNewer")))


def judge_spoiled(context: Context, steps: list[Step]) -> None:
    judgement, first = context.judgement, steps[0]
    if first.call.get("markNewer"):
        clause, lasting, code, why = (
            "store.newer",
            "store.newer",
            "STORE_UNSUPPORTED_VERSION",
            "the store is newer",
        )
    else:
        whole = first.call["damage"] == {"from": 0, "to": 1}
        clause, lasting = "store.corrupt" if whole else "store.damaged", "store.untouched"
        code, why = "STORE_CORRUPT", "the store's files are damaged"
    if not all(
        result_of(judgement, op, reply, clause) for op, reply in first.preparation.items() if op != "close"
    ):
        return
    refused = False
    for step, op, reply in ((each, *answer) for each in steps for answer in each.replies()):
        judgement.step = step.index
        if op == "reopen" and refused:
            clause, why = lasting, "the store was refused before, and is as it was"
        if "error" in reply:
            if outcome_of(reply) == code or (op != "close" and not refused) or op in ("reopen", *_READS):
                refused = check_code(judgement, clause, code, reply, why, path=None)
                if not refused:
                    return
        elif op in _READS:
            if clause == "store.newer" or not _is_true(
                context, step.call if op == "query" else {"op": op}, reply["result"]
            ):
                judgement.codes.add((code, "success"))
                judgement.fail(clause, f"{code}, since {why}", Said(f"{op} answered {_summary(reply)}"))
                return
            judgement.test(clause)
        elif op in WRITES:
            if clause != "store.damaged" and (refused or clause == "store.newer"):
                judgement.fail(lasting, f"{code}, since {why}", describe(reply))
            return


def _summary(reply: Reply) -> str:
    found = member(reply["result"], "entries") or reply["result"]
    return f"with {len(found)} items" if isinstance(found, list) else "as if all were well"


def _is_true(context: Context, call: Call, result: object) -> bool:
    """Whether a read gave what the store held before it was spoiled."""
    model, op = context.model, call["op"]
    if op == "query":
        result = member(result, "entries")
    if not isinstance(result, list) or not all(isinstance(item, dict) for item in result):
        return False
    if op == "budgets":
        return all(
            [row.get("used") for row in result if (row.get("track"), row.get("scope")) == layer]
            == [model.used(layer)]
            for layer in model.limits
        )
    if op == "auditList":
        return all(row in result for row in context.audit.rows or ())
    stored = [model.entries.get(str(entry.get("id")), {}) for entry in result]
    same = all(
        entry.get(name) == value or name in ("recallCount", "lastRecalled")
        for entry, before in zip(result, stored, strict=True)
        for name, value in before.items()
    )
    least = min(1, len(Filter(call).search(model).sure)) if op == "query" else len(model.entries)
    return same and all(stored) and len(result) >= least
