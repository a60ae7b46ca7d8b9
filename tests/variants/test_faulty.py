"""Every clause has a faulty variant, and the written cases catch each one under its clause."""

import math
import shutil
import sys
from functools import cache, partial
from pathlib import Path

import pytest

from dsh_adapters.base import Settings
from dsh_conformance.findings.ways import way_of
from dsh_conformance.generate.storage.interruptions import full_disk_cases
from dsh_conformance.generate.storage.kills import kill_case
from dsh_conformance.options import DEFAULT_SEED
from dsh_conformance.runner.shrink import Shrinker
from dsh_conformance.runner.single_case import run_case
from dsh_conformance.suite import written_cases
from dsh_conformance.target import open_link
from dsh_fixtures.ledger import CLAUSES
from tests.dsh.faulty import FAULTY_PLUGINS
from tests.variants.catalogue import FAULTY
from tests.variants.kit import WRITES

HERE = Path(__file__).parent
JAVASCRIPT = sorted(HERE.glob("javascript/*.mjs"))
# The stores in javascript/ and in tests/races break these.
IN_JAVASCRIPT = {"contract.javascript", "caller.clock"}
FOUND_BY_KILLING = [
    name for name, faulty in FAULTY.items() if {"restart", "file-limit"} & set(CLAUSES[faulty.clause].needs)
]
# A fault in storing, matching or finding text shows here, under the clause of the operation that it spoils.
NEIGHBOURS = ("valid/text/", "valid/match/", "valid/query/")
every_case = cache(written_cases)


@cache
def cases_for(clause):
    """Those aimed at the clause, then the input documents, which name no clause, then neighbours."""
    aimed = [case for case in every_case() if clause in case.get("clauses", ())]
    documents = [case for case in every_case() if case["id"].endswith("/add-and-seed")]
    return aimed + documents + [case for case in every_case() if case["id"].startswith(NEIGHBOURS)]


def is_caught(impl, clause, cases, javascript=False):
    with open_link(impl, Settings()) as link:
        link.hello()
        return any(clause in run_case(link, case, javascript=javascript).violations for case in cases)


@pytest.fixture(scope="module")
def sound():
    with open_link("reference", Settings()) as link:
        yield link


def test_every_clause_has_a_faulty_variant():
    assert JAVASCRIPT
    in_plugins = {clause for clause, *_ in FAULTY_PLUGINS.values()}
    assert {faulty.clause for faulty in FAULTY.values()} | IN_JAVASCRIPT | in_plugins == set(CLAUSES)


@pytest.mark.parametrize("name", [name for name in FAULTY if name not in FOUND_BY_KILLING])
def test_fault_is_caught_under_its_clause_by_a_case_that_shows_the_mend(name, sound):
    clause, _, operation = FAULTY[name]
    cases = cases_for(clause)
    if operation in WRITES:
        cases = [case for case in cases if any(call["op"] == operation for call in case["calls"])]
    with open_link(FAULTY[name].make_provider, Settings()) as link:
        run = partial(run_case, link, javascript=False)
        result = next((result for result in map(run, cases) if clause in result.violations), None)
        assert result, "no case caught it"
        violation = result.violations[clause]
        keeps_pauses = way_of(clause, violation).is_about_times
        shrinker = Shrinker(run, clause, result.case, violation, keeps_pauses=keeps_pauses)
        shrinker.shrink(0 if result.problem else 12, math.inf)
    # A case that puts the clause to the test on a mended store shows the mend, and not just another path.
    assert clause in run_case(sound, shrinker.case, javascript=False).tested


@pytest.mark.parametrize("name", FOUND_BY_KILLING)
def test_fault_is_caught_by_a_kill_or_a_full_disk(name, monkeypatch):
    monkeypatch.chdir(HERE.parent.parent)
    clause = FAULTY[name].clause
    cases = (kill_case(DEFAULT_SEED, number) for number in range(5))
    if "file-limit" in CLAUSES[clause].needs:
        if sys.platform != "linux":
            pytest.skip("limiting files takes Linux")
        cases = full_disk_cases(DEFAULT_SEED, 0, ())
    assert is_caught(f"python:tests.variants.catalogue:{name}", clause, cases)


@pytest.mark.skipif(not shutil.which("node"), reason="node is not on PATH")
@pytest.mark.parametrize("module", JAVASCRIPT, ids=lambda module: module.stem)
def test_wrong_calling_convention_is_caught(module):
    clause = "contract.javascript"
    assert is_caught(f"node:{module}", clause, cases_for(clause), javascript=True)
