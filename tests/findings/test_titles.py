"""A cause's title is one whole sentence."""

import pytest

from dsh_conformance.findings.titles import title
from dsh_conformance.findings.witnesses import Witness
from dsh_conformance.oracle.judgement import Violation

ADD = {"op": "add"}
LONG = "x" * 50


@pytest.mark.parametrize(
    ("call", "expected", "actual", "words"),
    [
        (
            {**ADD, "diskFull": True},
            "the failed write is not there",
            'the open store has an extra "tea" (files limited to 9 bytes)',
            'add on a full disk: the failed write should not be there, but the open store has an extra "tea"',
        ),
        (
            {**ADD, "reuse": "input"},
            'the sessionId "a"',
            '"b"',
            'add when the caller changes its input: the sessionId should be "a", but got "b"',
        ),
        (
            ADD,
            "the gate is not asked, since a tag is empty",
            "it was asked",
            "add: the gate should not be asked when a tag is empty, but it was asked",
        ),
        (
            {"op": "reopen"},
            "STORE_CORRUPT, since the files are damaged",
            "auditList answered with 0 items",
            "reopen does not give STORE_CORRUPT though the files are damaged",
        ),
        (
            {**ADD, "gate": {"outcome": None}},
            "an audit row has all its fields",
            "it has no outcome",
            "add when the gate answers null: an audit row should have all its fields, but it has no outcome",
        ),
        (ADD, f'the text "{LONG}a"', f'"{LONG}b"', "add: wrong text"),
        (ADD, f'the tags ["{LONG}", "a"]', "[]", "add: wrong tags"),
        (ADD, "add returns or fails", "the store hung", "add should return or fail, but the store hung"),
        (
            ADD,
            'the budget row has {"used": 1, "limit": 9}',
            '{"used": 2, "limit": 9}',
            'add: the budget row should have {"used": 1}, but got {"used": 2}',
        ),
    ],
)
def test_title(call, expected, actual, words):
    violations = {"add.inserts": Violation(0, expected, actual)}
    assert title(Witness("add.inserts", {"id": "case", "calls": [call]}, violations)) == words
