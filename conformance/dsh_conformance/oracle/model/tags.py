"""What a store must, or may, make of a list of tags."""

import re
from typing import NamedTuple

from dsh_conformance.oracle.model.text import PADDING, units
from dsh_conformance.vocabulary import MAX_TAG_LENGTH, MAX_TAGS

_CONTROL = re.compile("[\0-\x1f\x7f]")
_UNRULED = re.compile("[\x80-\x9f\ud800-\udfff]")


class TagRuling(NamedTuple):
    fault: str = ""
    may_refuse: bool = False
    stored: list[str] | None = None
    """The tags of the entry, or None where that is open."""


def tag_fault(tag: object) -> str:
    if not isinstance(tag, str):
        return "a tag is not a string"
    core = tag.strip(PADDING)
    if not core and tag.isascii():
        return "a tag is blank"
    if len(core) > MAX_TAG_LENGTH:
        return f"a tag has more than {MAX_TAG_LENGTH} characters"
    if _CONTROL.search(core):
        return "a tag holds a control character"
    return ""


def is_unruled(tag: str) -> bool:
    trimmed = tag.strip(" ")
    return trimmed != tag.strip(PADDING) or units(trimmed) > MAX_TAG_LENGTH or bool(_UNRULED.search(tag))


def rule_on_tags(tags: object) -> TagRuling:
    if tags is None:
        return TagRuling(may_refuse=True)
    if tags == []:
        return TagRuling(stored=[])
    if not isinstance(tags, list):
        return TagRuling("the tags are not a list")
    for tag in tags:
        if fault := tag_fault(tag):
            return TagRuling(fault)
    stored = list(dict.fromkeys(tag.strip(" ") for tag in tags))
    surely_distinct = len({tag.strip(PADDING).casefold() for tag in stored})
    if surely_distinct > MAX_TAGS:
        return TagRuling(f"there are more than {MAX_TAGS} distinct tags")
    if surely_distinct < len(stored) or any(map(is_unruled, tags)):
        return TagRuling(may_refuse=True)
    schema_refuses = (
        len(tags) > MAX_TAGS or len(set(tags)) < len(tags) or any(units(tag) > MAX_TAG_LENGTH for tag in tags)
    )
    return TagRuling(may_refuse=schema_refuses, stored=stored)
