"""What a query asks for, and which entries it therefore hits."""

from typing import Any, NamedTuple

from dsh_conformance.oracle.model.store import Model
from dsh_conformance.oracle.model.text import has_lone_surrogate, hits, may_be_refused
from dsh_conformance.oracle.model.values import is_integer
from dsh_conformance.vocabulary import SCOPES, TRACKS, Entry
from dsh_fixtures.cases import Call

_FIELDS = {"track", "scope", "text", "limit"}


class QueryHits(NamedTuple):
    sure: dict[str, Entry]
    possible: dict[str, Entry]
    """The sure hits, and those that depend on an open choice."""
    hidden: int
    """How many more entries pass the filter, but belong to another agent."""


def _name(value: object) -> str | None:
    return value if isinstance(value, str) and value else None


class Query:
    def __init__(self, call: Call) -> None:
        given: Any = call.get("input", {})
        options: Any = call.get("options", {})
        is_well_formed = isinstance(given, dict) and isinstance(options, dict)
        given, options = (given, options) if is_well_formed else ({}, {})
        self.track, self.scope = given.get("track"), given.get("scope")
        self.text, self.agent = _name(given.get("text")), _name(options.get("agentKey"))
        self.session = _name(options.get("sessionId"))
        self.has_limit = "limit" in given
        self.limit = int(given["limit"]) if is_integer(given.get("limit")) and given["limit"] > 0 else None
        self.names_no_layer = self.track not in (None, *TRACKS) or self.scope not in (None, *SCOPES)
        text_is_unruled = "text" in given and (not self.text or has_lone_surrogate(self.text))
        is_unruled = not is_well_formed or self.names_no_layer or text_is_unruled or None in given.values()
        self.hits_are_open = is_unruled or "\0" in (self.text or "")
        self._agent_is_open = "agentKey" in options and self.agent is None
        self.may_be_refused = self.text is not None and may_be_refused(self.text)
        """Its text is blank or holds NUL, so the store may give INVALID_INPUT."""
        self.may_fail_anyhow = (
            is_unruled
            or self._agent_is_open
            or (self.has_limit and self.limit is None)
            or not _FIELDS.issuperset(given)
        )

    def passes(self, entry: Entry) -> bool | None:
        if self.hits_are_open:
            return None
        if self.track not in (None, entry["track"]) or self.scope not in (None, entry["scope"]):
            return False
        return True if self.text is None else hits(self.text, entry["text"])

    def search(self, model: Model) -> QueryHits:
        sure, possible, hidden = {}, {}, 0
        for entry_id, entry in model.entries.items():
            passes = self.passes(entry)
            if passes is False:
                continue
            seen = model.agent_sees(self.agent, entry) if self.agent else True
            if seen is False:
                hidden += 1
                continue
            possible[entry_id] = entry
            if passes and seen and not (self._agent_is_open and entry["agentKey"] != ""):
                sure[entry_id] = entry
        return QueryHits(sure, possible, hidden)
