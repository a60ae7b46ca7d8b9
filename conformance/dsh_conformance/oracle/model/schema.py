"""The protocol's schema as a validator for each kind of record."""

from collections.abc import Iterator
from functools import cache
from typing import Any

import jsonschema_rs

from dsh_fixtures.schema import definition


@cache
def _validator(kind: str) -> jsonschema_rs.Validator:
    return jsonschema_rs.validator_for(definition(kind), validate_formats=True)


@cache
def fields_of(kind: str) -> tuple[str, ...]:
    return tuple(definition(kind)["properties"])


def _encodable(value: Any) -> Any:
    """The value with each lone surrogate replaced, since the validator cannot read one."""
    if isinstance(value, str):
        return value.encode("utf-8", "replace").decode()
    if isinstance(value, list):
        return [_encodable(item) for item in value]
    if isinstance(value, dict):
        return {_encodable(key): _encodable(item) for key, item in value.items()}
    return value


def all_valid(kind: str, values: list[Any]) -> bool:
    try:
        return all(map(_validator(kind).is_valid, values))
    except ValueError:
        return all(map(_validator(kind).is_valid, _encodable(values)))


def schema_errors(kind: str, value: object) -> Iterator[jsonschema_rs.ValidationError]:
    return _validator(kind).iter_errors(_encodable(value))
