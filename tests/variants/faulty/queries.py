"""Stores that filter, rank or count wrongly. See matching.py for faults in the text search."""

from dsh_conformance.reference import inputs
from tests.variants.kit import Variant, breaks


@breaks("query.filter")
class IgnoresScopeFilter(Variant):
    def is_hit(self, entry, wanted, options):
        return super().is_hit(entry, wanted | {"scope": entry["scope"]}, options)


@breaks("query.filter")
class SearchesTagsToo(Variant):
    def is_hit(self, entry, wanted, options):
        return super().is_hit(entry | {"text": " ".join([entry["text"], *entry["tags"]])}, wanted, options)


@breaks("query.total", on=("query",))
class CountsOnlyThePage(Variant):
    def outgoing(self, result):
        result["total"] = len(result["entries"])


@breaks("query.limit", on=("query",))
class NeverSaysTruncated(Variant):
    def outgoing(self, result):
        result["truncated"] = False


@breaks("query.total")
class CallsFullPageTruncated(Variant):
    def query(self, given=None, options=None):
        result = super().query(given, options)
        return result | ({"truncated": True} if result["total"] == (given or {}).get("limit") else {})


@breaks("query.cap")
class HasNoCap(Variant):
    def query(self, given=None, options=None):
        result = super().query(given, options)
        limit = inputs.read_limit((given or {}).get("limit"), 0)
        if limit > 1000:
            hits = [entry for entry in self.list_entries() if self.is_hit(entry, given, options or {})]
            result |= {"entries": hits[:limit], "truncated": len(hits) > limit}
        return result


@breaks("query.order")
class RanksByTimeAlone(Variant):
    def rank(self, entry):
        return entry["updatedAt"]


@breaks("query.order")
class RanksOldestFirst(Variant):
    def rank(self, entry):
        return entry["recallCount"], -entry["updatedAt"]


@breaks("query.order")
class RanksByCreation(Variant):
    def rank(self, entry):
        return entry["recallCount"], entry["createdAt"]


@breaks("query.recall")
class RecallsFirstHitOnly(Variant):
    def recall(self, page):
        super().recall(page[:1])


@breaks("query.recall")
class RecallsEverything(Variant):
    def recall(self, page):
        super().recall(self.list_entries())


@breaks("query.recall")
class LeavesLastRecalledNull(Variant):
    def recall(self, page):
        for entry in page:
            self.database.update(entry | {"recallCount": entry["recallCount"] + 1})


@breaks("query.read-only")
class TouchesWhatItRecalls(Variant):
    def recall(self, page):
        super().recall([entry | {"updatedAt": self.now() + 1} for entry in page])


@breaks("query.input")
class FindsNothingInUnknownTrack(Variant):
    def query(self, given=None, options=None):
        if isinstance(given, dict) and given.get("track", "user") not in inputs.TRACKS:
            return {"entries": [], "total": 0, "truncated": False}
        return super().query(given, options)


@breaks("query.recall")
class StampsOnlyFirstRecall(Variant):
    def recall(self, page):
        for entry in page:
            stamp = entry["lastRecalled"] or self.now()
            self.database.update(entry | {"recallCount": entry["recallCount"] + 1, "lastRecalled": stamp})


@breaks("visibility.query")
class CachesHitsForAllAgents(Variant):
    def __init__(self, options):
        super().__init__(options)
        self.hits = {}

    def is_hit(self, entry, wanted, options):
        return self.hits.setdefault((entry["id"], repr(wanted)), super().is_hit(entry, wanted, options))

    def apply(self, change):
        super().apply(change)
        self.hits.clear()
