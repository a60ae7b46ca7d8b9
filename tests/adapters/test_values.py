import enum
import json
from collections import OrderedDict
from datetime import date

import pytest
from hypothesis import given

from dsh_adapters.python.values import MAX_VALUE_DEPTH, failure, plain
from dsh_adapters.wire import decode, encode
from tests.adapters.test_wire import seeded, values


class Track(enum.StrEnum):
    USER = "user"


@seeded
@given(values)
def test_a_copy_is_what_the_wire_would_carry(value):
    assert json.dumps(plain(value)) == json.dumps(plain((value,))[0]) == json.dumps(decode(encode(value)))


def test_a_copy_shares_no_container():
    tags = []
    copied = plain([{"tags": tags}, {"tags": tags}])
    tags.append("later")
    copied[0]["tags"].append("ours")
    assert copied == [{"tags": ["ours"]}, {"tags": []}]


@pytest.mark.parametrize(
    ("value", "tag"),
    [
        (float("nan"), "NaN"),
        (float("-inf"), "-Infinity"),
        (b"x", "bytes"),
        ({1}, "set"),
        (date.min, "date"),
        ({1: "a"}, "dict with a key that is not a string"),
    ],
)
def test_what_json_lacks_is_tagged_and_not_repaired(value, tag):
    assert plain([{"ok": 1.5, "odd": value}]) == [{"ok": 1.5, "odd": {"$unrepresentable": tag}}]


def test_subclasses_become_their_base_type():
    copied = plain(OrderedDict({Track.USER: (Track.USER, enum.IntEnum("N", "ONE").ONE, True)}))
    assert repr(copied) == "{'user': ['user', 1, True]}"


def test_cycles_and_deep_nesting_end():
    cycle = []
    cycle += [cycle, cycle]
    assert plain(cycle) == [{"$unrepresentable": "cycle"}] * 2
    deep = []
    for _ in range(5000):
        deep = [deep]
    assert encode(plain(deep)).startswith(b"[" * MAX_VALUE_DEPTH + b'{"$unrepresentable":"deep nesting"}')


def test_a_failure_has_its_code_message_and_flat_or_nested_details():
    class Refusal(Exception):
        code = Track.USER
        details = None
        limit = property(lambda _: 5)
        broken = property(lambda _: 1 / 0)

    error = Refusal("too much")
    error.used, error._private = 0, "hidden"
    assert failure(error) == {"code": "user", "message": "too much", "limit": 5, "used": 0}
    error.details, error.message = {"needed": (1,)}, "own"
    assert failure(error).items() >= {("message", "own")}
    assert failure(error)["details"] == {"needed": [1]}


def test_an_exception_with_no_code_is_named():
    assert failure(KeyError("text")) == {"message": "KeyError: 'text'"}
