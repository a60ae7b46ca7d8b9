"""Rules on a failure: its code, its message and its details."""

from __future__ import annotations

from collections.abc import Callable
from itertools import accumulate
from typing import Any

from dsh_conformance.oracle.context import Context
from dsh_conformance.oracle.judgement import Judgement, describe, outcome_of
from dsh_conformance.oracle.model.store import member
from dsh_conformance.oracle.model.text import units
from dsh_conformance.oracle.outlook import Charge, Request
from dsh_conformance.oracle.prediction import Prediction
from dsh_conformance.oracle.shapes import is_integer
from dsh_conformance.vocabulary import Json, Reply
from dsh_fixtures.ledger import CLAUSES, ERROR_CODES

_SHORTEST_EXCERPT = 10
_MARKS = ".…[]() "
# The details that upstream's own cases read from `details` and nowhere else.
_NESTED_IN_JAVASCRIPT = {"BUDGET_EXCEEDED": ("limit", "needed"), "AMBIGUOUS_MATCH": ("candidates",)}


def details_of(error: Json) -> Json:
    """The details of a failure, in whichever of the three spellings it has them."""
    nested = error.get("details")
    merged = {**error, **nested} if isinstance(nested, dict) else error
    usage = merged.get("usage")
    return {**usage, **merged} if isinstance(usage, dict) else merged


def check_code(
    judgement: Judgement, clause: str, code: str, reply: Reply, why: str, **details: object
) -> bool:
    """Check that a call failed with this code and these details. A detail of None may be any string."""
    outcome = outcome_of(reply)
    judgement.codes.add((code, outcome))
    is_must = CLAUSES[clause].level == "MUST"
    if outcome != code:
        is_uncoded = (
            is_must
            and "error" in reply
            and outcome not in ERROR_CODES
            and CLAUSES[clause].capability == "core"
        )
        judgement.fail("shape.error" if is_uncoded else clause, f"{code}, since {why}", describe(reply))
        return False
    judgement.test(clause)
    if is_must:
        message = reply["error"].get("message")
        judgement.check("shape.error", isinstance(message, str), "a message that is a string", message)
    for name, value in details.items():
        found = details_of(reply["error"]).get(name)
        holds = isinstance(found, str) if value is None else found == value
        judgement.check("error.details", holds, f"{code} carries {name}", reply["error"])
    return True


def check_details(context: Context, request: Request, predictions: list[Prediction], error: Json) -> None:
    """Judge the details of a failure whose code is right, against the store before or after approval."""
    code = error["code"]
    if code in _DETAIL_RULES:
        _DETAIL_RULES[code](context, request, predictions, details_of(error))
    if context.javascript:
        for name in _NESTED_IN_JAVASCRIPT.get(code, ()):
            nested = member(error.get("details"), name) is not None
            spelled_elsewhere = name in details_of(error) or "usage" in details_of(error)
            expected = f"{name} under `details`"
            context.judgement.check("contract.javascript", nested or not spelled_elsewhere, expected, error)


def _no_hit(context: Context, request: Request, predictions: list[Prediction], details: Json) -> None:
    holds = (details.get("track"), details.get("scope")) == request.layer and details.get(
        "match"
    ) in request.matches
    context.judgement.check("error.details", holds, "ENTRY_NOT_FOUND carries track, scope and match", details)


def _is_sample_of(sample: object, text: str) -> bool:
    if not isinstance(sample, str):
        return False
    excerpt = sample.strip(_MARKS)
    # The last character may be half of a pair that the cut went through.
    is_marked_start = (
        sample.endswith(("…", "...")) and bool(excerpt) and text.strip(_MARKS).startswith(excerpt[:-1])
    )
    is_long_enough = len(excerpt) >= _SHORTEST_EXCERPT and excerpt[:_SHORTEST_EXCERPT] in text
    return sample == text or is_marked_start or is_long_enough


def _several_hits(context: Context, request: Request, predictions: list[Prediction], details: Json) -> None:
    count: Any = details.get("candidates")
    sample = details.get("sample")
    several = [found for prediction in predictions for found in prediction.hits if len(found.possible) > 1]
    counted = [
        found for found in several if is_integer(count) and len(found.sure) <= count <= len(found.possible)
    ]
    if not counted:
        counts_hidden = any(found.hidden for prediction in predictions for found in prediction.hits)
        clause = (
            "visibility.no-interference"
            if counts_hidden and is_integer(count) and count > 1
            else "match.many"
        )
        context.judgement.fail(clause, f"candidates is {max(len(found.sure) for found in several)}", count)
        return
    sampled = isinstance(sample, list) and any(
        _is_sample_of(item, entry["text"]) for found in counted for entry in found.possible for item in sample
    )
    if sampled or not any(found.hidden for prediction in predictions for found in prediction.hits):
        context.judgement.check("match.many", sampled, "sample holds the text of a hit", sample)


def _needed_figures(charge: Charge) -> set[int]:
    sizes = [units(text) for text in charge.texts]
    # A seed may be summed whole, or only up to the input that does not fit.
    growths = {total - charge.freed for total in accumulate(sizes)}
    return {*sizes, sum(sizes), *growths, *(charge.used + growth for growth in growths)}


def _over_budget(context: Context, request: Request, predictions: list[Prediction], details: Json) -> None:
    judgement = context.judgement
    charges = [charge for prediction in predictions for charge in prediction.charges if charge.may_overflow]
    named = [charge for charge in charges if charge.layer == (details.get("track"), details.get("scope"))]
    if not judgement.check("budget.details", named, f"the layer {'/'.join(charges[0].layer)}", details):
        return
    layer, used, needed = named[0].layer, details.get("used"), details.get("needed")
    judgement.same("budget.details", "the limit", context.model.limits[layer], details.get("limit"))
    if not judgement.check("budget.details", is_integer(used), "a whole number in `used`", details):
        return
    used_is_true = any(used == charge.used for charge in named)
    judgement.check("budget.used", used_is_true, f"used is {named[0].used}", used)
    if needed is None and isinstance(details.get("usage"), dict):
        return
    if judgement.check("budget.details", is_integer(needed), "a whole number in `needed`", details):
        holds = not used_is_true or any(not c.exact or needed in _needed_figures(c) for c in named)
        clause = "budget.details" if "".join(named[0].texts).isascii() else "budget.unit"
        judgement.check(
            clause, holds, "needed is the projected total, the new text's size or the growth", needed
        )


def _denied(context: Context, request: Request, predictions: list[Prediction], details: Json) -> None:
    context.judgement.same(
        "gate.denied", "the outcome", request.call["gate"]["outcome"], details.get("outcome")
    )


_DETAIL_RULES: dict[str, Callable[[Context, Request, list[Prediction], Json], None]] = {
    "ENTRY_NOT_FOUND": _no_hit,
    "AMBIGUOUS_MATCH": _several_hits,
    "BUDGET_EXCEEDED": _over_budget,
    "WRITE_DENIED": _denied,
}
