"""A store that is only part of the way there is judged as far as it goes, and told what blocks the rest."""

import uuid

import pytest

from dsh_conformance.reference.errors import StoreError
from tests.findings.test_causes import clauses_by_cause, report_on
from tests.variants.kit import Variant, factory


class Thin:
    """Keeps plain texts, heeds letter case and drops duplicates. It has no gate, budgets, seed or audit."""

    def __init__(self, fields):
        self.fields, self.entries = fields, []

    def add(self, given, write):
        entry = {name: given[name] for name in ("track", "scope", "text")}
        if not any(entry.items() <= each.items() for each in self.entries):
            self.entries.append({**entry, "id": str(uuid.uuid4())})
        return {"entry": self._shown(next(each for each in self.entries if entry.items() <= each.items()))}

    def replace(self, given, write):
        previous = self._shown(entry := self._target(given))
        entry["text"] = given["text"]
        return {"previous": previous, "entry": self._shown(entry)}

    def remove(self, given, write):
        self.entries.remove(entry := self._target(given))
        return {"entry": self._shown(entry)}

    def list_entries(self):
        return list(map(self._shown, self.entries))

    def _target(self, given):
        for entry in self.entries:
            if given["match"] in entry["text"]:
                return entry
        raise StoreError("ENTRY_NOT_FOUND", "no entry matches")

    def _shown(self, entry):
        return {name: entry[name] for name in self.fields}


@pytest.mark.parametrize("fields", [("id", "track", "scope", "text"), ("text",)])
def test_missing_fields_hide_no_other_fault_and_each_blocker_is_named(fields):
    topics = ("add/equal-text", "match/each-ascii", "seed/equal-texts", "valid/remove/")
    report = report_on(lambda options: Thin(fields), *topics)
    leading = [cause["clauses"][0] for cause in report["causes"]]
    assert {"match.case", "add.duplicates", "shape.entry", "gate.once"} <= set(leading)
    reasons = {row["id"]: row["reason"] for row in report["clauses"] if row["status"] == "not-run"}
    assert "no method seed" in reasons["seed.batch"]
    assert "no method audit_list" in reasons["audit.write"]
    assert "no method budgets" in reasons["budget.report"]
    assert "missing or malformed" in reasons["entry.agent-key"]
    assert ("entry.id" in reasons) == ("id" not in fields)


@pytest.mark.parametrize("hidden", [("id",), ("id", "track", "scope"), ("agentKey",)])
def test_a_sound_store_that_hides_fields_is_blamed_for_that_alone(hidden):
    class Hides(Variant):
        def call(self, op, *args):
            return without(super().call(op, *args))

    def without(value):
        if isinstance(value, dict):
            dropped = hidden if "recallCount" in value else ()
            return {name: without(member) for name, member in value.items() if name not in dropped}
        return list(map(without, value)) if isinstance(value, list) else value

    report = report_on(factory(Hides), "valid/replace/", "valid/seed/", "valid/visibility/", shrink=False)
    assert clauses_by_cause(report) == [{"shape.entry"}]


def test_a_store_with_no_audit_trail_has_one_cause():
    class WritesNoRows(Variant):
        def audit(self, *args, **facts):
            pass

    [clauses] = clauses_by_cause(report_on(factory(WritesNoRows), "audit"))
    assert clauses >= {"audit.write", "audit.denied", "audit.recalled"}


def test_a_store_with_no_budgets_has_one_cause():
    class HasNoBudgets(Variant):
        operations = tuple(op for op in Variant.operations if op != "budgets")

        def __init__(self, options):
            super().__init__({name: value for name, value in options.items() if name != "budgets"})

        def outgoing(self, result):
            if isinstance(result, dict):
                result.pop("usage", None)

    [clauses] = clauses_by_cause(report_on(factory(HasNoBudgets), "/budgets/"))
    assert clauses >= {"budget.hard", "budget.unit", "budget.layers", "shape.result"}
