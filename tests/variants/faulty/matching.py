"""Stores that find the wrong target, or one that the writer cannot see."""

import difflib
import re
from contextlib import suppress

from dsh_conformance.reference.store import layer_of
from tests.variants.kit import MATCHES, Variant, breaks


@breaks("query.filter", on=("query",))
@breaks("match.literal", on=MATCHES)
class ReadsSqlWildcards(Variant):
    def contains(self, text, part):
        pattern = re.escape(part).replace("%", ".*").replace("_", ".")
        return bool(re.search(pattern, text, re.IGNORECASE | re.ASCII | re.DOTALL))


@breaks("query.filter", on=("query",))
@breaks("match.literal", on=MATCHES)
class ReadsPatterns(Variant):
    def contains(self, text, part):
        with suppress(re.error):
            return bool(re.search(part, text, re.IGNORECASE | re.ASCII))
        return False


@breaks("query.filter", on=("query",))
@breaks("match.literal", on=MATCHES)
class FindsCjkOnlyAsWholeWords(Variant):
    def contains(self, text, part):
        return part in text.split() if re.search("[一-鿿]", part) else super().contains(text, part)


@breaks("match.literal", on=MATCHES)
class TrimsMatch(Variant):
    def contains(self, text, part):
        return super().contains(text, part.strip())


@breaks("query.filter", on=("query",))
@breaks("match.case", on=MATCHES)
class HeedsLetterCase(Variant):
    def contains(self, text, part):
        return part in text


@breaks("match.exact", on=MATCHES)
class LowersByContext(Variant):
    """A final sigma is lowered differently from a lone one."""

    def contains(self, text, part):
        return part.lower() in text.lower()


@breaks("match.layer", on=MATCHES)
class SearchesBothTracks(Variant):
    def resolve(self, layer, matches, writer):
        entries = [entry for entry in self.list_entries() if entry["scope"] == layer.scope]
        visible = [entry for entry in entries if self.sees(writer, entry)]
        targets = [self.only_hit(visible, layer, match) for match in matches]
        return list({entry["id"]: entry for entry in targets}.values())


@breaks("replace.keeps", on=("replace",))
@breaks("consolidate.merges", on=("consolidate",))
@breaks("remove.one", on=("remove",))
class DeletesInOtherLayersToo(Variant):
    def apply(self, change):
        for target in change.removed:
            for entry in self.list_entries():
                if entry["text"] == target["text"] and layer_of(entry) != layer_of(target):
                    self.database.delete(entry)
        super().apply(change)


@breaks("match.none", on=MATCHES)
class SettlesForNearestEntry(Variant):
    def only_hit(self, entries, layer, match):
        if entries and not any(self.contains(entry["text"], match) for entry in entries):
            return max(entries, key=lambda entry: difflib.SequenceMatcher(None, match, entry["text"]).ratio())
        return super().only_hit(entries, layer, match)


@breaks("match.many", on=MATCHES)
class TakesFirstHit(Variant):
    def only_hit(self, entries, layer, match):
        hits = [entry for entry in entries if self.contains(entry["text"], match)]
        return super().only_hit(hits[:1], layer, match)


@breaks("match.many", on=MATCHES)
class PrefersWholeText(Variant):
    def only_hit(self, entries, layer, match):
        whole = [entry for entry in entries if entry["text"] == match]
        return super().only_hit(whole or entries, layer, match)


@breaks("match.many")
class CountsOnlyTheSample(Variant):
    def failing(self, error):
        if error.code == "AMBIGUOUS_MATCH":
            error.details["candidates"] = 2


@breaks("match.many")
class GivesEmptySample(Variant):
    def failing(self, error):
        if error.code == "AMBIGUOUS_MATCH":
            error.details["sample"] = []


@breaks("visibility.targets", on=MATCHES)
class ReachesOtherAgents(Variant):
    def sees(self, writer, entry):
        return super().sees(writer, entry | {"agentKey": ""})


@breaks("visibility.targets", on=MATCHES)
class ReachesOtherWorkspaces(Variant):
    def sees(self, writer, entry):
        return super().sees(writer, entry | {"workspaceKey": writer.workspace_key})


@breaks("visibility.no-interference", on=MATCHES)
class CountsHiddenHits(Variant):
    def only_hit(self, entries, layer, match):
        super().only_hit(entries, layer, match)
        return super().only_hit(self.database.entries_in(layer), layer, match)


@breaks("visibility.no-interference")
class HintsAtHiddenEntries(Variant):
    def failing(self, error):
        if error.code == "ENTRY_NOT_FOUND":
            error.details["similar"] = [entry["text"] for entry in self.list_entries()]


@breaks("visibility.shared", on=MATCHES)
class HidesSharedEntries(Variant):
    def sees(self, writer, entry):
        return super().sees(writer, entry) and entry["agentKey"] == writer.agent_key


@breaks("visibility.query")
class QueriesAcrossAgents(Variant):
    def is_hit(self, entry, wanted, options):
        return super().is_hit(entry, wanted, {})


@breaks("visibility.query")
class CountsOtherAgentsHits(Variant):
    def query(self, given=None, options=None):
        total = sum(self.is_hit(entry, given or {}, {}) for entry in self.list_entries())
        return super().query(given, options) | {"total": total}


@breaks("match.literal")
class FoldsBracketsLikeLetters(Variant):
    def contains(self, text, part):
        fold = str.maketrans("[\\]^@", "{|}~`")
        return super().contains(text.translate(fold), part.translate(fold))


@breaks("visibility.no-interference")
class SeesWorkspacesByPrefix(Variant):
    def sees(self, writer, entry):
        inside = writer.workspace_key and entry["workspaceKey"].startswith(writer.workspace_key)
        return super().sees(writer, entry | ({"workspaceKey": writer.workspace_key} if inside else {}))


@breaks("visibility.no-interference")
class SeesAgentsByPrefix(Variant):
    def sees(self, writer, entry):
        return super().sees(
            writer, entry | ({"agentKey": ""} if entry["agentKey"] in writer.agent_key else {})
        )
