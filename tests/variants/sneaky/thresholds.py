"""Stores that go wrong only past some count or size, or only for some texts."""

import json
import re
import unicodedata

from dsh_conformance.reference.errors import require
from tests.variants.hints import calls_to, largest_batch, longest_text, mentions
from tests.variants.kit import Rekeying, Variant, sneaky


@sneaky(calls_to("replace"))
class StopsAtVersionTen(Variant):
    def stored(self, entry):
        entry["version"] = min(entry["version"], 10)


@sneaky(calls_to("replace"))
class StopsAtVersionFifty(Variant):
    def stored(self, entry):
        entry["version"] = min(entry["version"], 50)


@sneaky(calls_to("query"))
class StopsAt255Recalls(Variant):
    def recall(self, page):
        super().recall([entry | {"recallCount": min(entry["recallCount"], 254)} for entry in page])


@sneaky(calls_to("query"))
class RanksCountsAsText(Variant):
    def rank(self, entry):
        return str(entry["recallCount"]), entry["updatedAt"]


@sneaky(largest_batch)
class SearchesNewestHundred(Variant):
    def only_hit(self, entries, layer, match):
        return super().only_hit(entries[-100:], layer, match)


@sneaky(largest_batch)
class SearchesOldestHundred(Variant):
    def only_hit(self, entries, layer, match):
        return super().only_hit(entries[:100], layer, match)


@sneaky(longest_text)
class SearchesStartOfText(Variant):
    def contains(self, text, part):
        return super().contains(text[:1024], part)


@sneaky(largest_batch)
class CountsTenCandidates(Variant):
    def failing(self, error):
        if "candidates" in error.details:
            error.details["candidates"] = min(error.details["candidates"], 10)


@sneaky()
class CountsOccurrencesAsHits(Variant):
    def only_hit(self, entries, layer, match):
        twice = [entry for entry in entries if entry["text"].count(match) > 1]
        return super().only_hit(entries + twice, layer, match)


@sneaky(longest_text)
class CutsTextInAuditRows(Variant):
    def audit(self, action, session_id, **facts):
        super().audit(action, session_id, **facts | {"text": facts.get("text") and facts["text"][:1000]})


@sneaky(largest_batch)
class AuditsFirstFiftyOfABatch(Variant):
    def audit_change(self, change, writer):
        super().audit_change(change._replace(added=change.added[:50]), writer)


@sneaky(largest_batch)
class ShowsFirstFiftyOfABatch(Variant):
    def describe(self, change):
        return super().describe(change._replace(added=change.added[:50]))


@sneaky(longest_text)
class CutsNewTextInPayload(Variant):
    def describe(self, change):
        return super().describe(
            change._replace(added=[entry | {"text": entry["text"][:1000]} for entry in change.added])
        )


@sneaky()
class QuotesTextInPayload(Variant):
    def describe(self, change):
        removed = [old | {"text": json.dumps(old["text"], ensure_ascii=False)} for old in change.removed]
        return super().describe(change._replace(removed=removed))


@sneaky()
class CutsSource(Variant):
    def stored(self, entry):
        entry["source"] = entry["source"][:32]


@sneaky()
class SlugsPaths(Rekeying):
    def rekeyed(self, writer):
        return writer._replace(workspace_key=re.sub("[^A-Za-z0-9]", "-", writer.workspace_key))


@sneaky()
class LetsWriterWithoutPresetSeeAll(Variant):
    def sees(self, writer, entry):
        return super().sees(writer, entry if writer.agent_key else entry | {"agentKey": ""})


@sneaky()
class LetsSameSessionSeeAll(Variant):
    def sees(self, writer, entry):
        return super().sees(writer, entry) or entry["sessionId"] == writer.session_id


@sneaky(mentions("é"))
class IgnoresAccents(Variant):
    def contains(self, text, part):
        text, part = (re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", s)) for s in (text, part))
        return super().contains(text, part)


@sneaky()
class CollapsesWhiteSpaceInMatch(Variant):
    def contains(self, text, part):
        return super().contains(re.sub(r"\s+", " ", text), re.sub(r"\s+", " ", part))


@sneaky(mentions("\\\\"))
class ReadsBackslashAsEscape(Variant):
    def contains(self, text, part):
        return super().contains(text, re.sub(r"\\(.)", r"\1", part))


@sneaky(mentions("Z"))
class ForgetsToFoldZ(Variant):
    def contains(self, text, part):
        return super().contains(text.replace("Z", "\ue000"), part.replace("Z", "\ue000"))


@sneaky(mentions("$&"))
class ExpandsDollarsInReplacement(Variant):
    def rewritten(self, old, draft, writer):
        return super().rewritten(old, draft._replace(text=draft.text.replace("$&", old["text"])), writer)


@sneaky()
class SkipsReplaceWithSameText(Variant):
    def rewritten(self, old, draft, writer):
        return old if old["text"] == draft.text else super().rewritten(old, draft, writer)


@sneaky(mentions("\ufeff"))
class DropsByteOrderMark(Variant):
    def stored(self, entry):
        entry["text"] = entry["text"].removeprefix("\ufeff") or entry["text"]


@sneaky()
class DropsTagsNamedLikeObjectMembers(Variant):
    def stored(self, entry):
        entry["tags"] = [tag for tag in entry["tags"] if tag not in ("__proto__", "constructor")]


@sneaky()
class MeasuresTagsInBytes(Variant):
    def stored(self, entry):
        require(all(len(tag.encode()) <= 32 for tag in entry["tags"]), "a tag is too long")


@sneaky()
class SeedsIntoFirstLayer(Variant):
    def seed(self, given, write):
        if isinstance(given, list) and len(given) > 3 and all(isinstance(item, dict) for item in given):
            given[-1]["track"] = given[0].get("track")
        return super().seed(given, write)
