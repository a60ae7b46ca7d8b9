"""The three formats that the protocol names. A payload that does not fit raises ValueError."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from itertools import groupby
from typing import Any

from dsh_conformance.reference.inputs import Json, read_tags

MARKDOWN_LINE = re.compile(r"#+ +(?P<heading>.+)|[-*] +(?P<bullet>.+)|(?P<blank>[-*]?)|(?P<prose>.+)")


def _input(text: object, tags: list[Any], source: str) -> Json:
    # None of these formats says whose memory it is, or where it applies.
    return {"track": "user", "scope": "user-global", "text": text, "source": source, "tags": read_tags(tags)}


def _from_mem0(payload: Any, source: str) -> Iterator[Json]:
    facts = payload.get("facts") if isinstance(payload, dict) else payload
    if not isinstance(facts, list):
        raise ValueError("a list of facts is needed; extract them from raw messages first")
    for fact in facts:
        if not isinstance(fact, dict):
            raise ValueError("each fact must be an object")
        metadata = fact.get("metadata") or {}
        category = [metadata["category"]] if metadata.get("category") else []
        yield _input(fact.get("memory"), category + (metadata.get("tags") or []), source)


def _to_mem0(entries: list[Json]) -> Json:
    return {"facts": [{"memory": entry["text"], "metadata": {"tags": entry["tags"]}} for entry in entries]}


def _lines(payload: Any) -> Iterator[tuple[str, str]]:
    """The kind and the content of each line of a Markdown document."""
    document = payload.get("text") if isinstance(payload, dict) else payload
    if not isinstance(document, str):
        raise ValueError("Markdown text is needed")
    for line in document.removeprefix("\ufeff").split("\n"):
        found = MARKDOWN_LINE.fullmatch(line.strip())
        assert found and found.lastgroup
        yield found.lastgroup, found[found.lastgroup]


def _from_markdown(payload: Any, source: str) -> Iterator[Json]:
    section: list[str] = []
    for kind, lines in groupby(_lines(payload), key=lambda line: line[0]):
        texts = [text for _, text in lines]
        if kind == "heading":
            section = texts[-1:]
        elif kind == "bullet":
            yield from (_input(text, section, source) for text in texts)
        elif kind == "prose":
            yield _input(" ".join(texts), section, source)


def _from_bullets(payload: Any, source: str) -> Iterator[Json]:
    for number, (kind, _) in enumerate(_lines(payload), start=1):
        if kind == "prose":
            raise ValueError(f"line {number} is neither a heading nor a bullet")
    return _from_markdown(payload, source)


def _to_markdown(entries: list[Json]) -> str:
    return "".join(f"- {' '.join(entry['text'].splitlines())}\n" for entry in entries)


def _adapt(read: Callable[[Any, str], Iterator[Json]], source: str, payload: Any) -> Json:
    return {"entries": list(read(payload, source))}


def _converter(
    name: str, description: str, read: Callable[[Any, str], Iterator[Json]], write: Callable[[Any], object]
) -> Json:
    return {
        "id": name,
        "name": name,
        "description": description,
        "version": "1.0.0",
        "importFormats": [name],
        "exportFormat": name,
        "adapt": partial(_adapt, read, name),
        "export": write,
    }


BUILT_IN = (
    _converter("mem0", "Facts from mem0. An export keeps text and tags only.", _from_mem0, _to_mem0),
    _converter(
        "hermes-memory-md",
        "Bullets under headings. An export keeps only the text, on one line.",
        _from_bullets,
        _to_markdown,
    ),
    _converter(
        "claude-code-memory-md",
        "Bullets and paragraphs under headings. An export keeps only the text, on one line.",
        _from_markdown,
        _to_markdown,
    ),
)
