"""Each legal variant passes the written cases for its choice, and the suite can see that it chose."""

from functools import cache

import pytest

from dsh_adapters.base import Settings
from dsh_conformance import api
from dsh_conformance.reference.provider import Provider
from dsh_conformance.runner.needs import depends_on_timing, needs
from dsh_conformance.suite import written_cases
from dsh_conformance.target import open_link
from dsh_fixtures.ledger import CLAUSES
from tests.variants.catalogue import COMBINED, LEGAL
from tests.variants.kit import Variant, factory
from tests.variants.recording import normalized, record
from tests.variants.traits import TRAITS

CHOICES_WITHOUT_A_VARIANT = (
    # No case sends such a key.
    "a key in the input of replace, remove or consolidate",
    # SQLite decides this, below anything that a variant can override.
    "half-written tail",
    # `Locks` and `Exits` in tests/storage take these.
    "killed while opening or closing",
    "Which error a full disk gives",
    # Only a plugin can take these. See tests/dsh.
    "reports in prose",
    "approving a proposal gives BUDGET_EXCEEDED",
    "Which visible entries a prompt holds",
)


every_case = cache(written_cases)


def cases_for(variant):
    def is_aimed(case):
        carries_document = case["id"].endswith(f"/{variant.document}/add-and-seed")
        return carries_document or set(variant.clauses).intersection(case.get("clauses", ()))

    return [case for case in every_case() if is_aimed(case) and not needs(case) & variant.lacks]


def passing_replies(link, case):
    result, replies = record(link, case)
    assert (result.judged, result.violations, result.mismatch) == (True, {}, ""), case["id"]
    return replies


@pytest.fixture(scope="module")
def first_difference():
    """A function that names a case which a store answers unlike the reference. Every case must pass."""
    known = {}

    def expected(case):
        if case["id"] not in known:
            known[case["id"]] = normalized(passing_replies(reference, case))
        return known[case["id"]]

    def compare(make_provider, cases):
        with open_link(make_provider, Settings()) as link:
            played = [(case, passing_replies(link, case)) for case in cases]
        steady = ((case, replies) for case, replies in played if not depends_on_timing(case))
        return next((case["id"] for case, replies in steady if normalized(replies) != expected(case)), None)

    with open_link(Provider, Settings()) as reference:
        yield compare


@pytest.mark.parametrize("name", LEGAL)
def test_variant_passes_the_cases_for_its_choice_and_differs(name, first_difference):
    variant = LEGAL[name]
    cases = cases_for(variant)
    assert cases
    assert set(variant.clauses) <= set(CLAUSES)
    differing = first_difference(variant.make_provider, cases)
    # The tests below show the differences that are not in a reply.
    assert differing or variant.lacks or name in TRAITS, "no written case for its clauses shows the choice"


def test_variant_that_changes_nothing_does_not_differ(first_difference):
    cases = {case["id"]: case for variant in LEGAL.values() for case in cases_for(variant)}
    steady = [case for case in cases.values() if not depends_on_timing(case)]
    assert first_difference(factory(Variant), steady) is None


@pytest.mark.parametrize("name", TRAITS)
def test_variant_has_a_trait_that_the_reference_store_lacks(name, tmp_path):
    has_trait = TRAITS[name]
    assert has_trait(LEGAL[name].make_provider, tmp_path / "variant")
    assert not has_trait(Provider, tmp_path / "reference")


@pytest.mark.parametrize("name", [name for name, variant in LEGAL.items() if variant.lacks])
def test_variant_passes_without_the_capabilities_that_it_lacks(name):
    variant = LEGAL[name]
    ids = {case["id"] for case in cases_for(variant._replace(lacks=frozenset()))}
    report = api.run(variant.make_provider, profile="quick", select=lambda case: case["id"] in ids)
    unclaimed = {row["id"] for row in report["capabilities"] if row["status"] == "not-claimed"}
    # A variant that is not async has no way to take calls at the same time, and that is no choice of its own.
    unclaimed, lacks = unclaimed - {"concurrency", "host"}, variant.lacks - {"concurrency", "host"}
    assert (unclaimed, report["findings"], report["problems"]) == (lacks, [], [])


def test_each_open_choice_in_the_ledger_has_a_variant():
    taken = {
        choice
        for variant in LEGAL.values()
        for clause in variant.clauses
        for choice in CLAUSES[clause].open
        if variant.choice.lower() in choice.lower()
    }
    left = {choice for clause in CLAUSES.values() for choice in clause.open} - taken
    assert [
        choice for choice in left if not any(words in choice for words in CHOICES_WITHOUT_A_VARIANT)
    ] == []
    assert len(left) == len(CHOICES_WITHOUT_A_VARIANT)


def test_store_that_takes_every_open_choice_has_no_finding():
    """This has each kind of sequence once. `benchmarks.variants` makes the whole run."""
    report = api.run(
        COMBINED["combined"],
        sequences=76,
        select=lambda case: not case["id"].startswith("large/"),
        shrink=False,
    )
    assert (report["run"]["finished"], report["findings"]) == (True, [])


def test_store_that_takes_every_choice_the_other_way_passes_and_differs(first_difference):
    cases = [case for case in every_case() if case["id"].endswith("-open")]
    assert first_difference(COMBINED["combined_otherwise"], cases)
