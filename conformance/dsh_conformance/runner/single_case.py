"""Runs one case by itself: to kill the store, to shrink the case, or to name the call that gets no reply."""

import time

from dsh_adapters.base import Breakdown
from dsh_conformance.oracle.transcript import NoReply
from dsh_conformance.runner.control import controlled
from dsh_conformance.runner.link import Link
from dsh_conformance.runner.needs import condition_in, is_storage_case, needs
from dsh_conformance.runner.results import CaseResult, judged, unanswered, with_passing_breakdown
from dsh_conformance.runner.script import Script, Segment
from dsh_conformance.runner.storage.carrier import Carrier
from dsh_conformance.runner.storage.search import searched
from dsh_conformance.vocabulary import Reply
from dsh_fixtures.cases import Case


def run_case(link: Link, case: Case, *, javascript: bool, call_by_call: bool = False) -> CaseResult:
    """After a breakdown the adapter is restarted, and the result says what happened."""

    def run(each: Case) -> CaseResult:
        return play(link, each, javascript=javascript, call_by_call=call_by_call)[1]

    return controlled(searched(case, run), run)


def play(
    link: Link, case: Case, *, javascript: bool, call_by_call: bool = False
) -> tuple[Script, CaseResult]:
    if "restart" in needs(case):
        link = link.killable() or link
    script, store = Script(case, link.barrier_wait_ms), link.new_store()
    carrier = Carrier(link, store, script) if is_storage_case(case) else None
    for segment in script.segments():
        if segment.kill_after_ms is not None:
            link.kill_during(store, segment.calls, segment.kill_after_ms)
            continue
        replies: list[Reply] = []
        started = time.monotonic()
        try:
            for calls in ([call] for call in segment.calls) if call_by_call else [segment.calls]:
                if carrier and not segment.is_for_another_store:
                    replies += carrier.exchange(calls, segment.slots[len(replies) :][: len(calls)])
                else:
                    replies += link.exchange(f"{store}-b" if segment.is_for_another_store else store, calls)
        except Breakdown as breakdown:
            waited = time.monotonic() - started
            link.restart()
            event = _event(case, segment, len(replies) if call_by_call else None, breakdown)
            if call_by_call:
                return script, unanswered(case, breakdown, event, blames_store=breakdown.party == "store")
            started = time.monotonic()
            script, again = play(link, case, javascript=javascript, call_by_call=True)
            if again.explains(breakdown) or link.was_only_slow(breakdown, waited, time.monotonic() - started):
                return script, again
            return script, with_passing_breakdown(again, case, breakdown, event)
        segment.record(replies)
    if carrier:
        carrier.finish()
    return script, judged(script, javascript=javascript)


def _event(case: Case, segment: Segment, position: int | None, breakdown: Breakdown) -> NoReply:
    """`position` is that of the call which got no reply, if it is known."""
    if position is None and len(segment.calls) > 1:
        return NoReply(None, "a call in this case", str(breakdown), breakdown.timed_out, condition_in(case))
    (step, slot), op = segment.slots[position or 0], segment.calls[position or 0]["op"]
    return NoReply(
        step.index,
        op if slot == "reply" else f"{op} (with {step.call['op']})",
        str(breakdown),
        timed_out=breakdown.timed_out,
        condition=condition_in(case),
        opens_after_kill=op == "open" and step.call["op"] == "kill",
    )
