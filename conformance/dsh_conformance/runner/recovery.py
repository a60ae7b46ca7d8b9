"""What to do when a message gets no response: find the call to blame, and know when to stop trying."""

import time

from dsh_conformance.oracle.transcript import Condition
from dsh_conformance.runner.link import Link
from dsh_conformance.runner.needs import condition_in
from dsh_conformance.runner.pipeline import LostMessage
from dsh_conformance.runner.results import CaseResult, with_passing_breakdown
from dsh_conformance.runner.single_case import run_case
from dsh_fixtures.cases import Case
from dsh_fixtures.ledger import CLAUSES

_MOST_IN_A_ROW = 12
_MOST_LOST_TIMEOUTS = 3
_LEAST_LOST_SECONDS = 20.0


class Recovery:
    def __init__(self, link: Link, *, javascript: bool) -> None:
        self.given_up = ""
        self._link, self._javascript = link, javascript
        self._patience = max(_LEAST_LOST_SECONDS, _MOST_LOST_TIMEOUTS * link.timeout)
        self._full_timeout = link.timeout
        self._lost_seconds = 0.0
        self._in_a_row = 0
        self._hangs_under: set[Condition] = set()

    def rules_out(self, case: Case) -> bool:
        return bool(self._hangs_under) and condition_in(case) in self._hangs_under

    def note(self, result: CaseResult) -> CaseResult:
        self._in_a_row = self._in_a_row + 1 if result.problem else 0
        if self._in_a_row >= _MOST_IN_A_ROW:
            self.given_up = f"{self._in_a_row} cases in a row got no reply"
        return result

    def retry(self, lost: LostMessage) -> list[CaseResult]:
        """Run the cases of a failed message call by call, until the store is given up on."""
        cases, breakdown, waited = [each.case for each in lost.cases], lost.breakdown, lost.waited
        self._link.restart()
        started = time.monotonic()
        results: list[CaseResult] = []
        for case in cases:
            if self.given_up:
                return results
            results.append(self._retry(case))
        seconds, had_problems = time.monotonic() - started, any(result.problem for result in results)
        if any(result.explains(breakdown) for result in results) or (had_problems and breakdown.timed_out):
            self._lose(max(0.0, waited - self._full_timeout) if breakdown.timed_out else 0)
        elif not self._link.was_only_slow(breakdown, waited, seconds):
            results[0] = with_passing_breakdown(results[0], cases[0], breakdown, lost.event)
            self._lose(waited if breakdown.timed_out else seconds)
        return results

    def _retry(self, case: Case) -> CaseResult:
        if self.rules_out(case):
            return CaseResult(case["id"], judged=False)
        link, started = self._link, time.monotonic()
        result = self.note(run_case(link, case, javascript=self._javascript, call_by_call=True))
        if result.problem:
            took = time.monotonic() - started
            if result.timed_out and result.judged and (condition := condition_in(case)):
                self._hangs_under.add(condition)
            only_warns = result.judged and all(
                CLAUSES[clause].level == "SHOULD" for clause in result.violations
            )
            if result.timed_out and not only_warns:
                # The run can no longer pass, so further hangs are not worth the full wait.
                link.timeout = link.short_timeout
            self._lose(took)
        return result

    def _lose(self, seconds: float) -> None:
        self._lost_seconds += seconds
        if self._lost_seconds > self._patience:
            self.given_up = f"{self._lost_seconds:.0f} seconds went on calls that got no reply"
