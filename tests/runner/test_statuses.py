"""A clause passes only if it could have failed, and any other status gives its reason."""

import pytest

from dsh_conformance import api
from dsh_conformance.reference.provider import Provider
from dsh_conformance.tally import Tally
from dsh_conformance.verdict import build_report
from dsh_conformance.vocabulary import DATA_ELSEWHERE
from dsh_fixtures.ledger import CAPABILITIES, CLAUSES
from tests.variants.kit import Variant, factory


def row_of(store, clause):
    report = api.run(
        store, profile="quick", shrink=False, select=lambda case: clause in case.get("clauses", ())
    )
    assert all(row["reason"] for row in report["clauses"] if row["status"] not in ("passed", "failed"))
    return next(row for row in report["clauses"] if row["id"] == clause)


class NeverAsks(Provider):
    def approve(self, change, writer, write):
        pass


class HasNoAudit(Provider):
    def audit_list(self, limit=None):
        return []


class RefusesASecondProvider(Provider):
    in_use = frozenset()

    def __init__(self, options):
        self.path = options["dbPath"]
        if self.path in self.in_use:
            raise RuntimeError("the store is locked")
        type(self).in_use |= {self.path}
        super().__init__(options)

    def close(self):
        type(self).in_use -= {self.path}
        super().close()


class HasNoSessionIds(Variant):
    def shown(self, entry):
        entry.pop("sessionId", None)


@pytest.mark.parametrize(
    ("store", "clause", "reason"),
    [
        (NeverAsks, "gate.precheck", "never seen to ask"),
        (NeverAsks, "gate.fails-closed", "broke gate."),
        (HasNoAudit, "audit.truthful", "never seen to write"),
        (HasNoAudit, "audit.limit", "broke audit."),
        (RefusesASecondProvider, "store.two-writers", "only one provider"),
        (factory(HasNoSessionIds), "entry.session", "missing or malformed"),
    ],
)
def test_a_clause_that_could_not_have_failed_is_not_passed(store, clause, reason):
    row = row_of(store, clause)
    assert row["status"] == "not-run"
    assert reason in row["reason"]
    assert row_of(Provider, clause)["status"] == "passed"


@pytest.mark.parametrize(
    ("facilities", "status"),
    [
        (["damage"], "incomplete"),
        (["restart"], "incomplete"),
        (["damage", "restart"], "passed"),
        ([DATA_ELSEWHERE, "restart"], "passed"),
    ],
)
def test_a_capability_passes_only_with_all_its_musts_judged(facilities, status):
    claimed, tally = [*CAPABILITIES, *facilities], Tally()
    tally.tested.update(clause.id for clause in CLAUSES.values() if set(clause.needs) <= set(claimed))
    run = {"profile": "standard", "sequences": 300, "filtered": False, "finished": True}
    report = build_report(
        tally, run, {"impl": "cmd:x"}, claimed=claimed, required=(), written_ids=[], stopped=""
    )
    statuses = {row["id"]: row["status"] for row in report["capabilities"]}
    assert (report["verdict"], statuses["core"], statuses["persistence"]) == ("conformant", "passed", status)


def test_every_clause_links_to_its_source_and_says_why_it_has_its_level():
    for row in api.run(Provider, profile="quick", select=lambda case: "/add/" in case["id"])["clauses"]:
        assert row["links"]
        assert all(
            "/dsh-memento/blob/74cd54b" in link["url"] and "#L" in link["url"] for link in row["links"]
        )
        needs_a_reason = "necessity" in row["ground"] or "only a SHOULD" in row["ground"]
        assert not needs_a_reason or ". " in row["ground"], row["id"]
