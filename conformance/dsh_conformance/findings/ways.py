"""Reduces a violation to what it shares with the others of its kind."""

import re
from typing import NamedTuple

from dsh_conformance.oracle.judgement import Violation
from dsh_conformance.oracle.model.schema import fields_of
from dsh_conformance.vocabulary import CORE_WRITES
from dsh_fixtures.clause_ids import ClauseId

_STRING = r'"(?:[^"\\]|\\.)*"'
# The parts of a violation's words that change from one case to the next.
_PARTICULARS = re.compile(
    "|".join(
        [
            rf"{_STRING}(?: \(\d+ characters\))?",
            r"(?<!\w)'[^']*'",
            r"[\[{].*[\]}]",
            r"-?\d[\d.]*",
            r"; a store may also refuse it.*",
            r"\b(?:user|agent)/[\w-]+",
            rf"\b(?:{'|'.join(CORE_WRITES)}|after approval|null|true|false)\b",
        ]
    ),
    re.DOTALL,
)
# A word that is not part of a text, or else the name of a member.
_NAME = re.compile(rf'"(\w+)":|{_STRING}|(\w+)')
# Nearly every complaint names one of the others.
_TELLING_FIELDS = frozenset(fields_of("entry")) - {"id", "track", "scope", "text"}
_TIMES = ("createdAt", "updatedAt", "lastRecalled")


class Way(NamedTuple):
    """How a clause is broken, whatever the operation, the texts and the figures."""

    clause: ClauseId
    expected: str
    actual: str
    fields: frozenset[str]
    """Those of an entry that the words name."""

    @property
    def is_about_times(self) -> bool:
        return not self.fields.isdisjoint(_TIMES)


def way_of(clause: ClauseId, violation: Violation) -> Way:
    def general(words: str) -> str:
        return " ".join(_PARTICULARS.sub("", words).split())

    def fields(words: str) -> frozenset[str]:
        names = set(map("".join, _NAME.findall(words)))
        is_whole_record = {"track", "scope"} <= names
        return frozenset() if is_whole_record else _TELLING_FIELDS & names

    _, expected, actual, *_ = violation
    # The reason for a refusal names fields of the input and not of what was stored.
    named = fields(expected.partition(", since ")[0]) or fields(actual)
    return Way(clause, general(expected), general(actual), named)
