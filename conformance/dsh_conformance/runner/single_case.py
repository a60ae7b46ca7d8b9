"""Runs one case by itself: to kill the store, to shrink the case, or to name the call that gets no reply."""

from __future__ import annotations

from dsh_adapters.base import Breakdown
from dsh_conformance.oracle.transcript import NoReply
from dsh_conformance.runner.link import Link
from dsh_conformance.runner.needs import has_two_writers
from dsh_conformance.runner.results import CaseResult, judged, unanswered
from dsh_conformance.runner.script import Script
from dsh_conformance.vocabulary import Reply
from dsh_fixtures.cases import Case


def run_case(link: Link, case: Case, *, javascript: bool, call_by_call: bool = False) -> CaseResult:
    """After a breakdown the adapter is restarted, and the result says what happened."""
    script, store, was_killed = Script(case), link.new_store(), False
    for segment in script.segments():
        if segment.kill_after_ms is not None:
            link.kill_during(store, segment.calls, segment.kill_after_ms)
            was_killed = True
            continue
        replies: list[Reply] = []
        try:
            for calls in ([call] for call in segment.calls) if call_by_call else [segment.calls]:
                replies += link.exchange(store, calls)
        except Breakdown as breakdown:
            link.adapter.restart()
            if not call_by_call:
                return run_case(link, case, javascript=javascript, call_by_call=True)
            (step, slot), op = segment.slots[len(replies)], segment.calls[len(replies)]["op"]
            event = NoReply(
                step.index,
                op if slot == "reply" else f"{op} (with {step.call['op']})",
                str(breakdown),
                waits_for_other_writer=breakdown.timed_out and has_two_writers(case),
                opens_after_kill=was_killed and op == "open",
            )
            return unanswered(case, breakdown, event, blames_store=breakdown.party == "store")
        segment.record(replies)
    return judged(script, javascript=javascript)
