import copy
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dsh_adapters.base import Breakdown
from dsh_adapters.wire import encode
from dsh_adapters.wire_responses import read_response
from tests.adapters.kit import HELLO, LIST, OPEN, add, message

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=150)
awkward_text = st.text('a\\":[]{} \n\u2028é', max_size=6)
values = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats(allow_nan=False, allow_infinity=False)
    | awkward_text,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(awkward_text, inner, max_size=3),
    max_leaves=8,
)

REQUEST = message(OPEN, add("a", gate={"during": [LIST]}), add("b", gate={"waitMs": 1, "during": []}), LIST)
RESPONSE = {
    "id": 2,
    "replies": [
        [
            {"result": None},
            {"result": None, "approvals": [{"payload": None, "write": None, "during": [{"result": None}]}]},
            {"error": {}, "approvals": [{"payload": None, "write": None, "blocked": True}], "javascript": ""},
            {"skipped": True},
        ]
    ],
}
GREETING = {"id": 1, "hello": {"wire": 1, "name": "n", "version": "", "capabilities": ["core"]}}
EXCHANGES = [(REQUEST, RESPONSE), (HELLO, GREETING)]


def places(value, path=()):
    """Every position that the envelope governs. The free ones hold None."""
    if value is not None:
        yield path, value
    if isinstance(value, (dict, list)):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield from places(value[key], (*path, key))


def replaced(value, path, new):
    if not path:
        return new
    changed = copy.copy(value)
    changed[path[0]] = replaced(value[path[0]], path[1:], new)
    return changed


@pytest.mark.parametrize(("sent", "response"), EXCHANGES)
def test_the_wrong_type_in_any_position_is_a_harness_breakdown(sent, response):
    assert read_response(encode(response), sent) == response
    for path, sound in places(response):
        for wrong in (None, True, 7, "x", [], {}):
            if type(wrong) is not type(sound):
                with pytest.raises(Breakdown) as caught:
                    read_response(encode(replaced(response, path, wrong)), sent)
                assert caught.value.party == "harness"


@pytest.mark.parametrize(
    "reply",
    [
        {},
        {"result": 1, "error": {}},
        {"skipped": False},
        {"result": 1, "approvals": [{"payload": {}}]},
        {"result": 1, "approvals": [{"payload": 1, "write": 1, "during": [{"result": 1}]}]},
    ],
)
def test_a_malformed_reply_names_its_call(reply):
    with pytest.raises(Breakdown, match=r"call 1 \(open\)"):
        read_response(encode({"id": 2, "replies": [[reply]]}), message(OPEN))


@seeded
@given(st.sampled_from(EXCHANGES), st.data())
def test_a_damaged_response_raises_nothing_but_breakdown(exchange, data):
    sent, response = exchange
    path, _ = data.draw(st.sampled_from(list(places(response))))
    raw = encode(replaced(response, path, data.draw(values)) if data.draw(st.booleans()) else response)
    splices = st.binary(max_size=3) | st.sampled_from(
        [b'"fault":[],', b"1e999", b"9" * 5000, b"\\ud800", b""]
    )
    for _ in range(data.draw(st.integers(0, 2))):
        start = data.draw(st.integers(0, len(raw)))
        raw = raw[:start] + data.draw(splices) + raw[start + data.draw(st.integers(0, 9)) :]
    with suppress(Breakdown):
        assert read_response(raw, sent)["id"] == sent["id"]


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        ({}, 'has {} at reply, and that must have exactly one of "result", "error", "skipped"'),
        ({"error": "text"}, 'has "text" at reply.error, and that is not of type "object"'),
        ({"result": 1, "approvals": [{"payload": 1}]}, 'at reply.approvals[0], and "write" is a required'),
        ({"error": "\ud800"}, "surrogates not allowed"),
    ],
)
def test_a_malformed_reply_is_explained(reply, words):
    with pytest.raises(Breakdown) as caught:
        read_response(encode({"id": 2, "replies": [[reply]]}), message(OPEN))
    assert words in str(caught.value)


def test_what_the_oracle_judges_and_unknown_members_are_let_through():
    odd = {"\ud800": ["\udc00", 2**80]}
    reply = {"error": odd, "approvals": [{"payload": odd, "write": odd}], "note": odd}
    response = {"id": 2, "hello": None, "replies": [[reply]]}
    assert read_response(encode(response), message(OPEN)) == response
