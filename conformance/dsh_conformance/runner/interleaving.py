"""Finds out whether a store serves other calls while a write waits for approval, or holds some lock."""

from __future__ import annotations

from dsh_adapters.base import Breakdown
from dsh_conformance.oracle.judgement import outcome_of
from dsh_conformance.runner.link import Link
from dsh_conformance.runner.probe import FIRST_WRITE, LAYER, OPEN, WRITE
from dsh_conformance.vocabulary import ALLOWED, CORE_WRITES, Json
from dsh_fixtures.cases import Call

_LEAST_WAIT_MS = 1000
_WAIT_IN_CALLS = 100
# A store that has already applied the waiting write answers with these. That is a fault, and no lock.
_SERVED = ("success", "ENTRY_NOT_FOUND", "AMBIGUOUS_MATCH", "BUDGET_EXCEEDED")


def _write(op: str, text: str) -> Call:
    matching: Json = {
        "replace": {"match": "probe"},
        "remove": {"match": "probe"},
        "consolidate": {"matches": ["probe"]},
    }
    given = {**LAYER, **matching.get(op, {}), **({} if op == "remove" else {"text": text})}
    return {"op": op, "input": [given] if op == "seed" else given, "write": WRITE}


# A lock may cover one entry or one kind of call, so every kind is tried, on the waiting write's own target.
_DURING: list[Call] = [
    {"op": "listEntries"},
    {"op": "budgets"},
    {"op": "query", "input": {"text": "probe"}},
    _write("add", "inner"),
    _write("seed", "inner"),
    _write("replace", "probe again"),
    _write("consolidate", "probe once more"),
    _write("remove", ""),
]


def interleaves(link: Link) -> bool:
    wait_ms = max(_LEAST_WAIT_MS, round(_WAIT_IN_CALLS * 1000 * link.seconds_per_call))
    # The bounded wait comes first: a store that holds a lock would never answer the plain form.
    return all(_serves(link, op, script) for script in ({"waitMs": wait_ms}, {}) for op in CORE_WRITES)


def _serves(link: Link, op: str, bound: Json) -> bool:
    outer = {**_write(op, "outer"), "gate": {"outcome": ALLOWED, "during": _DURING, **bound}}
    try:
        reply = link.exchange(link.new_store(), [OPEN, FIRST_WRITE, outer, {"op": "destroy"}])[2]
    except Breakdown as breakdown:
        link.adapter.restart()
        # A crash is no sign of a lock. It is a fault, and the cases will show it.
        return not breakdown.timed_out
    if not reply.get("approvals"):
        # Nor is it a sign of one that the gate was never asked.
        return True
    nested = reply["approvals"][0].get("during")
    # Under a bound the calls may come from another thread, which a store need not accept.
    return bool(nested) and (bool(bound) or all(outcome_of(answer) in _SERVED for answer in nested))
