"""Plays a crash case on new stores until it has met enough crash points."""

from collections.abc import Callable

from dsh_conformance.runner.results import CaseResult
from dsh_fixtures.cases import Case

_ENOUGH = 30
_MOST_ROUNDS = 10


def searched(case: Case, run: Callable[[Case], CaseResult]) -> CaseResult:
    """Where changes to files give no signal, as in mapped memory, each round stops the store elsewhere."""
    result = run(case)
    takes_chances = any("crash" in call and "diskFull" not in call for call in case["calls"])
    for _ in range(_MOST_ROUNDS - 1 if takes_chances else 0):
        if result.violations or result.problem or result.crash_points >= _ENOUGH:
            break
        earlier, result = result, run(case)
        result.crash_points += earlier.crash_points
        result.calls += earlier.calls
        result.tested = list({*result.tested, *earlier.tested})
    return result
