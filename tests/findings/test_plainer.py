"""A plainer version of any case can be run, and a sound store passes it."""

import random
from contextlib import closing

from dsh_conformance.findings import plainer
from dsh_conformance.findings.witnesses import Trigger, Witness
from dsh_conformance.options import Options
from dsh_conformance.oracle.judgement import Violation
from dsh_conformance.oracle.model.text import units
from dsh_conformance.runner.needs import condition_in, is_storage_case
from dsh_conformance.runner.single_case import run_case
from dsh_conformance.session import Session
from dsh_conformance.target import open_link


def witness_at(case, step):
    return Witness("add.inserts", case, {"add.inserts": Violation(step, "", "")})


def plainer_versions(case, step):
    if condition_in(case) in ("two writers", "together"):
        return [plainer.without_overlap(case, leader, interleaves=True) for leader in (0, -1)]
    witness = witness_at(case, step)
    versions = [without(witness) for without in plainer.WITHOUT.values()]
    return [each for each in (plainer.watched(case), plainer.paused(witness), *versions) if each != case]


def test_the_reference_store_passes_plainer_versions_of_random_cases():
    draw = random.Random(1)
    with closing(Session("reference", Options("quick"))) as session:
        session.start()
        cases = [case for part in session.parts if part.origin == "written" for case in part.cases()]
    small = [case for case in cases if not is_storage_case(case) and len(str(case)) < 3000]
    versions = [
        version
        for case in draw.sample(small, 60)
        for version in plainer_versions(case, draw.randrange(len(case["calls"])))
    ]
    assert len(versions) > 60
    with open_link("reference", Options().settings) as link:
        results = [run_case(link, version, javascript=False) for version in versions]
    assert [(each.id, each.violations) for each in results if each.violations or each.problem] == []


def test_a_text_costs_as_much_once_it_is_respelled():
    text = "Ab 中😀\0%_\n"
    witness = witness_at({"id": "case", "calls": [{"op": "add", "input": {"text": text}}]}, 0)
    for trigger in (Trigger.NOT_ASCII, Trigger.PUNCTUATION, Trigger.SPACES, Trigger.CAPITALS):
        respelled = plainer.WITHOUT[trigger](witness)["calls"][0]["input"]["text"]
        assert respelled != text
        assert units(respelled) == units(text)
