"""What the three named converters make of a payload, as far as the adapters guide says."""

import re
from collections.abc import Callable
from typing import Literal, NamedTuple

from dsh_conformance.oracle.model.values import member


class Fact(NamedTuple):
    words: tuple[str, ...]
    """The text, apart from how its white space is joined."""
    tags: frozenset[str] | None
    """None where the guide does not say."""


Conversion = list[Fact] | Literal["refused"] | None
"""None where the guide does not say."""

_PLAIN_TAG = re.compile(r"\w([\w -]{0,28}\w)?")
# Markdown has many dialects, so only lines that all of them read alike are ruled on.
_WORDS = r"[^\W\d_][^*_`<\[\\]*"
_PLAIN_LINE = re.compile(rf"## (?P<heading>{_WORDS})|- (?P<bullet>{_WORDS})|(?P<prose>{_WORDS})| *")


def _fact(text: str, tags: list[object]) -> Fact:
    plain = [tag for tag in tags if isinstance(tag, str) and _PLAIN_TAG.fullmatch(tag)]
    return Fact(tuple(text.split()), frozenset(plain) if len(plain) == len(tags) <= 8 else None)


def _mem0(payload: object) -> Conversion:
    facts = payload if isinstance(payload, list) else member(payload, "facts")
    if not isinstance(facts, list):
        return "refused" if member(payload, "messages") is not None else None
    converted = []
    for fact in facts:
        text, metadata = member(fact, "memory"), member(fact, "metadata")
        if not isinstance(text, str) or not text:
            return "refused"
        category, tags = member(metadata, "category"), member(metadata, "tags") or []
        if not isinstance(tags, list):
            return None
        converted.append(_fact(text, tags if category is None else [category, *tags]))
    return converted or None


def _markdown(payload: object, *, has_paragraphs: bool) -> Conversion:
    if not isinstance(payload, str):
        return None
    facts: list[Fact] = []
    section: list[object] = []
    previous = "blank"
    for line in payload.replace("\r\n", "\n").split("\n"):
        parsed = _PLAIN_LINE.fullmatch(line) if line.isprintable() else None
        if parsed is None:
            return None
        kind = parsed.lastgroup or "blank"
        if kind == "heading":
            section = [parsed[kind].strip()]
        elif kind == "bullet":
            facts.append(_fact(parsed[kind], section))
        elif kind == "prose" and not has_paragraphs:
            return "refused"
        elif kind == "prose" and previous == "bullet":
            return None
        elif kind == "prose":
            start = " ".join(facts.pop().words) if previous == "prose" else ""
            facts.append(_fact(f"{start} {line}", section))
        previous = kind
    return facts or None


NAMED_FORMATS: dict[str, Callable[[object], Conversion]] = {
    "mem0": _mem0,
    "hermes-memory-md": lambda payload: _markdown(payload, has_paragraphs=False),
    "claude-code-memory-md": lambda payload: _markdown(payload, has_paragraphs=True),
}
