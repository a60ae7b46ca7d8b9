"""Calls that really ran one by one pass as calls that ran together, whatever their order was."""

import random
import time

import pytest

from dsh_conformance.generate.races import race_case
from dsh_conformance.oracle.transcript import Step
from dsh_conformance.oracle.walk import judge_case


def as_if_together(transcript, number):
    """Run a race's calls one by one in a random order, and file their replies under the one step."""
    case = race_case(7, number, ())
    setup, together, last = case["calls"]
    order = random.Random(number).sample(range(len(together["calls"])), len(together["calls"]))
    reads = [{"op": "listEntries"}, {"op": "budgets"}, {"op": "auditList", "limit": 1000}]
    steps = transcript(
        {**case, "calls": [setup, *(together["calls"][at] for at in order), *reads, last]}
    ).steps
    ran, after = steps[2 : 2 + len(order)], steps[2 + len(order) :]
    step = Step(together, 1, {"result": []}, *(read.reply for read in after[:3]))
    step.together = [Step(call, 1, ran[order.index(at)].reply) for at, call in enumerate(together["calls"])]
    return [*steps[:2], step, *after[3:]]


def judged(steps):
    return judge_case(steps, now_ms=time.time() * 1000)


def test_every_order_is_accepted(transcript):
    for number in range(180):
        judgement = judged(as_if_together(transcript, number))
        assert (judgement.violations, "concurrency.order" in judgement.tested) == ({}, True), number


@pytest.mark.parametrize("change", ["an entry is lost", "a denied write succeeds", "a row is lost"])
def test_a_history_that_no_order_explains_is_refused(transcript, change):
    tried = 0
    for number in range(54):
        steps = as_if_together(transcript, number)
        step = steps[2]
        succeeded = [each for each in step.together if "write" in each.call and "result" in each.reply]
        if not succeeded or not step.entries["result"]:
            continue
        if change == "an entry is lost":
            step.entries["result"].pop()
        elif change == "a denied write succeeds":
            for each in succeeded:
                each.call = {**each.call, "gate": {"outcome": "rejected"}}
        else:
            session = succeeded[0].call["write"]["agent"]["session"]["id"]
            step.audit["result"] = [row for row in step.audit["result"] if row["sessionId"] != session]
            if succeeded[0].call["op"] == "consolidate":
                continue
        tried += 1
        assert "concurrency.order" in judged(steps).violations, number
    assert tried > 20
