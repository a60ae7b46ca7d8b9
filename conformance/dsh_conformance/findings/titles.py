"""Says in one short sentence what a witness shows. The finding has the details that this leaves out."""

import json
import re

from dsh_conformance.findings.witnesses import Trigger, Witness
from dsh_conformance.oracle.transcript import Condition
from dsh_conformance.oracle.wording import NO_CODE, show
from dsh_conformance.runner.needs import condition_in
from dsh_conformance.vocabulary import ALLOWED

_REFUSAL = re.compile(r"([A-Z_]+|a failure), since (.*)", re.DOTALL)
_FAILURE = re.compile(rf"([A-Z][A-Z_]+|{NO_CODE}): (.*)", re.DOTALL)
_QUOTED = re.compile(r""""(?:[^"\\]|\\.)*"|(?<!\w)'[^']*'""")
_LONG_OBJECT = re.compile(r'\{".{40,}\}|\[.{50,}\]')
# Such as the moment of a crash, or the length of a text.
_ASIDE = re.compile(r' \([^()"]*\)')
_NAMED_VALUE = re.compile(r"""(?:as .*?, )?(?:the|these) ([a-zA-Z' ]+?):? ([\["{'].*|\d+|null)""", re.DOTALL)
_SENTENCE = re.compile(r'(it|the|there|two) |[^"\[{]* (has|lacks) ')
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
    "returns or fails": "should return or fail",
    "acts": "should act",
    "returns": "should return",
    "refuses": "should refuse",
    "meets": "should meet",
    "gets": "should get",
    "ranks": "should rank",
}
# A verb after "that" belongs to a description, as in "an id that no entry has had".
_STATEMENT = re.compile(
    rf'((?:(?!\bthat\b| with\b)[^"]|"(?:[^"\\]|\\.)*")*?) ({"|".join(_VERBS)})\b(.*)', re.DOTALL
)
_CONDITIONS: dict[Condition, str] = {
    "two writers": "with two providers",
    "together": "among other calls",
    "closing": "while the store closes",
    "reused input": "when the caller changes its input",
    "reused result": "when the caller changes a result",
    "another store": "with another store open",
    "clock": "after the clock steps back",
}
_LONGEST_QUOTE = 32
_LONGEST_PART = 120


def title(witness: Witness) -> str:
    step, expected, actual, *_ = witness.violation
    expected = expected.partition("; a store may")[0]
    op: str = "" if step is None else witness.call["op"]
    op = "calls at the same time" if op == "together" else op
    caller = expected.removesuffix(" succeeds") if expected.endswith(" succeeds") else op or "a call"
    setting = _setting(witness)
    caller = f"{caller} {setting}".strip()
    failure, refusal = _FAILURE.fullmatch(actual), _REFUSAL.fullmatch(expected)
    if failure and failure[1] == NO_CODE:
        return f"{caller} throws {_cut(failure[2])}"
    if failure and refusal:
        return f"{caller} gives {failure[1]}, not {refusal[1]}, when {refusal[2]}"
    if failure and expected.endswith(("success", " succeeds")):
        return f"{caller} gives {failure[1]} where it should succeed"
    if refusal:
        is_success = actual == "success"
        return f"{caller} {'succeeds' if is_success else f'does not give {refusal[1]}'} though {refusal[2]}"
    sentence = _contrast(*_without_equal_members(expected.replace(", since ", " when "), actual))
    place = f"{op} {setting}".strip()
    return sentence if sentence.startswith(place) else f"{place}: {sentence}"


def _setting(witness: Witness) -> str:
    call = witness.call
    if "diskFull" in call or "crash" in call:
        return "on a full disk" if "diskFull" in call else "with a crash"
    if condition := condition_in(witness.case):
        return "" if condition == call["op"] else _CONDITIONS[condition]
    if (
        "gate" not in witness.violation.expected
        and (answer := call.get("gate", {}).get("outcome", ALLOWED)) != ALLOWED
    ):
        return f"when the gate answers {show(answer, _LONGEST_QUOTE)}"
    needed = witness.root.clear_triggers if witness.root else ()
    return next((f"with {trigger}" for trigger in Trigger if trigger in needed), "")


def _contrast(expected: str, actual: str) -> str:
    got = _short(actual)
    if statement := _STATEMENT.fullmatch(expected):
        wanted = _short(f"{statement[1]} {_VERBS[statement[2]]}{statement[3]}")
    elif named := _NAMED_VALUE.fullmatch(expected):
        value = _short(named[2])
        if "…" in value + got:
            return f"wrong {named[1]}"
        wanted = f"the {named[1]} should be {value}"
    else:
        wanted = f"expected {_short(expected)}"
    if _SENTENCE.match(got):
        return f"{wanted}, but {got}"
    # A value that had to be cut may have lost the part that is wrong.
    return wanted if "…" in got else f"{wanted}, but got {got}"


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
        text = quote[0]
        return text if len(text) <= _LONGEST_QUOTE else f"{text[: _LONGEST_QUOTE - 2]}…{text[0]}"

    words = _LONG_OBJECT.sub(lambda found: f"{found[0][0]}…{found[0][-1]}", _ASIDE.sub("", words))
    return _cut(_QUOTED.sub(shorter, words))


def _cut(words: str) -> str:
    return words if len(words) <= _LONGEST_PART else f"{words[:_LONGEST_PART].rsplit(' ', 1)[0]} …"
