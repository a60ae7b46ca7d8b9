"""Valid inputs and inputs with one constraint broken, each confirmed by two validators."""

from collections.abc import Callable
from functools import cache
from random import Random
from typing import Any, NamedTuple

import jsonschema
import jsonschema_rs

from dsh_conformance.generate.fuzz.draw import draw
from dsh_conformance.generate.fuzz.schemas import narrowed, schemas
from dsh_conformance.generate.fuzz.violations import Violation, violations
from dsh_conformance.oracle.model.text import units
from dsh_conformance.vocabulary import LAYERS, Json

# Hypothesis gives up on an example that needs more than 8 kB of randomness.
_VALUES_PER_DRAW = 14


class Input(NamedTuple):
    value: Any
    original: Any
    """The valid input that it was made from, or itself."""
    violation: Violation | None = None


def inputs(
    name: str, valid: int, broken: int, random: Random, wanted: Callable[[Violation], bool] = lambda _: True
) -> list[Input]:
    """That many inputs for one schema. No constraint is broken twice before each has been broken once."""
    schema = schemas()[name]
    originals = [_meeting_the_prose(value, name) for value in _drawn([narrowed(schema)] * valid, random)]
    possible = list(filter(wanted, violations(schema)))
    random.shuffle(possible)
    chosen = [possible[index % len(possible)] for index in range(broken)]
    made = [Input(original, original) for original in originals]
    bad_values = _drawn([violation.schema for violation in chosen], random)
    for violation, drawn in zip(chosen, bad_values, strict=True):
        original = random.choice(originals)
        made.append(Input(violation.applied(original, drawn, random), original, violation))
    confirmed = [item for item in made if validators_agree(name, item)]
    if len(confirmed) < len(made) / 2:
        raise RuntimeError(f"the validators confirm only {len(confirmed)} of {len(made)} inputs for {name}")
    return confirmed


def _drawn(wanted: list[Json], random: Random) -> list[Any]:
    batches = (wanted[start : start + _VALUES_PER_DRAW] for start in range(0, len(wanted), _VALUES_PER_DRAW))
    return [value for batch in batches for value in draw(batch, random.getrandbits(64))]


def validators_agree(name: str, item: Input) -> bool:
    """Whether both validators find no fault in a valid input, and only the intended one in a broken input."""
    slow, fast = _validators(name)
    first = {(tuple(error.absolute_path), str(error.validator)) for error in slow.iter_errors(item.value)}
    second = {
        (tuple(error.instance_path), str(error.schema_path[-1])) for error in fast.iter_errors(item.value)
    }
    for found in (first, second):
        # A value of the wrong type is not in its enum either, which is no second fault.
        keywords = [keyword for path, keyword in found if keyword == "type" or (path, "type") not in found]
        if keywords != ([item.violation.keyword] if item.violation else []):
            return False
    return True


@cache
def _validators(name: str) -> tuple[jsonschema.Draft202012Validator, jsonschema_rs.Draft202012Validator]:
    schema = schemas()[name]
    return (
        jsonschema.Draft202012Validator(schema, format_checker=jsonschema.FormatChecker()),
        jsonschema_rs.Draft202012Validator(schema, validate_formats=True),
    )


def _meeting_the_prose(value: Any, name: str) -> Any:
    """The value, changed to meet the rules that only the prose states."""
    if isinstance(value, list):
        return [_meeting_the_prose(item, name) for item in value]
    value = dict(value)
    if "tags" in value:
        value["tags"] = list({tag.casefold(): tag for tag in value["tags"]}.values())
    if "createdAt" in value:
        value["createdAt"], value["updatedAt"] = sorted((value["createdAt"], value["updatedAt"]))
        if name == "importEnvelope":
            # A made-up workspaceKey may not be sent to a store.
            value["scope"] = "user-global"
        if value["scope"] == "user-global":
            value["workspaceKey"] = ""
    elif value.get("scope") == "user-global":
        value.pop("workspaceKey", None)
    if "entries" in value:
        by_id = {entry["id"].lower(): _meeting_the_prose(entry, name) for entry in value["entries"]}
        value["entries"] = entries = list(by_id.values())
        value["budgets"] = [
            row | {"track": track, "scope": scope, "used": _used(entries, track, scope)}
            for row, (track, scope) in zip(value["budgets"], LAYERS, strict=True)
        ]
    return value


def _used(entries: list[Json], track: str, scope: str) -> int:
    return sum(
        units(entry["text"]) for entry in entries if (entry["track"], entry["scope"]) == (track, scope)
    )
