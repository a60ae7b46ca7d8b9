"""Whatever a store puts inside a well-formed reply, the oracle judges it and the reports are written."""

import copy
import os
import pickle
import random
import time

import pytest

from dsh_conformance.generate.sequences import sequence
from dsh_conformance.generate.storage.kills import kill_case
from dsh_conformance.oracle.walk import judge_case
from dsh_conformance.runner.needs import needs
from dsh_conformance.runner.results import judged
from dsh_conformance.tally import Tally
from dsh_conformance.verdict import build_report
from dsh_fixtures.corpus import scenarios
from dsh_fixtures.ledger import CAPABILITIES
from dsh_reports import folder, model, terminal

ROUNDS = int(os.environ.get("DSH_DAMAGE_ROUNDS", "1500"))
JUNK = [
    None,
    True,
    False,
    0,
    -1,
    1.5,
    1e308,
    10**30,
    "",
    "x",
    "\ud800",
    "user",
    [],
    [None],
    [[]],
    [{}],
    {},
    {"a": {}},
]
RUN = {
    "profile": "standard",
    "seed": 1,
    "sequences": 300,
    "strict": False,
    "filtered": False,
    "finished": True,
}


def as_reopen(case):
    """A kill that lands between calls, which a store in this process can stand in for."""
    return {**case, "calls": [{"op": "reopen"} if call["op"] == "kill" else call for call in case["calls"]]}


@pytest.fixture(scope="module")
def transcripts(transcript):
    written = [case for case in scenarios() if len(str(case)) < 3000 and not {"clock", "host"} & needs(case)]
    generated = [sequence(5, number, CAPABILITIES) for number in range(7)]
    scripts = [transcript(case) for case in written + generated * 8]
    for number in range(20):
        case = kill_case(5, number)
        scripts.append(transcript(as_reopen(case)))
        scripts[-1].steps[3].call = case["calls"][2]
    return scripts


def places(value):
    for key in list(value) if isinstance(value, dict) else range(min(len(value), 3)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places(value[key])


def replies_of(steps):
    for step in steps:
        yield from (reply for _, reply in step.replies())
        yield from replies_of(step.during + step.together)


def damage(reply, chance):
    if chance.random() < 0.1:
        reply.pop("result", None), reply.pop("error", None)
        reply.update(chance.choice([{"error": {}}, {"result": chance.choice(JUNK)}, {"skipped": True}]))
        return
    # The adapter has already checked what surrounds these.
    inside = [(approval, name) for approval in reply.get("approvals", []) for name in ("payload", "write")]
    inside += [(reply, "result")] if "result" in reply else list(places(reply.get("error", {})))
    inside += [
        place
        for holder, key in inside
        if isinstance(holder[key], dict | list)
        for place in places(holder[key])
    ]
    for holder, key in chance.sample(inside, min(1, len(inside))):
        if chance.random() < 0.25 and holder is not reply and key not in ("payload", "write"):
            del holder[key]
        else:
            holder[key] = copy.deepcopy(chance.choice(JUNK))


def test_nothing_raises(transcripts, tmp_path):
    tally, caught = Tally(), 0
    for seed in range(ROUNDS):
        chance = random.Random(seed)
        script = copy.copy(chance.choice(transcripts))
        # This copies several times as fast as deepcopy.
        script.steps = pickle.loads(pickle.dumps(script.steps))
        replies = list(replies_of(script.steps))
        for reply in chance.choices(replies, k=chance.choice((1, 1, 3, 10))):
            damage(reply, chance)
        caught += bool(
            judge_case(script.steps, now_ms=time.time() * 1000, javascript=seed % 2 == 0).violations
        )
        if seed % 5 == 0:
            tally.add(judged(script, javascript=False), "generated")
    assert caught > ROUNDS / 2
    run = {**RUN, "startedAt": "2027-01-01T00:00:00+00:00", "seconds": 1}
    implementation = {"name": "damaged", "version": "", "impl": "cmd:damaged"}
    report = build_report(
        tally, run, implementation, claimed=CAPABILITIES, required=(), written_ids=[], stopped=""
    )
    folder.write(report, tmp_path)
    assert model.read(tmp_path)["verdict"] == "nonconformant"
    assert all(line.isprintable() for line in terminal.summary(report, tmp_path))
