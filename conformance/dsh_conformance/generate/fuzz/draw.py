"""Draws values from JSON Schemas. The only module that knows Hypothesis."""

import json
from functools import cache
from typing import Any

import hypothesis
from hypothesis import strategies as st
from hypothesis.internal.conjecture import providers
from hypothesis_jsonschema import from_schema

from dsh_conformance.vocabulary import MAX_TAG_LENGTH, Json

# Hypothesis mixes in the constants of modules outside site-packages, so a seed would give other cases in an
# editable install than in a wheel. It has no setting against that. A run imports this only in the child.
vars(providers)["is_local_module_file"] = lambda path: False

_SCRIPTS = "tea Project NOTE 喜欢 简洁 かな 한글 ไทย עברית عربي हिन्दी Москва λόγος Straße İz é 😀 👩‍👧 🇯🇵 𠮷"
_SYNTAX = r"""% _ \ ' " ` , ; : | * ? . + ^ $& $1 ( [ ] { } <b> &amp; -- # / \n %s {0} AND"""
_KEYWORDS = "0 007 1.50 1e3 -1 null true NaN None undefined __proto__ constructor"
_GAPS = (" ", " ", " ", "  ", "\n", "\r\n", "\t", "\u00a0", "\u2028", "\u200b", "\ufeff", "\u0301", "\x1b")
# Fixed ranges, since Unicode categories differ between Pythons. They hold no white space or controls.
_RANGES = ((0x21, 0x7E), (0xA1, 0x167F), (0x3041, 0xD7A3), (0x1F300, 0x1FAFF))


def _cut_to_a_tag(word: str) -> str:
    return word.encode("utf-16-le")[: 2 * MAX_TAG_LENGTH].decode("utf-16-le", "ignore")


def _too_long_for_a_tag(word: str) -> str:
    return (word * (MAX_TAG_LENGTH + 1))[: MAX_TAG_LENGTH + 1]


def _formats() -> dict[str, st.SearchStrategy[str]]:
    """Strings like those that people store, made of pieces that stores mishandle."""
    pieces = f"{_SCRIPTS} {_SCRIPTS} {_SYNTAX} {_KEYWORDS}".split(" ")
    character = st.one_of([st.integers(low, high).map(chr) for low, high in _RANGES])
    visible = st.sampled_from(pieces)
    word = st.tuples(visible, st.just("") | visible | character).map("".join)
    filler = st.lists(st.sampled_from([*pieces, *_GAPS * 3]), max_size=6).map("".join)
    return {
        "text": st.tuples(filler, word, filler).map("".join),
        "word": word.map(_cut_to_a_tag),
        "long-word": word.map(_too_long_for_a_tag),
    }


_FORMATS = _formats()


@cache
def _strategy(schema_text: str) -> st.SearchStrategy[Any]:
    schema = json.loads(schema_text)
    # from_schema would compile each member's schema again for every object drawn, at five times the cost.
    if "properties" in schema:
        members = {name: _strategy(json.dumps(member)) for name, member in schema["properties"].items()}
        required = {name: members.pop(name) for name in schema["required"]}
        return st.fixed_dictionaries(required, optional=members)
    if "properties" in schema.get("items", {}):
        items = _strategy(json.dumps(schema["items"]))
        return st.lists(items, min_size=schema["minItems"], max_size=schema["maxItems"])
    # Naming a codec costs over a second. Every free string has one of our formats, so none is needed.
    return from_schema(schema, custom_formats=_FORMATS, codec=None)


def draw(schemas: list[Json], seed: int) -> list[Any]:
    """One value for each schema."""
    drawn: list[Any] = []

    # Hypothesis starts with the simplest example, here None, and later varies those it has. So all values
    # are drawn as one example, the second, which is the only kind that is random throughout.
    @hypothesis.seed(seed)
    @hypothesis.settings(
        max_examples=2,
        phases=[hypothesis.Phase.generate],
        database=None,
        deadline=None,
        derandomize=False,
        suppress_health_check=list(hypothesis.HealthCheck),
    )
    @hypothesis.given(st.none() | st.tuples(*(_strategy(json.dumps(schema)) for schema in schemas)))
    def keep(values: tuple[Any, ...] | None) -> None:
        drawn[:] = values or drawn

    keep()
    if not drawn:
        raise RuntimeError("Hypothesis drew no example")
    return drawn
