"""The fixtures and the oracle were written apart, so each checks the other."""

import json
import time
import unicodedata

import pytest

from dsh_conformance.oracle.walk import judge_case
from dsh_conformance.runner.needs import needs
from dsh_conformance.runner.results import judged
from dsh_conformance.vocabulary import WRITES
from dsh_fixtures.corpus import scenarios
from dsh_fixtures.ledger import ERROR_CODES


@pytest.fixture(scope="module")
def scripts(transcript):
    return [transcript(case) for case in scenarios() if not {"clock", "host"} & needs(case)]


def test_the_reference_store_gives_what_each_fixture_expects_and_breaks_no_clause(scripts):
    results = [judged(script, javascript=False) for script in scripts]
    assert {
        result.id: result.violations or result.mismatch
        for result in results
        if result.violations or result.mismatch
    } == {}


def test_each_fixture_tests_a_clause_that_it_is_aimed_at(scripts):
    off_target = [
        script.case["id"]
        for script in scripts
        if not set(script.case["clauses"]) & set(judged(script, javascript=True).tested)
        # A case about an open choice has nothing that it could put to the test.
        and not any(isinstance(call.get("expect"), list) for call in script.case["calls"])
    ]
    assert not off_target, "\n".join(off_target)


def test_the_oracle_allows_only_the_codes_that_a_fixture_expects(scripts):
    disagreements = []
    for script in scripts:
        last = next((step for step in reversed(script.steps) if "expect" in step.call), None)
        if (
            last is None
            or last.call["op"] not in WRITES
            or len(str(script.case)) > 3000
            or _is_special(script.case)
        ):
            continue
        expected = last.call["expect"] if isinstance(last.call["expect"], list) else [last.call["expect"]]
        steps, real = script.steps[: script.steps.index(last) + 1], last.reply
        for code in ERROR_CODES[:6]:
            last.reply = {**real, "error": {"code": code, "message": ""}}
            allowed = not _objects_to_the_code(steps, code)
            listed = code in expected or "error" in expected
            # A list also covers stores that chose otherwise earlier in the case, so it may say more.
            if allowed != listed and (allowed or len(expected) == 1):
                disagreements.append((script.case["id"], code, "allowed" if allowed else "refused"))
        last.reply = real
    assert not disagreements, "\n".join(map(str, disagreements))


def _is_special(case):
    # A store that decomposes text breaks only a SHOULD, so the oracle lets it charge for the longer form.
    may_grow = not unicodedata.is_normalized("NFD", json.dumps(case, ensure_ascii=False))
    return may_grow or any(clause.startswith("store.") for clause in case["clauses"])


def _objects_to_the_code(steps, code):
    violations = judge_case(steps, now_ms=time.time() * 1000).violations
    return any(found.actual.startswith(f"{code}:") for found in violations.values())
