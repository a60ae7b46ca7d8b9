"""Runs one case alone: to kill the store, to shrink the case, or to name the call that gets no reply."""

from __future__ import annotations

from dsh_adapters.base import Breakdown
from dsh_conformance.runner.link import Link
from dsh_conformance.runner.needs import has_two_writers
from dsh_conformance.runner.results import CaseResult, broken, judged
from dsh_conformance.runner.script import Script, Segment
from dsh_conformance.vocabulary import Reply
from dsh_fixtures.cases import Case


def run_alone(link: Link, case: Case, *, javascript: bool, singly: bool = False) -> CaseResult:
    """After a breakdown the adapter is restarted, and the result says what happened."""
    script, store, was_killed = Script(case), link.new_store(), False
    for segment in script.segments():
        if segment.kill_after_ms is not None:
            link.kill_during(store, segment.calls, segment.kill_after_ms)
            was_killed = True
            continue
        replies: list[Reply] = []
        try:
            for calls in ([call] for call in segment.calls) if singly else [segment.calls]:
                replies += link.exchange(store, calls)
        except Breakdown as breakdown:
            link.adapter.restart()
            if not singly:
                return run_alone(link, case, javascript=javascript, singly=True)
            return _blame(case, breakdown, segment, len(replies), was_killed)
        segment.record(replies)
    return judged(script, javascript=javascript)


def _blame(case: Case, breakdown: Breakdown, segment: Segment, position: int, was_killed: bool) -> CaseResult:
    step, slot = segment.slots[position]
    op = segment.calls[position]["op"]
    call = op if slot == "reply" else f"{op} (with {step.call['op']})"
    if breakdown.party != "store":
        clause = None
    elif breakdown.timed_out and has_two_writers(case):
        # To make a second provider wait for the first is no fault of the core.
        clause = "store.two-writers"
    else:
        clause = "store.crash" if was_killed and op == "open" else "contract.answers"
    return broken(case, breakdown, step.index, call, clause)
