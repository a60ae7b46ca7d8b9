"""Ways to read what a store returned, which can be any JSON value."""

from typing import Any


def member(value: object, name: str) -> object:
    return value.get(name) if isinstance(value, dict) else None


def is_integer(value: object) -> bool:
    return type(value) is int or (isinstance(value, float) and value.is_integer())


class _Unknown:
    """A field already reported as malformed. It passes every comparison, so one fault is one finding."""

    def __eq__(self, other: object) -> bool:
        return True

    __lt__ = __le__ = __gt__ = __ge__ = __eq__

    def __hash__(self) -> int:
        return 0

    def __add__(self, other: object) -> _Unknown:
        return self

    def __repr__(self) -> str:
        return "(malformed)"


UNKNOWN: Any = _Unknown()


class StandIn(str):
    """What the oracle puts in place of a malformed id, track or scope. It proves nothing about the store."""


def holds_unknown(value: object) -> bool:
    if isinstance(value, dict | list | tuple):
        return any(map(holds_unknown, value.values() if isinstance(value, dict) else value))
    return value is UNKNOWN or isinstance(value, StandIn)
