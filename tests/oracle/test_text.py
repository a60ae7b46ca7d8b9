import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dsh_conformance.oracle.model.tags import rule_on_tags
from dsh_conformance.oracle.model.text import hits, size_range, units

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=150)
TRICKY = st.text("aAiIİıkKKsSßſσςΣéÉe\u0301中😀 ", min_size=1, max_size=6)


@pytest.mark.parametrize(("text", "size"), [("abc", 3), ("中", 1), ("😀", 2), ("e\u0301", 2), ("\ud83d", 1)])
def test_size_is_in_utf16_units(text, size):
    assert units(text) == size


@pytest.mark.parametrize(
    ("match", "text", "expected"),
    [
        ("Σ", "ΟΔΟΣ", True),
        ("中A", "中a", True),
        ("é", "É", None),
        ("ss", "ß", None),
        ("istanbul", "İstanbul", None),
        ("cafe", "café", False),
        ("a", "Ａ", False),
        ("a_c", "abc", False),
        (" a", "a", False),
    ],
)
def test_hits(match, text, expected):
    assert hits(match, text) is expected


@seeded
@given(TRICKY, TRICKY)
def test_no_usual_case_folding_is_ruled_out(match, text):
    for fold in (str.lower, str.casefold, str.upper, lambda value: value.encode().lower().decode()):
        assert hits(match, text) in (None, match in text or fold(match) in fold(text))


@seeded
@given(st.text(min_size=1))
def test_a_verbatim_store_is_within_the_range_of_charges(text):
    least, most = size_range(text)
    assert least <= units(text) <= most


@pytest.mark.parametrize(
    ("tags", "stored", "may_refuse"),
    [
        (["a ", "a", "b"], ["a", "b"], False),
        (["a", "a"], ["a"], True),
        ([f" {'x' * 32}"], ["x" * 32], True),
        (["a", "A"], None, True),
        (["😀" * 32], None, True),
        (["\ta"], None, True),
        (None, None, True),
    ],
)
def test_tags_that_are_not_surely_refused(tags, stored, may_refuse):
    assert rule_on_tags(tags) == ("", may_refuse, stored)


@pytest.mark.parametrize("tags", [[" "], ["\t"], ["a\0b"], ["x" * 33], [1], "a", list("abcdefghijklmnopq")])
def test_tags_that_are_refused(tags):
    assert rule_on_tags(tags).fault
