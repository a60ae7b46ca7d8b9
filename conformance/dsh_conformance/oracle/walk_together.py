"""Looks for an order in which calls that ran at the same time could have run one by one."""

from collections.abc import Callable
from contextlib import suppress
from copy import deepcopy
from dataclasses import replace
from typing import NamedTuple

from dsh_conformance.oracle.judgement import Judge, Judgement, LostTrack, Violation
from dsh_conformance.oracle.model.attempt import Attempt
from dsh_conformance.oracle.model.store import Model
from dsh_conformance.oracle.model.trail import Trail
from dsh_conformance.oracle.model.values import UNKNOWN
from dsh_conformance.oracle.rules import audit, budgets, concurrency, gate, listing, queries, shapes, writes
from dsh_conformance.oracle.simulation import predict, read_request
from dsh_conformance.oracle.transcript import Step
from dsh_conformance.oracle.walk_write import judge_outcome
from dsh_conformance.oracle.wording import outcome_of
from dsh_conformance.vocabulary import ALLOWED, WRITES
from dsh_fixtures.clause_ids import ClauseId
from dsh_fixtures.ledger import CLAUSES

_Violations = dict[ClauseId, Violation]
# A fault that has nothing to do with the order must not make every order look wrong. So the search is
# made again, and each time it overlooks more.
_OVERLOOKED: list[Callable[[ClauseId], bool]] = [
    lambda clause: False,
    lambda clause: CLAUSES[clause].level == "SHOULD" and not concurrency.depends_on_order(clause),
    lambda clause: CLAUSES[clause].level == "SHOULD",
    lambda clause: CLAUSES[clause].level == "SHOULD" or not concurrency.depends_on_order(clause),
]


def judge_together(judge: Judge, step: Step) -> None:
    calls, start = _with_twins_paired(step.together), judge.model.copy()
    known = set(judge.judgement.violations)
    search = _Search(judge, calls, step)
    order = next((found for overlooks in _OVERLOOKED if (found := search.find(overlooks)) is not None), None)
    judge.judgement.orders[step.index] = search.nearest.completed(len(calls)) if order is None else order
    if order is None:
        budgets.check_listed_use(judge, listing.read_listing(judge, step.entries))
        concurrency.fail_no_order(judge, calls, search.nearest)
        raise LostTrack
    try:
        for position in order:
            _judge_call(judge, start, calls, position)
        writes.check_usage_at_some_moment(judge, start, calls)
        listed = listing.read_listing(judge, step.entries)
        if listed is None:
            raise LostTrack
        queries.check_recalls_of_several(judge, start, calls, listed)
        writes.check_entries_after_several(judge, listed)
        if step.budgets is not None:
            budgets.check_reply(judge, step.budgets)
        if step.audit is not None:
            audit.check_trail(judge, step.audit)
            audit.check_rows_of_failures(judge)
    finally:
        concurrency.check_nothing_broke(judge, calls, known)


def _judge_call(judge: Judge, start: Model, calls: list[Step], position: int) -> None:
    step, model = calls[position], judge.model
    op = step.call["op"]
    if any(each.call["op"] == "query" for each in calls):
        # A query may count its recalls at another moment than it reads, so the counters are judged apart.
        model.entries = {
            key: {**entry, "recallCount": UNKNOWN, "lastRecalled": UNKNOWN}
            for key, entry in model.entries.items()
        }
    if "skipped" in step.reply:
        shapes.fail_skipped(judge, step)
        raise LostTrack
    if op in WRITES:
        request = read_request(step.call)
        attempt = Attempt(step, request, predict(start, request), predict(model, request))
        if not request.is_unruled:
            gate.check_asking_among_others(judge, attempt)
        judge_outcome(judge, attempt)
        judge.test(*(refusal.clause for refusal in attempt.after.refusals))
    elif op == "query":
        queries.check_reply(judge, step)
    elif op == "listEntries":
        queries.check_listing(judge, step.reply)
    else:
        budgets.check_reply(judge, step.reply)


class _Outcome(NamedTuple):
    model: Model | None
    """None if the rules lost track of the store."""
    violations: _Violations


class _Search:
    """Depth first. Orders that begin with the same calls, and leave the same entries, are followed once."""

    def __init__(self, judge: Judge, calls: list[Step], step: Step) -> None:
        self._judge, self._calls, self._step = judge, calls, step
        self._outcomes: dict[object, _Outcome] = {}
        self.nearest = concurrency.NearMiss([], None, {})

    def find(self, overlooks: Callable[[ClauseId], bool]) -> list[int] | None:
        self.nearest = concurrency.NearMiss([], None, {})
        return self._extend([], self._judge.model, overlooks, set())

    def _extend(
        self, order: list[int], model: Model, overlooks: Callable[[ClauseId], bool], dead_ends: set[object]
    ) -> list[int] | None:
        state = frozenset(order), frozenset((key, entry["text"]) for key, entry in model.entries.items())
        if state in dead_ends:
            return None
        dead_ends.add(state)
        remaining: list[int | None] = [at for at in range(len(self._calls)) if at not in order]
        for position in remaining or [None]:
            if (state, position) not in self._outcomes:
                self._outcomes[state, position] = self._try(model, position)
            after, violations = self._outcomes[state, position]
            if blocking := {clause: found for clause, found in violations.items() if not overlooks(clause)}:
                if len(order) > len(self.nearest.order) or not self.nearest.violations:
                    self.nearest = concurrency.NearMiss(order, position, blocking)
            elif position is None:
                return order
            elif after is None:
                return [*order, position]
            elif (found := self._extend([*order, position], after, overlooks, dead_ends)) is not None:
                return found
        return None

    def _try(self, model: Model, position: int | None) -> _Outcome:
        """Judge a call, or with no position the listing after them all, on a copy of the model."""
        real = self._judge
        judge = real._replace(
            judgement=Judgement(), model=model.copy(), trail=Trail(), clock=deepcopy(real.clock)
        )
        with suppress(LostTrack):
            if position is not None:
                _judge_call(judge, real.model, self._calls, position)
            elif (listed := listing.read_listing(judge, self._step.entries)) is not None:
                queries.check_recalls_of_several(judge, real.model, self._calls, listed)
                writes.check_entries_after_several(judge, listed)
            return _Outcome(judge.model, judge.judgement.violations)
        return _Outcome(None, judge.judgement.violations)


def _with_twins_paired(calls: list[Step]) -> list[Step]:
    """Nobody can tell which of two identical calls asked the gate, so each reply gets an ask that fits."""
    twins: dict[str, list[int]] = {}
    for position, step in enumerate(calls):
        twins.setdefault(repr([step.call.get(name) for name in ("op", "input", "write")]), []).append(
            position
        )
    paired = list(calls)
    for positions in (positions for positions in twins.values() if len(positions) > 1):
        by_answer = sorted((calls[at] for at in positions), key=_rank_of_answer)
        by_outcome = sorted(
            positions, key=lambda at: {"success": 0, "WRITE_DENIED": 3}.get(outcome_of(calls[at].reply), 1)
        )
        for at, asker in zip(by_outcome, by_answer, strict=True):
            paired[at] = replace(
                asker, reply={**calls[at].reply, "approvals": asker.reply.get("approvals", [])}
            )
    return paired


def _rank_of_answer(step: Step) -> int:
    if not step.reply.get("approvals"):
        return 1
    return 0 if "gate" not in step.call or step.call["gate"].get("outcome") == ALLOWED else 2
