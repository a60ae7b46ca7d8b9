"""Turns what callers pass into checked values. Nothing here touches the store."""

import posixpath
import re
from typing import Any, NamedTuple

from dsh_conformance.reference.errors import StoreError, require

Json = dict[str, Any]

TRACKS = ("user", "agent")
SCOPES = ("user-global", "workspace")
MAX_TAGS = 16
MAX_TAG_LENGTH = 32
MAX_MATCHES = 20

CONTROL_CHARACTER = re.compile(r"[\x00-\x1f\x7f]")
# These are the characters that JavaScript's trim() removes. Python's strip() removes others.
WHITE_SPACE = "\t\n\v\f\r \xa0\u1680\u2028\u2029\u202f\u205f\u3000\ufeff" + (
    "\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a"
)


class Layer(NamedTuple):
    track: str
    scope: str


LAYERS = [Layer(track, scope) for track in TRACKS for scope in SCOPES]


class Writer(NamedTuple):
    session_id: str | None
    agent_key: str
    workspace_key: str


class Draft(NamedTuple):
    """What a caller asks a new entry to hold. None leaves the choice to the store."""

    layer: Layer
    text: str
    tags: list[str] | None
    source: str | None
    agent_key: str | None
    workspace_key: str | None


def is_integer(value: object) -> bool:
    """In JSON, 1.0 is an integer and true is not."""
    if isinstance(value, float):
        return value.is_integer()
    return isinstance(value, int) and not isinstance(value, bool)


def read_writer(write: object) -> Writer:
    session = _member(_member(write, "agent"), "session")
    if not isinstance(session, dict):
        raise StoreError("WRITE_REQUIRES_AGENT", "a write needs an agent with a session")
    header = session.get("header")
    cwd = _member(header, "cwd")
    return Writer(
        session_id=session.get("id"),
        agent_key=_member(header, "agentPreset") or "",
        workspace_key=posixpath.normpath(cwd) if cwd else "",
    )


def read_layer(given: Any) -> Layer:
    require(isinstance(given, dict), "the input must be an object")
    require(given.get("track") in TRACKS, "track must be user or agent")
    require(given.get("scope") in SCOPES, "scope must be user-global or workspace")
    return Layer(given["track"], given["scope"])


def read_text(value: Any, name: str) -> str:
    require(isinstance(value, str) and value, f"{name} must be a non-empty string")
    return str(value)


def read_optional_string(given: Json, name: str) -> str | None:
    value = given.get(name)
    require(value is None or isinstance(value, str), f"{name} must be a string")
    return value


def read_matches(value: Any) -> list[str]:
    require(isinstance(value, list), "matches must be a list")
    require(1 <= len(value) <= MAX_MATCHES, f"matches must hold 1 to {MAX_MATCHES} strings")
    return [read_text(match, "each match") for match in value]


def read_tags(value: Any) -> list[str] | None:
    if value is None:
        return None
    require(isinstance(value, list), "tags must be a list")
    tags = list(dict.fromkeys(_read_tag(tag) for tag in value))
    require(len(tags) <= MAX_TAGS, f"an entry has at most {MAX_TAGS} tags")
    return tags


def read_draft(given: Any) -> Draft:
    return Draft(
        layer=read_layer(given),
        text=read_text(given.get("text"), "text"),
        tags=read_tags(given.get("tags")),
        source=read_optional_string(given, "source"),
        agent_key=read_optional_string(given, "agentKey"),
        workspace_key=read_optional_string(given, "workspaceKey"),
    )


def read_drafts(given: Any) -> list[Draft]:
    require(isinstance(given, list), "the entries must be a list")
    return [read_draft(item) for item in given]


def read_filter(given: Any) -> Json:
    """The members of a query's filter that are set."""
    require(given is None or isinstance(given, dict), "the filter must be an object")
    wanted = {name: value for name, value in (given or {}).items() if value is not None}
    require("track" not in wanted or wanted["track"] in TRACKS, "track must be user or agent")
    require("scope" not in wanted or wanted["scope"] in SCOPES, "scope must be user-global or workspace")
    read_optional_string(wanted, "text")
    return wanted


def read_limit(value: Any, default: int) -> int:
    return int(value) if is_integer(value) and value > 0 else default


def _read_tag(value: Any) -> str:
    tag = read_text(value, "each tag").strip(WHITE_SPACE)
    require(1 <= len(tag) <= MAX_TAG_LENGTH, f"a tag has 1 to {MAX_TAG_LENGTH} characters")
    require(not CONTROL_CHARACTER.search(tag), "a tag cannot hold control characters")
    return tag


def _member(value: object, name: str) -> Any:
    return value.get(name) if isinstance(value, dict) else None
