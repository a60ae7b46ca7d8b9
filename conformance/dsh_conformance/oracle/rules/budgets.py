"""Rules on budgets: what fits, how a refusal is told, and how use is reported."""

from collections.abc import Iterator
from itertools import accumulate

from dsh_conformance.oracle.judgement import Judge, LostTrack
from dsh_conformance.oracle.model.attempt import Attempt
from dsh_conformance.oracle.model.prediction import Charge, Prediction
from dsh_conformance.oracle.model.request import Refusal, Request
from dsh_conformance.oracle.model.store import Model, layer_of
from dsh_conformance.oracle.model.text import units
from dsh_conformance.oracle.model.values import is_integer
from dsh_conformance.oracle.rules import shapes
from dsh_conformance.oracle.wording import describe, show
from dsh_conformance.vocabulary import LAYERS, Entry, Json, Layer, Reply
from dsh_fixtures.clause_ids import ClauseId

ROW = shapes.Shape("budgetRow", "a budget row", "budget.report")


# What fits


def predict_failures(model: Model, prediction: Prediction) -> None:
    for charge in prediction.charges:
        if charge.must_overflow:
            why = f"{'/'.join(charge.layer)} would hold {charge.projected} of {model.limits[charge.layer]}"
            prediction.refusals.append(Refusal("budget.hard", "BUDGET_EXCEEDED", why))
        elif charge.may_overflow:
            prediction.open_codes.add("BUDGET_EXCEEDED")


def check_within_limits(judge: Judge, prediction: Prediction) -> None:
    for charge in prediction.charges:
        _check_growth(judge, charge.layer, charge.used, judge.model.used(charge.layer))


def _check_growth(judge: Judge, layer: Layer, before: int, after: int) -> None:
    limit = judge.model.limits[layer]
    if after > max(limit, before):
        judge.fail("budget.hard", f"{'/'.join(layer)} holds at most {limit}", after)


def check_listed_use(judge: Judge, listed: dict[str, Entry] | None) -> None:
    """No layer has grown past its limit, though it is not known by which write."""
    for layer in LAYERS:
        _check_growth(judge, layer, judge.model.used(layer), Model(entries=listed or {}).used(layer))


def forbidding_success(model: Model, attempt: Attempt, reason: Refusal) -> Iterator[ClauseId]:
    """The further clauses without which a write that has nothing to free would fit after all."""
    request = attempt.request
    for charge in attempt.after.charges if reason.clause == "budget.hard" and not request.matches else ():
        limit, new = model.limits[charge.layer], "".join(charge.texts)
        in_layer = (entry for entry in model.entries.values() if layer_of(entry) == charge.layer)
        own = "".join(entry["text"] for entry in in_layer if model.sees(request.writer, entry))
        if charge.may_overflow and len("".join(model.texts(charge.layer)) + new) <= limit:
            yield "budget.unit"
        if charge.may_overflow and units(own + new) <= limit:
            yield "budget.layers"


def forbidding_refusal(model: Model, request: Request, prediction: Prediction) -> list[ClauseId]:
    """The clauses without which this write would not fit, the most telling first."""
    stakes = [_at_stake(model, request, charge) for charge in prediction.charges]
    return [clause for clause in stakes[0] if any(each[clause] for each in stakes)] if stakes else []


def _at_stake(model: Model, request: Request, charge: Charge) -> dict[ClauseId, bool]:
    limit, new, projected = model.limits[charge.layer], "".join(charge.texts), charge.projected
    in_bytes = len("".join([*model.texts(charge.layer), new]).encode("utf-8", "replace")) - charge.freed
    everything = units("".join([*(entry["text"] for entry in model.entries.values()), new])) - charge.freed
    return {
        "budget.net": projected + charge.freed > limit,
        "budget.unit": in_bytes + sum(map(_overhead, request.items)) > limit,
        "budget.hard": projected == limit,
        "budget.layers": everything > limit or projected > min(model.limits.values()),
    }


def _overhead(item: Json) -> int:
    """What a store might wrongly charge besides the text: its escapes, tags and source."""
    escapes = sum(map(item["text"].count, '"\\\n<&'))
    return escapes + sum(len(str(item.get(name) or "")) for name in ("tags", "source"))


def fail_needless_refusal(judge: Judge, reply: Reply) -> None:
    judge.fail("budget.hard", "success", describe(reply))


# The details of BUDGET_EXCEEDED


def check_details(judge: Judge, attempt: Attempt, details: Json) -> None:
    charges = [charge for each in attempt.predictions for charge in each.charges if charge.may_overflow]
    named = [charge for charge in charges if charge.layer == (details.get("track"), details.get("scope"))]
    if not judge.check("budget.details", named, f"the layer {'/'.join(charges[0].layer)}", details):
        return
    layer, used, needed = named[0].layer, details.get("used"), details.get("needed")
    judge.same("budget.details", "the limit", judge.model.limits[layer], details.get("limit"))
    if not judge.check("budget.details", is_integer(used), "a whole number in `used`", details):
        return
    used_is_true = any(used == charge.used for charge in named)
    judge.check("budget.used", used_is_true, f"used is {named[0].used}", used)
    if needed is None and isinstance(details.get("usage"), dict):
        return
    if judge.check("budget.details", is_integer(needed), "a whole number in `needed`", details):
        holds = not used_is_true or any(not c.exact or needed in _needed_figures(c) for c in named)
        clause: ClauseId = "budget.details" if "".join(named[0].texts).isascii() else "budget.unit"
        judge.check(clause, holds, "needed is the projected total, the new text's size or the growth", needed)


def _needed_figures(charge: Charge) -> set[int]:
    sizes = [units(text) for text in charge.texts]
    # A seed may be summed whole, or only up to the input that does not fit.
    growths = {total - charge.freed for total in accumulate(sizes)}
    return {*sizes, sum(sizes), *growths, *(charge.used + growth for growth in growths)}


# Reports of use


def check_reply(judge: Judge, reply: Reply) -> None:
    if shapes.succeeded(judge, "budgets", reply):
        check_report(judge, reply["result"])


def check_report(judge: Judge, report: object) -> None:
    for layer, row in (_rows_by_layer(judge, report) or {}).items():
        check_row(judge, layer, row)


def check_row(judge: Judge, layer: Layer, row: Json) -> None:
    model = judge.model
    text = "".join(model.texts(layer))
    expected = {"track": layer[0], "scope": layer[1], "used": units(text), "limit": model.limits[layer]}
    if row == expected:
        judge.check("budget.report" if text.isascii() else "budget.unit", True, "", row)
        return
    in_other_units = () if text.isascii() else (len(text), len(text.encode("utf-8", "replace")))
    is_miscounted = any(row == {**expected, "used": count} for count in in_other_units)
    judge.fail(
        "budget.unit" if is_miscounted else "budget.report", f"the budget row has {show(expected)}", row
    )


def learn_default_limits(judge: Judge, reply: Reply | None) -> None:
    """A store that was given no budgets has limits of its own."""
    rows = (
        _rows_by_layer(judge, reply["result"])
        if reply and shapes.succeeded(judge, "budgets", reply)
        else None
    )
    if rows is None or not all(isinstance(row["limit"], int | float) for row in rows.values()):
        raise LostTrack("budgets does not tell the store's own limits")
    judge.model.limits = {layer: row["limit"] for layer, row in rows.items()}


def _rows_by_layer(judge: Judge, report: object) -> dict[Layer, Json] | None:
    rows = shapes.records(judge, ROW, report, "the budget report")
    if rows is None:
        return None
    by_layer = {layer_of(row): row for row in rows}
    complete = len(rows) == len(LAYERS) and all(layer in by_layer for layer in LAYERS)
    return (
        by_layer
        if judge.check("budget.report", complete, "the budget report has one row for each layer", rows)
        else None
    )
