"""Stores that go wrong only past some count or size, or only for some texts."""

import json
import re
import unicodedata

from dsh_conformance.reference.errors import require
from tests.variants.kit import Rekeying, Variant, sneaky


@sneaky
class StopsAtVersionTen(Variant):
    def stored(self, entry):
        entry["version"] = min(entry["version"], 10)


@sneaky
class StopsAtVersionFifty(Variant):
    def stored(self, entry):
        entry["version"] = min(entry["version"], 50)


@sneaky
class StopsAt255Recalls(Variant):
    def recall(self, page):
        super().recall([entry | {"recallCount": min(entry["recallCount"], 254)} for entry in page])


@sneaky
class RanksCountsAsText(Variant):
    def rank(self, entry):
        return str(entry["recallCount"]), entry["updatedAt"]


@sneaky
class StampsOnlyFirstRecall(Variant):
    def recall(self, page):
        for entry in page:
            stamp = entry["lastRecalled"] or self.now()
            self.database.update(entry | {"recallCount": entry["recallCount"] + 1, "lastRecalled": stamp})


@sneaky
class RecallsFirstHundred(Variant):
    def recall(self, page):
        super().recall(page[:100])


@sneaky
class CapsPageAt500(Variant):
    def incoming(self, given):
        if isinstance(given.get("limit"), int):
            given["limit"] = min(given["limit"], 500)


@sneaky
class CapsTotalAt1000(Variant):
    def outgoing(self, result):
        if self.op == "query":
            result["total"] = min(result["total"], 1000)


@sneaky
class ListsFirst500(Variant):
    def list_entries(self):
        return super().list_entries()[:500]


@sneaky
class SearchesNewestHundred(Variant):
    def only_hit(self, entries, layer, match):
        return super().only_hit(entries[-100:], layer, match)


@sneaky
class SearchesOldestHundred(Variant):
    def only_hit(self, entries, layer, match):
        return super().only_hit(entries[:100], layer, match)


@sneaky
class SearchesStartOfText(Variant):
    def contains(self, text, part):
        return super().contains(text[:1024], part)


@sneaky
class CutsLongMatch(Variant):
    def contains(self, text, part):
        return super().contains(text, part[:64])


@sneaky
class CountsTenCandidates(Variant):
    def failing(self, error):
        if "candidates" in error.details:
            error.details["candidates"] = min(error.details["candidates"], 10)


@sneaky
class CountsOccurrencesAsHits(Variant):
    def only_hit(self, entries, layer, match):
        twice = [entry for entry in entries if entry["text"].count(match) > 1]
        return super().only_hit(entries + twice, layer, match)


@sneaky
class KeepsNewest500AuditRows(Variant):
    def audit_list(self, limit):
        return super().audit_list(limit)[:500]


@sneaky
class CutsTextInAuditRows(Variant):
    def audit(self, action, session_id, **facts):
        super().audit(action, session_id, **facts | {"text": facts.get("text") and facts["text"][:1000]})


@sneaky
class AuditsFirstFiftyOfABatch(Variant):
    def audit_change(self, change, writer):
        super().audit_change(change._replace(added=change.added[:50]), writer)


@sneaky
class ShowsFirstFiftyOfABatch(Variant):
    def describe(self, change):
        return super().describe(change._replace(added=change.added[:50]))


@sneaky
class ShowsFirstTenTargets(Variant):
    def describe(self, change):
        return super().describe(change._replace(removed=change.removed[:10]))


@sneaky
class CutsNewTextInPayload(Variant):
    def describe(self, change):
        return super().describe(
            change._replace(added=[entry | {"text": entry["text"][:1000]} for entry in change.added])
        )


@sneaky
class QuotesTextInPayload(Variant):
    def describe(self, change):
        removed = [old | {"text": json.dumps(old["text"], ensure_ascii=False)} for old in change.removed]
        return super().describe(change._replace(removed=removed))


@sneaky
class BudgetsFirstHundredOfABatch(Variant):
    def check_budget(self, change):
        super().check_budget(change._replace(added=change.added[:100]))


@sneaky
class TakesLimitOfZeroAsNone(Variant):
    def check_budget(self, change):
        if all(self.limits[entry["track"], entry["scope"]] for entry in change.added):
            super().check_budget(change)


@sneaky
class RefusesLargeBatch(Variant):
    def apply(self, change):
        require(len(change.added) < 500, "too many variables")
        super().apply(change)


@sneaky
class CutsTextAt65535(Variant):
    def stored(self, entry):
        entry["text"] = entry["text"][:65535]


@sneaky
class CutsSource(Variant):
    def stored(self, entry):
        entry["source"] = entry["source"][:32]


@sneaky
class CutsSessionId(Variant):
    def stored(self, entry):
        entry["sessionId"] = entry["sessionId"] and entry["sessionId"][:36]


@sneaky
class CutsLongPaths(Rekeying):
    def rekeyed(self, writer):
        return writer._replace(workspace_key=writer.workspace_key[:100])


@sneaky
class SlugsPaths(Rekeying):
    def rekeyed(self, writer):
        return writer._replace(workspace_key=re.sub("[^A-Za-z0-9]", "-", writer.workspace_key))


@sneaky
class SeesWorkspacesByPrefix(Variant):
    def sees(self, writer, entry):
        inside = writer.workspace_key and entry["workspaceKey"].startswith(writer.workspace_key)
        return super().sees(writer, entry | ({"workspaceKey": writer.workspace_key} if inside else {}))


@sneaky
class SeesAgentsByPrefix(Variant):
    def sees(self, writer, entry):
        return super().sees(
            writer, entry | ({"agentKey": ""} if entry["agentKey"] in writer.agent_key else {})
        )


@sneaky
class LetsWriterWithoutPresetSeeAll(Variant):
    def sees(self, writer, entry):
        return super().sees(writer, entry if writer.agent_key else entry | {"agentKey": ""})


@sneaky
class LetsSameSessionSeeAll(Variant):
    def sees(self, writer, entry):
        return super().sees(writer, entry) or entry["sessionId"] == writer.session_id


@sneaky
class IgnoresAccents(Variant):
    def contains(self, text, part):
        text, part = (re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", s)) for s in (text, part))
        return super().contains(text, part)


@sneaky
class CollapsesWhiteSpaceInMatch(Variant):
    def contains(self, text, part):
        return super().contains(re.sub(r"\s+", " ", text), re.sub(r"\s+", " ", part))


@sneaky
class ReadsBackslashAsEscape(Variant):
    def contains(self, text, part):
        return super().contains(text, re.sub(r"\\(.)", r"\1", part))


@sneaky
class FoldsBracketsLikeLetters(Variant):
    def contains(self, text, part):
        fold = str.maketrans("[\\]^@", "{|}~`")
        return super().contains(text.translate(fold), part.translate(fold))


@sneaky
class ForgetsToFoldZ(Variant):
    def contains(self, text, part):
        return super().contains(text.replace("Z", "\ue000"), part.replace("Z", "\ue000"))


@sneaky
class ExpandsDollarsInReplacement(Variant):
    def rewritten(self, old, draft, writer):
        return super().rewritten(old, draft._replace(text=draft.text.replace("$&", old["text"])), writer)


@sneaky
class SkipsReplaceWithSameText(Variant):
    def rewritten(self, old, draft, writer):
        return old if old["text"] == draft.text else super().rewritten(old, draft, writer)


@sneaky
class DropsByteOrderMark(Variant):
    def stored(self, entry):
        entry["text"] = entry["text"].removeprefix("\ufeff") or entry["text"]


@sneaky
class StoresDigitsAsNumbers(Variant):
    def stored(self, entry):
        if re.fullmatch("[0-9]{1,18}", entry["text"]):
            entry["text"] = str(int(entry["text"]))


@sneaky
class DropsTagsNamedLikeObjectMembers(Variant):
    def stored(self, entry):
        entry["tags"] = [tag for tag in entry["tags"] if tag not in ("__proto__", "constructor")]


@sneaky
class MeasuresTagsInBytes(Variant):
    def stored(self, entry):
        require(all(len(tag.encode()) <= 32 for tag in entry["tags"]), "a tag is too long")


@sneaky
class SeedsIntoFirstLayer(Variant):
    def seed(self, given, write):
        if isinstance(given, list) and len(given) > 3 and all(isinstance(item, dict) for item in given):
            given[-1]["track"] = given[0].get("track")
        return super().seed(given, write)
