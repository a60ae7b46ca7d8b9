"""Puts values and replies into the words of a finding."""

import json

from dsh_conformance.vocabulary import Entry, Reply

NO_CODE = "a failure with no code"


class Phrase(str):
    """A description, as opposed to a value that is to be quoted."""


def show(value: object, length: int = 240) -> str:
    if isinstance(value, Phrase):
        return value
    shown = json.dumps(value, ensure_ascii=False, default=repr)
    if len(shown) <= length:
        return shown
    size = f" ({len(value)} characters)" if isinstance(value, str) else ""
    return f"{shown[: length * 2 // 3]} … {shown[-length // 4 :]}{size}"


def describe(reply: Reply) -> Phrase:
    if "error" not in reply:
        return Phrase("success" if "result" in reply else "the harness skipped it")
    code, message = reply["error"].get("code"), reply["error"].get("message")
    return Phrase(f"{code if isinstance(code, str) else NO_CODE}: {show(message)}")


def failure_of(op: str, reply: Reply) -> str:
    """The same words for every call that fails for one reason, such as a method that is not there."""
    if outcome_of(reply) == "no code":
        return f"{op} throws {show(reply['error'].get('message'), 100)}"
    return f"{op} gives {outcome_of(reply)} where it should succeed"


def outcome_of(reply: Reply) -> str:
    if "error" not in reply:
        return "success"
    code = reply["error"].get("code")
    return code[:60] if isinstance(code, str) else "no code"


def or_else(open_codes: set[str]) -> str:
    """The end of an expectation, where an open choice also lets the store refuse the call."""
    return f"; a store may also refuse it with {' or '.join(sorted(open_codes))}" if open_codes else ""


def difference(expected: Entry | None, actual: Entry | None) -> tuple[str, Phrase]:
    """Say what was expected of one entry, and what became of it."""
    if expected is None:
        assert actual is not None
        return f"no entry {show(actual['text'])}", Phrase("it is in the store")
    if actual is None:
        return f"the entry {show(expected['text'])} is in the store", Phrase("it is not")
    names = [name for name in expected if expected[name] != actual[name]]
    wanted, found = ({name: entry[name] for name in names} for entry in (expected, actual))
    return f"the entry {show(expected['text'], 60)} has {show(wanted)}", Phrase(show(found))
