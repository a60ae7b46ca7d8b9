"""Finds the store's own stack for a violation."""

from collections.abc import Iterator

from dsh_conformance.oracle.judgement import Violation
from dsh_conformance.oracle.transcript import Step
from dsh_conformance.vocabulary import Reply
from dsh_fixtures.clause_ids import ClauseId
from dsh_fixtures.ledger import ERROR_CODES

_LONGEST = 8000


def with_stacks(violations: dict[ClauseId, Violation], steps: list[Step]) -> dict[ClauseId, Violation]:
    """Give each violation the stack of the first failure with no protocol code, up to its own step."""
    if not violations:
        return violations
    found = [(step.index, stack) for step in steps for stack in map(stack_in, _replies(step)) if stack]

    def stack_for(last: int | None) -> str:
        # A violation with no step is about the end of the case, and a failure on the way may be legal.
        in_time = (stack for index, stack in found if index is None or (last is not None and index <= last))
        return next(in_time, "")

    return {clause: each._replace(stack=stack_for(each.step)) for clause, each in violations.items()}


def stack_in(reply: Reply) -> str:
    error = reply.get("error", {})
    stack = error.get("stack")
    if not isinstance(stack, str) or error.get("code") in ERROR_CODES:
        return ""
    return stack if len(stack) <= _LONGEST else f"{stack[: _LONGEST // 2]}...\n...{stack[-_LONGEST // 2 :]}"


def _replies(step: Step) -> Iterator[Reply]:
    yield from step.preparation.values()
    for nested in step.during + step.together:
        yield from _replies(nested)
    yield from (reply for _, reply in step.replies())
