"""Rules on a store that is opened, or closed and opened again."""

from dsh_conformance.oracle.judgement import Judge, LostTrack
from dsh_conformance.oracle.rules import audit, budgets, listing, shapes
from dsh_conformance.oracle.transcript import Step
from dsh_conformance.vocabulary import Entry, limits_of
from dsh_fixtures.clause_ids import ClauseId


def check_new(judge: Judge, step: Step) -> None:
    _allow_refusing_a_zero_limit(step)
    is_open = shapes.opened(judge, step.reply)
    if step.entries is None:
        return
    if not is_open or not shapes.starts_empty(judge, list(_first_listing(judge, step).values())):
        raise LostTrack
    if not judge.model.limits:
        budgets.learn_default_limits(judge, step.budgets)


def check_reopened(judge: Judge, step: Step) -> None:
    shapes.succeeded(judge, "close", step.preparation["close"])
    listing.check_entries(judge, entries_found_again(judge, step, "store.reopen"), "store.reopen")
    if step.audit is not None:
        audit.check_trail(judge, step.audit, kept="store.reopen")


def entries_found_again(judge: Judge, step: Step, clause: ClauseId) -> dict[str, Entry]:
    """Check that a store which has been open before opens and lists its entries, and return them."""
    _allow_refusing_a_zero_limit(step)
    if not shapes.succeeded(judge, "opening the store", step.reply, clause):
        raise LostTrack
    if step.entries is None or not shapes.succeeded(judge, "listEntries", step.entries, clause):
        raise LostTrack
    return _first_listing(judge, step)


def _allow_refusing_a_zero_limit(step: Step) -> None:
    if "error" in step.reply and "budgets" in step.call and 0 in limits_of(step.call["budgets"]).values():
        raise LostTrack


def _first_listing(judge: Judge, step: Step) -> dict[str, Entry]:
    if "budgets" in step.call:
        judge.model.limits = limits_of(step.call["budgets"])
    listed = listing.read_listing(judge, step.entries)
    return judge.model.entries if listed is None else listed
