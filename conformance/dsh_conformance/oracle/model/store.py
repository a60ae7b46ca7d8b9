"""The store as the oracle last knew it, and who can see what in it."""

import posixpath
from copy import copy
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from dsh_conformance.oracle.model.text import hits, spelled_alike, units
from dsh_conformance.oracle.model.values import member
from dsh_conformance.vocabulary import Entry, Layer
from dsh_fixtures.clause_ids import ClauseId


class Writer(NamedTuple):
    session: str | None
    cwd: str | None
    preset: str


def writer_of(write: object) -> Writer:
    session = member(member(write, "agent"), "session")
    header = member(session, "header")
    name, cwd, preset = member(session, "id"), member(header, "cwd"), member(header, "agentPreset")
    return Writer(
        name if isinstance(name, str) else None,
        cwd if isinstance(cwd, str) and cwd.strip() else None,
        preset if isinstance(preset, str) else "",
    )


def layer_of(record: Entry) -> Layer:
    return record["track"], record["scope"]


def differ_in_case_alone(first: str, second: str) -> bool:
    """Whether two POSIX paths would be one directory if letter case were ignored, and are two otherwise."""
    first, second = posixpath.normpath(first), posixpath.normpath(second)
    return first.startswith("/") and first != second and first.lower() == second.lower()


def may_be_one_directory(first: str, second: str) -> bool:
    return spelled_alike(*(posixpath.normpath(path.strip().replace("\\", "/")) for path in (first, second)))


class Hits(NamedTuple):
    sure: list[Entry]
    possible: list[Entry]
    """The sure hits, and those that depend on an open choice."""
    hidden: list[Entry]


@dataclass
class Unlisted:
    """The clauses that the next listing puts to the test, for the writes since the last one."""

    by_entry: dict[str, ClauseId] = field(default_factory=dict)
    other_entries: ClauseId | None = None
    """Set once a write has gone by without a listing of its own."""


@dataclass
class Model:
    limits: dict[Layer, int] = field(default_factory=dict)
    entries: dict[str, Entry] = field(default_factory=dict)
    used_ids: set[str] = field(default_factory=set)
    workspace_keys: dict[str | None, str] = field(default_factory=dict)
    """The key that the store gave to each cwd."""
    agent_keys: dict[str, str] = field(default_factory=dict)
    homes: dict[str, Writer] = field(default_factory=dict)
    """By entry id, a writer in the directory that the entry belongs to."""
    owners: dict[str, str] = field(default_factory=dict)
    """By entry id, the preset of the writer of an entry whose agentKey is malformed."""
    stand_ins: int = 0
    """How many ids the oracle has made up."""
    last_writes: dict[str, tuple[str, object]] = field(default_factory=dict)
    """By entry id, the op and the input of the write that gave the entry its text."""
    unlisted: Unlisted = field(default_factory=Unlisted)

    def copy(self) -> Model:
        """A model that can be changed by itself. Entries are shared, since none is ever changed in place."""
        members: dict[str, Any] = {name: copy(value) for name, value in vars(self).items()}
        members["unlisted"].by_entry = dict(self.unlisted.by_entry)
        return Model(**members)

    def texts(self, layer: Layer) -> list[str]:
        track, scope = layer
        return [e["text"] for e in self.entries.values() if e["scope"] == scope and e["track"] == track]

    def used(self, layer: Layer) -> int:
        return units("".join(self.texts(layer)))

    def sees(self, writer: Writer, entry: Entry) -> bool | None:
        """Whether a writer may target an entry. None when that is open."""
        agent = self.agent_sees(writer.preset, entry)
        if agent is False or entry["scope"] != "workspace":
            return agent
        directory = self._in_directory(writer, entry)
        return agent if directory else directory

    def agent_sees(self, preset: str, entry: Entry) -> bool | None:
        key = entry["agentKey"]
        if not isinstance(key, str):
            return self.owners.get(entry["id"]) == preset or None
        if key in ("", preset):
            return True
        is_own_key = self.agent_keys.get(preset) == key
        if spelled_alike(key, preset):
            return is_own_key or None
        return None if is_own_key else False

    def _in_directory(self, writer: Writer, entry: Entry) -> bool | None:
        home = self.homes.get(entry["id"])
        if home is None:
            return None
        if home.cwd == writer.cwd:
            return True if writer.cwd is not None or home.session == writer.session else None
        # The key for no cwd is open, and the root's is a natural choice.
        if not may_be_one_directory(home.cwd or "/", writer.cwd or "/"):
            return False
        own_key = self.workspace_keys.get(writer.cwd)
        return True if own_key is not None and own_key == entry["workspaceKey"] else None

    def search(self, writer: Writer, layer: Layer, match: str) -> Hits:
        found = Hits([], [], [])
        track, scope = layer
        for entry in self.entries.values():
            if entry["scope"] != scope or entry["track"] != track:
                continue
            hit = hits(match, entry["text"])
            if hit is False:
                continue
            seen = self.sees(writer, entry)
            (found.hidden if seen is False else found.possible).append(entry)
            if hit and seen:
                found.sure.append(entry)
        return found
