"""Says in one short sentence what a witness shows."""

import json
import re

from dsh_conformance.findings.likeness import failing_call
from dsh_conformance.findings.witnesses import Witness
from dsh_conformance.oracle.wording import NO_CODE, show

_REFUSAL = re.compile(r"([A-Z_]+|a failure), since (.*)", re.DOTALL)
_FAILURE = re.compile(rf"([A-Z][A-Z_]+|{NO_CODE}): (.*)", re.DOTALL)
_QUOTED = re.compile(r'"(?:[^"\\]|\\.)*"')
_LONG_OBJECT = re.compile(r'\{".{40,}\}')
_CUT_OBJECT = "{…}"
_VERBS = {
    "is not": "should not be",
    "does not": "should not",
    "is": "should be",
    "are": "should be",
    "has": "should have",
    "holds": "should hold",
    "succeeds": "should succeed",
    "stays": "should stay",
    "carries": "should carry",
    "acts": "should act",
    "returns": "should return",
    "meets": "should meet",
    "gets": "should get",
    "ranks": "should rank",
}
# A verb after "that" belongs to a description, as in "an id that no entry has had".
_STATEMENT = re.compile(
    rf'((?:(?!\bthat\b|\bwith\b)[^"]|"(?:[^"\\]|\\.)*")*?) ({"|".join(_VERBS)})\b(.*)', re.DOTALL
)
_LONGEST_QUOTE = 32
_LONGEST_PART = 80


def title(witness: Witness) -> str:
    step, expected, actual, *_ = witness.violation
    expected = expected.partition("; a store may")[0]
    op = "" if step is None else failing_call(witness.case, step)["op"]
    caller = expected.removesuffix(" succeeds") if expected.endswith(" succeeds") else op or "a call"
    failure, refusal = _FAILURE.fullmatch(actual), _REFUSAL.fullmatch(expected)
    if failure and failure[1] == NO_CODE:
        return f"{caller} throws {_cut(failure[2])}"
    if failure and refusal:
        return f"{caller} gives {failure[1]}, not {refusal[1]}, when {refusal[2]}"
    if failure and expected.endswith(("success", " succeeds")):
        return f"{caller} gives {failure[1]} where it should succeed"
    if refusal and actual == "success":
        return f"{caller} succeeds though {refusal[2]}"
    sentence = _contrast(*_without_equal_members(expected.partition(", since ")[0], actual))
    return sentence if sentence.startswith(op) else f"{op}: {sentence}"


def _contrast(expected: str, actual: str) -> str:
    statement = _STATEMENT.fullmatch(expected)
    wanted = f"{statement[1]} {_VERBS[statement[2]]}{statement[3]}" if statement else f"expected {expected}"
    got = _short(actual)
    if _CUT_OBJECT in got:
        return _short(wanted)
    return f"{_short(wanted)}, but {got if re.match('(it|the|there|two) ', got) else f'got {got}'}"


def _without_equal_members(expected: str, actual: str) -> tuple[str, str]:
    """Of two objects, only the members in which they differ."""
    words, brace, rest = expected.partition("{")
    try:
        wanted, found = json.loads(brace + rest), json.loads(actual)
        names = [name for name in wanted if wanted[name] != found[name]]
    except ValueError, LookupError, TypeError:
        return expected, actual
    return words + show({name: wanted[name] for name in names}), show({name: found[name] for name in names})


def _short(words: str) -> str:
    def shorter(quote: re.Match[str]) -> str:
        return quote[0] if len(quote[0]) <= _LONGEST_QUOTE else f'{quote[0][: _LONGEST_QUOTE - 2]}…"'

    return _cut(_QUOTED.sub(shorter, _LONG_OBJECT.sub(_CUT_OBJECT, words)))


def _cut(words: str) -> str:
    return words if len(words) <= _LONGEST_PART else f"{words[: _LONGEST_PART - 1]}…"
