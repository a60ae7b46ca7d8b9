from types import SimpleNamespace

import pytest

from dsh_conformance import progress
from dsh_conformance.oracle.judgement import Violation
from dsh_conformance.runner.backlog import Backlog
from dsh_conformance.runner.results import CaseResult
from dsh_conformance.suite import Part


@pytest.fixture
def lines_of_a_run(monkeypatch):
    """What is told of 100 cases, of which every tenth fails."""

    def run(seconds_each, is_news=True):
        clock, lines = SimpleNamespace(now=0), []
        monkeypatch.setattr(progress, "time", SimpleNamespace(monotonic=lambda: clock.now))
        teller, backlog = progress.Progress(lines.append, lambda *_: is_news), Backlog()
        cases = [{"id": f"case-{number}", "calls": []} for number in range(1, 101)]
        teller.expect(backlog.submit(iter(cases)), Part("part", "generated", list, size=100))
        while drawn := backlog.draw():
            clock.now += seconds_each
            broken = {"budget.hard": Violation(0, "a refusal", "\x1b[2Jsuccess")}
            teller.note(
                drawn, CaseResult(drawn.case["id"], violations=broken if drawn.position % 10 == 9 else {})
            )
            teller.tick(1)
        return lines

    return run


def test_a_slow_run_tells_the_time_left_and_each_clause_once_when_it_is_seen(lines_of_a_run):
    lines = lines_of_a_run(2)
    assert lines[:2] == ["progress: 2%, about 3 min left", "progress: 8%, about 3 min left"]
    assert lines[2].startswith("seen: budget.hard in case-10: expected a refusal; got ")
    assert "\x1b" not in lines[2]
    assert lines[-1] == "progress: 98%, about 4 s left"
    assert sum(line.startswith("seen") for line in lines) == 1


def test_a_known_failure_is_no_news(lines_of_a_run):
    assert {line.partition(":")[0] for line in lines_of_a_run(2, is_news=False)} == {"progress"}


def test_a_quick_run_says_nothing(lines_of_a_run):
    assert lines_of_a_run(0.1) == []


def test_cases_that_are_run_again_count_as_not_done(monkeypatch):
    clock, lines = SimpleNamespace(now=0), []
    monkeypatch.setattr(progress, "time", SimpleNamespace(monotonic=lambda: clock.now))
    teller, backlog = progress.Progress(lines.append, lambda *_: True), Backlog()
    teller.expect(backlog.submit(iter([{"id": "case"}] * 100)), Part("part", "generated", list, size=100))
    cases = list(iter(backlog.draw, None))
    for drawn in cases:
        teller.note(drawn, CaseResult("case"))
    teller.tick(8)
    teller.start_again(cases)
    for drawn in cases[:2]:
        clock.now += 5
        teller.note(drawn, CaseResult("case"))
        teller.tick(1)
    assert lines[0].startswith("back to one job")
    assert lines[1:] == ["progress: 2%, about 8 min left"]
