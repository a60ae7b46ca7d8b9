"""Rules on a store whose files were damaged, or marked as newer. They govern the rest of the case."""

from dsh_conformance.oracle.judgement import Judge
from dsh_conformance.oracle.model.query import Query
from dsh_conformance.oracle.model.request import Refusal
from dsh_conformance.oracle.model.schema import fields_of
from dsh_conformance.oracle.model.values import member
from dsh_conformance.oracle.rules import shapes
from dsh_conformance.oracle.transcript import Step
from dsh_conformance.oracle.wording import Phrase, describe, outcome_of
from dsh_conformance.vocabulary import READS, WRITES, Reply
from dsh_fixtures.cases import Call

_NEWER = Refusal("store.newer", "STORE_UNSUPPORTED_VERSION", "the store is newer")
_GARBAGE = Refusal("store.corrupt", "STORE_CORRUPT", "the store's files are damaged")
_PARTLY_DAMAGED = _GARBAGE._replace(clause="store.damaged")


def spoils(step: Step) -> bool:
    return step.call["op"] == "reopen" and ("damage" in step.call or bool(step.call.get("markNewer")))


def check_spoiled(judge: Judge, steps: list[Step]) -> None:
    """From the first step on, the store refuses to be used. A damaged one may instead answer truly."""
    call = steps[0].call
    if call.get("markNewer"):
        reason = lasting = _NEWER
    else:
        reason = _GARBAGE if call["damage"] == {"from": 0, "to": 1} else _PARTLY_DAMAGED
        lasting = reason._replace(clause="store.untouched")
    for op, reply in steps[0].preparation.items():
        if op != "close" and not shapes.succeeded(judge, op, reply, reason.clause):
            return
    has_refused, is_cut = False, call.get("damage", {}).get("how") == "cut"
    for step, op, reply in ((each, *answer) for each in steps for answer in each.replies()):
        here = judge.at(step.index)
        if op == "reopen" and has_refused:
            reason = lasting = lasting._replace(why="the store was refused before, and is as it was")
        if "error" in reply:
            if (
                outcome_of(reply) == reason.code
                or (op != "close" and not has_refused)
                or op in ("reopen", *READS)
            ):
                has_refused = shapes.check_code(here, reason, reply, path=None)
                if not has_refused:
                    return
        elif op in READS:
            read: Call = step.call if op == "query" else {"op": op}
            is_right = _is_earlier if is_cut else _is_true
            if reason.code == _NEWER.code or not is_right(judge, read, reply["result"]):
                judge.judgement.codes.add((reason.code, "success"))
                here.fail(reason.clause, reason.expectation, Phrase(f"{op} answered {_summary(reply)}"))
                return
            if reason is _PARTLY_DAMAGED and member(steps[0].preparation["damage"]["result"], "files"):
                judge.test(reason.clause)
            else:
                judge.cannot_test(reason.clause, "the damage may have missed what the store reads")
        elif op in WRITES:
            if reason is not _PARTLY_DAMAGED and (has_refused or reason.code == _NEWER.code):
                here.fail(lasting.clause, lasting.expectation, describe(reply))
            return


def _summary(reply: Reply) -> str:
    found = member(reply["result"], "entries") or reply["result"]
    return f"with {len(found)} items" if isinstance(found, list) else "as if all were well"


def _is_earlier(judge: Judge, call: Call, result: object) -> bool:
    """A log that is cut short looks like one that a kill left, so it may lose its end, though not its all."""
    if call["op"] != "listEntries":
        return True
    texts = [member(entry, "text") for entry in result] if isinstance(result, list) else []
    stored = [entry["text"] for entry in judge.model.entries.values()]
    # An earlier state may hold entries that have since been changed or removed.
    has_only_grown = len(judge.model.used_ids) == len(stored) and all(
        entry["version"] == 1 for entry in judge.model.entries.values()
    )
    return not has_only_grown or (bool(texts or not stored) and all(text in stored for text in texts))


def _is_true(judge: Judge, call: Call, result: object) -> bool:
    """Whether a read gave what the store held before it was spoiled."""
    model, op = judge.model, call["op"]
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
        rows = [{name: row.get(name) for name in fields_of("auditRow")} for row in result]
        return all(row in rows for row in judge.trail.rows or ())
    stored = [model.entries.get(str(entry.get("id")), {}) for entry in result]
    same = all(
        entry.get(name) == value or name in ("recallCount", "lastRecalled")
        for entry, before in zip(result, stored, strict=True)
        for name, value in before.items()
    )
    least = min(1, len(Query(call).search(model).sure)) if op == "query" else len(model.entries)
    return same and all(stored) and len(result) >= least
