"""Generated sequences catch each sneaky variant, with no help from written cases."""

from functools import cache

import pytest

from dsh_adapters.base import Settings
from dsh_conformance.generate.sequences import sequence
from dsh_conformance.options import DEFAULT_SEED, STANDARD_SEQUENCES
from dsh_conformance.runner.single_case import run_case
from dsh_conformance.target import open_link
from dsh_fixtures.ledger import CAPABILITIES
from tests.variants.catalogue import SNEAKY

# Any change to the generators deals new sequences, and one seed may then be unlucky. Later seeds are tried
# only after a miss, so a test fails when a fault is out of the generators' reach.
SEEDS = range(DEFAULT_SEED, DEFAULT_SEED + 4)


@cache
def sequences(seed):
    return [sequence(seed, number, frozenset(CAPABILITIES)) for number in range(STANDARD_SEQUENCES)]


@cache
def likeliest_first(seed, hint):
    return sorted(sequences(seed), key=hint, reverse=True)


@pytest.mark.parametrize("name", SNEAKY)
def test_sequences_catch_the_fault(name):
    make_provider, hint = SNEAKY[name]
    cases = (case for seed in SEEDS for case in likeliest_first(seed, hint))
    with open_link(make_provider, Settings()) as link:
        assert any(run_case(link, case, javascript=False).violations for case in cases)
