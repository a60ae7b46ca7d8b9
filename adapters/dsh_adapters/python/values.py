"""Turns what a Python store returns or raises into the JSON value that the wire would carry."""

from math import isfinite, isnan
from typing import Any

from dsh_adapters.python.stacks import stack_of
from dsh_fixtures.ledger import ERROR_CODES

MAX_VALUE_DEPTH = 64
_ATOMS = frozenset({str, int, bool, type(None)})
_EXCEPTION_MEMBERS = frozenset(dir(Exception))


class _NotPlain(Exception):
    """The value holds something other than JSON's own types."""


def plain(value: object) -> Any:
    """A deep copy, with a tag in place of anything that JSON lacks."""
    if type(value) in _ATOMS:
        return value
    try:
        return _copy(value, MAX_VALUE_DEPTH)
    except _NotPlain:
        return _convert(value, ())


def _copy(value: Any, levels_left: int) -> Any:
    # The hot path. Strings are shared, not rebuilt, so this is several times quicker than a JSON round trip.
    kind = type(value)
    if kind is dict and levels_left:
        copy = value.copy()
        for key, item in value.items():
            if type(key) is not str:
                raise _NotPlain
            if type(item) not in _ATOMS:
                copy[key] = _copy(item, levels_left - 1)
        return copy
    if kind is list and levels_left:
        return (
            [item if type(item) in _ATOMS else _copy(item, levels_left - 1) for item in value]
            if value
            else []
        )
    if kind is float and isfinite(value):
        return value
    raise _NotPlain


def _convert(value: object, parents: tuple[int, ...]) -> Any:
    if type(value) in _ATOMS:
        return value
    # Subclasses, such as enums, stand for their base value, as they do in `json.dumps`.
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, int):
        return int.__int__(value)
    if isinstance(value, float):
        if isfinite(value):
            return float.__float__(value)
        return _tag("NaN" if isnan(value) else "Infinity" if value > 0 else "-Infinity")
    if not isinstance(value, (dict, list, tuple)):
        return _tag(type(value).__name__)
    if id(value) in parents:
        return _tag("cycle")
    if len(parents) == MAX_VALUE_DEPTH:
        return _tag("deep nesting")
    parents = (*parents, id(value))
    if not isinstance(value, dict):
        return [_convert(item, parents) for item in value]
    if not all(isinstance(key, str) for key in value):
        return _tag("dict with a key that is not a string")
    return {str.__str__(key): _convert(item, parents) for key, item in value.items()}


def _tag(what: str) -> dict[str, str]:
    return {"$unrepresentable": what}


def summarize(error: BaseException) -> str:
    """The exception's type and text, on one line where the text is."""
    text = _text_of(error)
    return f"{type(error).__name__}: {text}" if text else type(error).__name__


def failure(error: Exception) -> dict[str, Any]:
    """The wire's `error`: code, message, details, any flat attributes, and the stack of a bug."""
    code = _attribute(error, "code")
    # A failure with a library's code is as much a bug as one with none.
    stack = "" if isinstance(code, str) and code in ERROR_CODES else stack_of(error)
    fields = {"message": summarize(error) if code is None else _text_of(error)}
    if stack:
        fields["stack"] = stack
    if code is None:
        return fields
    for name in dir(error):
        if name not in _EXCEPTION_MEMBERS and not name.startswith("_"):
            value = _attribute(error, name)
            if value is not None and not callable(value):
                fields[name] = plain(value)
    return fields


def _attribute(error: Exception, name: str) -> object:
    try:
        return getattr(error, name)
    except Exception:
        return None


def _text_of(error: BaseException) -> str:
    try:
        return str(error)
    except Exception:
        return ""
