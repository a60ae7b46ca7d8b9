"""No legal variant fails a clause. `python -m benchmarks.variants` puts each through whole runs."""

import pytest

from dsh_adapters.base import Settings
from dsh_conformance import api
from dsh_conformance.runner.alone import run_alone
from dsh_conformance.runner.needs import needs
from dsh_conformance.suite import written_cases
from dsh_conformance.target import open_link
from tests.variants.catalogue import LEGAL

SAMPLE_SIZE = 8
LOCKING = ["locks_during_approval", "locks_reentrantly", "locks_all_stores_at_once", "queues_awaited_calls"]


@pytest.fixture(scope="module")
def core_cases():
    return [case for case in written_cases() if needs(case) == {"core"} and len(repr(case)) < 3000]


@pytest.mark.parametrize(("position", "name"), list(enumerate(LEGAL)), ids=list(LEGAL))
def test_variant_passes_a_sample(core_cases, position, name):
    stride = len(core_cases) // SAMPLE_SIZE
    with open_link(LEGAL[name], Settings()) as link:
        for case in core_cases[position % stride :: stride]:
            result = run_alone(link, case, javascript=False)
            assert (result.judged, result.violations, result.surprise) == (True, {}, ""), case["id"]


@pytest.mark.parametrize("name", LOCKING)
def test_store_that_locks_during_approval_does_not_claim_interleaving(name):
    report = api.run(LEGAL[name], profile="quick", select=lambda case: "/interleaving/" in case["id"])
    statuses = {capability["id"]: capability["status"] for capability in report["capabilities"]}
    assert (statuses["interleaving"], report["findings"], report["problems"]) == ("not-claimed", [], [])


def test_store_that_takes_every_open_choice_is_conformant():
    report = api.run(LEGAL["combined"], strict=True, shrink=False)
    assert (report["verdict"], report["findings"]) == ("conformant", [])
