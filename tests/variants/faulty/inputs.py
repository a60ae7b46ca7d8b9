"""Stores that let bad input through."""

from dsh_conformance.reference.errors import require
from dsh_conformance.reference.inputs import SCOPES
from tests.variants.kit import INSERTS, STORES_TEXT, WRITES, Variant, breaks


@breaks("input.layer", on=WRITES)
class IgnoresCaseOfTrack(Variant):
    def incoming(self, given):
        if isinstance(given.get("track"), str):
            given["track"] = given["track"].lower()


@breaks("input.layer", on=WRITES)
class DefaultsScope(Variant):
    def incoming(self, given):
        if given.get("scope") not in SCOPES:
            given["scope"] = "workspace"


@breaks("input.text", on=STORES_TEXT)
class TurnsNumbersIntoText(Variant):
    def incoming(self, given):
        if isinstance(given.get("text"), int | float):
            given["text"] = str(given["text"])


@breaks("input.match", on=("replace", "remove", "consolidate"))
class EmptyMatchHitsFirstEntry(Variant):
    def incoming(self, given):
        first = next((entry["text"] for entry in self.list_entries()), "")
        if given.get("match") == "":
            given["match"] = first
        if isinstance(given.get("matches"), list):
            given["matches"] = [first if match == "" else match for match in given["matches"]]


@breaks("input.match")
class DropsExtraMatches(Variant):
    def incoming(self, given):
        if isinstance(given.get("matches"), list):
            given["matches"] = given["matches"][:20]


@breaks("input.match")
class RefusesTwentyMatches(Variant):
    def resolve(self, layer, matches, writer):
        require(len(matches) < 20, "too many matches")
        return super().resolve(layer, matches, writer)


@breaks("input.types", on=INSERTS)
class IgnoresSourceOfWrongType(Variant):
    def incoming(self, given):
        if not isinstance(given.get("source"), str):
            given.pop("source", None)


@breaks("input.types")
class SeedsSingleInput(Variant):
    def seed(self, given, write):
        return super().seed([given] if isinstance(given, dict) else given, write)


@breaks("input.agent", on=WRITES)
class WritesWithoutAgent(Variant):
    def call(self, op, given, write):
        if not isinstance(write, dict) or write.get("agent") is None:
            write = {"agent": {"session": {"id": "anonymous"}}}
        return super().call(op, given, write)


@breaks("input.session", on=WRITES)
class WritesWithoutSession(Variant):
    def call(self, op, given, write):
        if isinstance(write, dict) and isinstance(write.get("agent"), dict):
            write["agent"]["session"] = write["agent"].get("session") or {}
        return super().call(op, given, write)


@breaks("input.types", on=("replace", "remove", "consolidate"))
class DefaultsAnAbsentScope(Variant):
    def incoming(self, given):
        given.setdefault("scope", "workspace")


def choke_on_nul(*values):
    if any(isinstance(value, str) and "\0" in value for value in values):
        raise ValueError("invalid byte sequence for encoding UTF8: 0x00")


@breaks("shape.error", on=("replace", "remove", "consolidate"))
class ThrowsAtNulInAMatch(Variant):
    def only_hit(self, entries, layer, match):
        choke_on_nul(match)
        return super().only_hit(entries, layer, match)


@breaks("shape.result", on=("query", "add", "seed", "consolidate"))
class ThrowsAtNulInASearchOrSource(Variant):
    def incoming(self, given):
        choke_on_nul(given.get("text" if self.op == "query" else "source"))
