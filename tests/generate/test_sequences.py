import json
from collections import Counter

from dsh_conformance.generate.sequences import sequence
from dsh_conformance.generate.storage.kills import kill_case
from dsh_conformance.oracle.model.store import Model
from dsh_conformance.oracle.simulation import simulate
from dsh_conformance.runner.needs import needs
from dsh_conformance.runner.script import ROOMY
from dsh_conformance.vocabulary import CORE_WRITES, limits_of
from dsh_fixtures.cases import walk
from dsh_fixtures.corpus import case_file, read_cases
from dsh_fixtures.ledger import CAPABILITIES


def test_a_seed_and_a_number_decide_a_sequence():
    assert sequence(3, 4, CAPABILITIES) == sequence(3, 4, CAPABILITIES)
    assert sequence(3, 4, CAPABILITIES)["calls"] != sequence(4, 4, CAPABILITIES)["calls"]


def test_sequences_need_only_what_is_claimed():
    assert {need for number in range(60) for need in needs(sequence(1, number, {"core"}))} == {"core"}
    everything = {need for number in range(200) for need in needs(sequence(1, number, CAPABILITIES))}
    assert everything == {*CAPABILITIES} - {"validator", "concurrency", "host"}


def test_generated_cases_can_be_saved_and_read_back(tmp_path):
    cases = [sequence(seed, number, CAPABILITIES) for seed in (1, 2) for number in range(15)] + [
        kill_case(1, 1)
    ]
    path = tmp_path / "cases.json"
    path.write_text(case_file(cases), encoding="utf-8")
    assert read_cases(path) == cases


def test_steering_makes_each_write_succeed_often_and_fail_often():
    tried, succeeded = Counter(), Counter()
    for number in range(100, 160):
        case = sequence(2, number, {"core"})
        model = Model(limits=limits_of(case.get("budgets", ROOMY)))
        for call in case["calls"][:30]:
            if call["op"] in CORE_WRITES:
                tried[call["op"]] += 1
                succeeded[call["op"]] += simulate(model, call)
    assert all(0.4 < succeeded[op] / tried[op] < 0.95 for op in CORE_WRITES), (succeeded, tried)


def test_every_write_around_a_kill_is_sure_to_succeed():
    for number in range(8):
        model = Model(limits=limits_of(ROOMY))
        assert all(
            simulate(model, call) for call in walk(kill_case(9, number)["calls"]) if call["op"] != "kill"
        )


def test_a_few_sequences_send_nul_in_matches_query_texts_and_source():
    places, numbers = set(), set()
    for number in range(1, 300, 4):
        for call in sequence(1, number, {"core"})["calls"]:
            given = call.get("input", {})
            for name, value in (given[-1] if call["op"] == "seed" else given).items():
                if "\\u0000" in json.dumps(value):
                    places.add((call["op"], name))
                    numbers.add(number)
    assert places >= {
        *(("add", "source"), ("seed", "source"), ("replace", "match"), ("remove", "match")),
        *(("consolidate", "matches"), ("consolidate", "source"), ("query", "text")),
    }
    assert len(numbers) < 10
