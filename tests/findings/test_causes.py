"""Findings come grouped by the fault behind them, with the worst first."""

import random
from contextlib import closing

import pytest

from dsh_conformance import api
from dsh_conformance.options import Options
from dsh_conformance.runner.single_case import run_case
from dsh_conformance.session import Session
from dsh_conformance.tally import Tally
from dsh_conformance.target import open_link
from dsh_fixtures.data import bundled
from dsh_fixtures.ledger import CLAUSES, SPOILS, TOPICS
from dsh_reports import validation
from tests.variants.catalogue import FAULTY
from tests.variants.kit import Variant, factory, with_faults


def report_on(store, *topics, longest=3000, **options):
    def select(case):
        return (
            any((topic if "/" in topic else f"/{topic}/") in case["id"] for topic in topics)
            and len(str(case)) < longest
        )

    report = api.run(store, profile="quick", select=select, **options)
    assert not validation.fault(report)
    shown = sorted(index for cause in report["causes"] for index in cause["findings"])
    assert shown == list(range(len(report["findings"])))
    failed = {row["id"] for row in report["clauses"] if row["status"] == "failed"}
    assert {finding["clause"] for finding in report["findings"]} == failed
    return report


def clauses_by_cause(report):
    return [set(cause["clauses"]) for cause in report["causes"]]


@pytest.mark.parametrize("shrink", [True, False])
@pytest.mark.parametrize(
    ("name", "topics"),
    [
        ("reaches_other_workspaces_on_consolidate", ["visibility"]),
        ("allows_one_unit_too_many_on_add", ["budgets", "interleaving"]),
        ("counts_bytes", ["budgets"]),
        ("heeds_letter_case_on_remove", ["match"]),
    ],
)
def test_one_fault_that_breaks_several_clauses_is_one_cause(name, topics, shrink):
    [clauses] = clauses_by_cause(report_on(FAULTY[name].make_provider, *topics, shrink=shrink))
    assert len(clauses) > 1


@pytest.mark.parametrize(
    ("name", "topics"),
    [
        ("asks_about_hopeless_writes_on_remove", ["invalid/input/", "invalid/match/remove"]),
        ("converts_bad_payload_to_nothing", ["formats"]),
    ],
)
def test_one_fault_that_shows_for_several_reasons_is_one_cause(name, topics):
    assert len(report_on(FAULTY[name].make_provider, *topics, shrink=False)["causes"]) == 1


def test_a_fault_that_also_shows_with_two_providers_is_one_cause():
    report = report_on(FAULTY["leaves_last_target_on_remove"].make_provider, "remove", "two-writers")
    assert clauses_by_cause(report) == [{"remove.one", "store.two-writers"}]


@pytest.mark.parametrize(
    ("name", "topics", "leader", "trigger"),
    [
        ("reads_patterns_on_remove", ["match"], "match.literal", "with punctuation"),
        ("heeds_letter_case_on_consolidate", ["match"], "match.many", "with capital letters"),
        (
            "counts_code_points",
            ["budgets", "interleaving"],
            "budget.unit",
            "with text outside printable ASCII",
        ),
        (
            "keeps_targets_from_before_asking_on_remove",
            ["interleaving"],
            "gate.re-resolve",
            "with calls during",
        ),
    ],
)
def test_a_cause_says_what_its_fault_needs(name, topics, leader, trigger):
    [cause] = report_on(FAULTY[name].make_provider, *topics)["causes"]
    assert len(cause["clauses"]) > 1
    assert cause["clauses"][0] == leader
    assert trigger in cause["title"]


def test_a_fault_in_a_search_that_writes_and_queries_share_is_one_cause():
    [cause] = report_on(FAULTY["cuts_long_match"].make_provider, "match", "query", longest=20_000)["causes"]
    assert {"match.literal", "query.filter"} <= set(cause["clauses"])
    assert "with a long search text" in cause["title"]


@pytest.mark.parametrize(
    ("name", "topics"),
    [
        ("charges_for_removed_text_on_replace", ["budgets"]),
        ("sorts_tags_on_replace", ["replace", "tags"]),
        ("counts_seconds", ["replace", "query"]),
        ("gives_lower_case_codes_on_add", ["invalid/input/", "invalid/budgets/"]),
        ("empties_the_layer_on_remove", ["remove", "visibility", "sequence/1"]),
    ],
)
def test_symptoms_in_other_clauses_are_traced_to_their_fault(name, topics):
    [clauses] = clauses_by_cause(report_on(FAULTY[name].make_provider, *topics))
    assert len(clauses) > 1


@pytest.mark.parametrize(
    ("names", "topics"),
    [
        # Both show in every add.
        (("hides_new_text_on_add", "leaves_no_row_on_add"), ["add"]),
        # One shows in every case of the other.
        (("reaches_other_workspaces_on_remove", "audits_without_session_on_remove"), ["visibility"]),
        # Both are about one field.
        (("forgets_session_on_add", "omits_session_id_on_seed"), ["add", "seed"]),
        # Both are in one area, and in every operation.
        (("counts_code_points", "refuses_exact_fit_on_add"), ["budgets"]),
        (("reads_sql_wildcards_on_remove", "reaches_other_agents_on_remove"), ["match", "visibility"]),
    ],
)
def test_two_faults_are_two_causes(names, topics):
    faults = [FAULTY[name] for name in names]
    causes = clauses_by_cause(report_on(with_faults(*faults), *topics))
    assert len(causes) == 2
    assert all(any(fault.clause in cause for cause in causes) for fault in faults)


def test_a_count_that_is_wrong_for_emoji_and_stops_at_nul_is_one_cause():
    class CountsAsSqlite(Variant):
        def size(self, text):
            return len(text.partition("\0")[0])

    [clauses] = clauses_by_cause(report_on(factory(CountsAsSqlite), "budgets", "valid/text/", "nul"))
    assert clauses >= {"budget.unit", "budget.report"}


def test_a_fault_in_the_times_gets_a_pause_so_that_it_shows_in_every_replay():
    [finding] = report_on(FAULTY["moves_created_at"].make_provider, "replace")["findings"]
    assert [call["op"] for call in finding["case"]["calls"]] == ["add", "sleep", "replace"]


class HasThreeFaults(Variant):
    def shown(self, entry):
        entry["rowid"] = 1

    def rewritten(self, old, draft, writer):
        return super().rewritten(old, draft, writer) | {"version": 7}

    def sees(self, writer, entry):
        return True


def test_faults_that_every_case_meets_stay_apart_and_the_worst_leads():
    causes = report_on(factory(HasThreeFaults), "add", "replace", "visibility")["causes"]
    assert [(cause["severity"], cause["clauses"][0]) for cause in causes] == [
        ("harm", "visibility.targets"),
        ("wrong-result", "replace.rewrites"),
        ("shape", "shape.closed"),
    ]
    assert causes[1]["title"] == "replace: the version should be 2, but got 7"


class ReplaceSpoilsTwoFields(Variant):
    def rewritten(self, old, draft, writer):
        entry = super().rewritten(old, draft, writer)
        return entry | (
            {"tags": []} if old["tags"] and draft.tags is None else {"createdAt": old["createdAt"] - 1}
        )


def test_a_known_fault_does_not_hide_another_of_the_same_clause():
    report = report_on(factory(ReplaceSpoilsTwoFields), "replace")
    assert clauses_by_cause(report) == [{"replace.keeps"}] * 2
    assert sorted(finding["expected"].split()[1] for finding in report["findings"]) == ["createdAt", "tags"]


@pytest.mark.parametrize(
    ("names", "topics"),
    [
        (("hides_new_text_on_add", "hides_old_text_on_consolidate"), ["approval"]),
        (("defaults_scope_on_remove", "ignores_case_of_track_on_consolidate"), ["invalid/input/"]),
        (("ignores_scope_filter", "reads_patterns_on_query"), ["query", "match"]),
    ],
)
def test_a_fault_does_not_hide_another_that_breaks_its_clause_in_the_same_words(names, topics):
    faults = [FAULTY[name] for name in names]
    findings = report_on(with_faults(*faults), *topics)["findings"]
    cases = [finding["case"] for finding in findings if finding["clause"] == faults[0].clause]
    for fault in faults:
        with open_link(fault.make_provider, Options().settings) as link:
            assert any(fault.clause in run_case(link, case, javascript=False).violations for case in cases)


def test_a_fault_in_code_that_the_operations_share_is_shown_once():
    class ForgetsSessions(Variant):
        def stored(self, entry):
            entry["sessionId"] = None

    report = report_on(factory(ForgetsSessions), "seed", "replace", "consolidate")
    assert [finding["clause"] for finding in report["findings"]] == ["entry.session"]


@pytest.mark.parametrize(("times", "severity"), [(0, "harm"), (2, "wrong-result")])
def test_what_happened_decides_how_bad_a_broken_clause_is(times, severity):
    class Asks(Variant):
        def approve(self, *args):
            for _ in range(times):
                super().approve(*args)

    [cause] = report_on(factory(Asks), "add")["causes"]
    assert (cause["clauses"], cause["severity"]) == (["gate.once"], severity)


def test_the_order_in_which_results_arrive_makes_no_difference():
    with closing(Session(factory(HasThreeFaults), Options("quick"))) as session:
        session.start()
        parts = [part for part in session.parts if "valid/visibility/" in part.id]
        results = [result for part in parts for result in session.run(part)[0]]
        outcomes = []
        for seed in range(4):
            session.tally = Tally()
            for result in random.Random(seed).sample(results, len(results)):
                session.tally.add(result, "written")
            report = session.report()
            outcomes.append([report[name] for name in ("causes", "findings", "clauses")])
    assert len(outcomes[0][0]) > 1
    assert outcomes[1:] == outcomes[:-1]


@pytest.mark.parametrize("table", ["severities", "topics"])
def test_the_ledger_lists_only_clauses_that_exist_and_each_once(table):
    listed = [clause for clauses in bundled("ledger.json")[table].values() for clause in clauses]
    assert len(listed) == len(set(listed) & set(CLAUSES))


def test_what_spoils_and_what_is_spoiled_are_topics_or_clauses():
    assert {*SPOILS, *(name for names in SPOILS.values() for name in names)} <= {*TOPICS, *CLAUSES}
