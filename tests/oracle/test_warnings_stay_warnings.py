"""A store that breaks only a SHOULD is not failed on a MUST, where the one could be taken for the other."""

import unicodedata
from contextlib import suppress

import pytest

from dsh_adapters.base import Settings
from dsh_conformance.reference.errors import StoreError
from dsh_conformance.reference.provider import Provider
from dsh_conformance.runner.single_case import run_case
from dsh_conformance.target import open_link
from dsh_conformance.vocabulary import LAYERS, budgets_of
from tests.variants.catalogue import FAULTY
from tests.variants.kit import Variant, factory


def write(op, preset="a", **fields):
    session = {"id": preset, "header": {"agentPreset": preset}}
    return {
        "op": op,
        "input": {"track": "user", "scope": "user-global", **fields},
        "write": {"agent": {"session": session}},
    }


def broken_by(store, *calls, limit=1000):
    case = {"id": "case", "budgets": budgets_of(dict.fromkeys(LAYERS, limit)), "calls": list(calls)}
    with open_link(store, Settings()) as link:
        return set(run_case(link, case, javascript=False).violations)


class Composes(Provider):
    def add(self, given, write):
        return super().add({**given, "text": unicodedata.normalize("NFC", given["text"])}, write)


def test_a_writers_own_text_in_another_form_is_no_leak():
    text = "cafe\u0301 au lait"
    assert broken_by(Composes, write("add", text=text), write("add", "b", text=text)) == {"entry.verbatim"}


class ReportsTheProjectedUse(Provider):
    def check_budget(self, change):
        try:
            super().check_budget(change)
        except StoreError as error:
            error.details["used"] = error.details["needed"]
            raise


def test_a_wrong_figure_that_equals_a_count_in_bytes_is_no_wrong_unit():
    calls = write("add", text="中"), write("add", text="ab")
    assert broken_by(ReportsTheProjectedUse, *calls, limit=2) == {"budget.used"}


class AsksInVain(Provider):
    def commit(self, plan, writer, write):
        with suppress(StoreError):
            return super().commit(plan, writer, write)
        self.gate({"text": "a write that is bound to fail"}, write)
        return plan()


def test_a_match_that_may_miss_and_does_needs_no_target_in_the_payload():
    calls = write("add", text="ÉCOLE"), write("remove", match="école"), write("remove", match="absent")
    assert broken_by(AsksInVain, *calls) == {"gate.no-futile-ask"}


class HasFurtherFields(Variant):
    def shown(self, entry):
        entry["pinned"] = False

    def outgoing(self, result):
        if self.op == "export_envelope":
            result["madeBy"] = "a fork"
        for row in result if self.op in ("audit_list", "budgets") else ():
            row["note"] = None


def test_further_fields_are_a_warning_on_exports_too():
    calls = (
        write("add", text="note"),
        {"op": "exportEnvelope"},
        {"op": "reopen", "damage": {"from": 0.9, "to": 1}},
    )
    assert broken_by(factory(HasFurtherFields), *calls) == {"shape.closed"}


@pytest.mark.parametrize(
    "usage", [None, 4, {"used": 0}, {"track": "user", "scope": "user-global", "used": 3, "limit": 1000}]
)
def test_only_the_presence_of_usage_is_a_must(usage):
    class Store(Provider):
        def add(self, given, write):
            return {**super().add(given, write), "usage": usage}

    assert broken_by(Store, write("add", text="中")) == {"write.usage"}


def test_a_finding_says_where_a_refusal_is_legal():
    store = FAULTY["throws_at_nul_in_a_search_or_source_on_add"].make_provider
    with open_link(store, Settings()) as link:
        result = run_case(
            link, {"id": "nul", "calls": [write("add", text="a", source="\0")]}, javascript=False
        )
    assert (
        result.violations["shape.result"].expected == "success; a store may also refuse it with INVALID_INPUT"
    )
