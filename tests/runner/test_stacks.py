"""A finding shows a stack only if the exception can have led to it."""

import pytest

from dsh_conformance.oracle.judgement import Violation
from dsh_conformance.oracle.transcript import Step
from dsh_conformance.runner.stacks import with_stacks


@pytest.mark.parametrize(
    ("thrown_at", "broken_at", "is_shown"),
    [(0, 1, True), (1, 1, True), (2, 1, False), (None, 1, True), (None, None, True), (1, None, False)],
)
def test_a_stack_goes_with_the_violations_from_its_own_step_on(thrown_at, broken_at, is_shown):
    step = Step({"op": "add"}, thrown_at, {"error": {"message": "locked", "stack": "store.py, line 7"}})
    [violation] = with_stacks({"store.two-writers": Violation(broken_at, "", "")}, [step]).values()
    assert bool(violation.stack) == is_shown
