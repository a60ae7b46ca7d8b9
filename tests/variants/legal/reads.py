"""Open choices about budgets and queries."""

import random

from dsh_conformance.reference import inputs
from dsh_conformance.reference.errors import StoreError, require
from dsh_conformance.reference.store import layer_of
from tests.variants.kit import Variant, legal


@legal("store that is given no budgets", "contract.answers")
class HasSmallDefaultLimits(Variant):
    def __init__(self, options):
        limits = {"userGlobal": 120, "workspace": 150}
        super().__init__({"budgets": {"user": limits, "agent": limits}} | options)


class Needing(Variant):
    def check_budget(self, change):
        try:
            super().check_budget(change)
        except StoreError as error:
            added, removed = (
                sum(
                    self.size(entry["text"])
                    for entry in entries
                    if layer_of(entry) == layer_of(error.details)
                )
                for entries in (change.added, change.removed)
            )
            error.details["needed"] = self.needed(added, removed)
            raise


@legal("`needed`", "budget.details")
class NeedsSizeOfNewText(Needing):
    def needed(self, added, removed):
        return added


@legal("`needed`", "budget.details")
class NeedsNetGrowth(Needing):
    def needed(self, added, removed):
        return added - removed


@legal("which layer the error names", "budget.details")
class NamesLastFullLayer(Variant):
    def check_budget(self, change):
        super().check_budget(change._replace(added=change.added[::-1]))


@legal("over a lowered limit", "budget.hard")
class RefusesWritesThatStayOverLimit(Variant):
    def check_budget(self, change):
        super().check_budget(change)
        if change.added and change.removed:
            usage = self.usage(layer_of(change.added[0]))
            freed = sum(self.size(entry["text"]) for entry in change.removed)
            needed = usage["used"] - freed + self.size(change.added[0]["text"])
            if needed > usage["limit"]:
                raise StoreError("BUDGET_EXCEEDED", "the layer stays too full", **usage, needed=needed)


@legal("order of the rows", "budget.report")
class ShufflesBudgetRows(Variant):
    def outgoing(self, result):
        if self.op in ("budgets", "export_envelope"):
            random.shuffle(result if self.op == "budgets" else result["budgets"])
        super().outgoing(result)


class Paging(Variant):
    def incoming(self, given):
        super().incoming(given)
        if self.op == "query":
            given.setdefault("limit", self.page)


@legal("default limit", "query.limit")
class GivesOneEntryByDefault(Paging):
    page = 1


@legal("default limit", "query.limit")
class GivesEverythingByDefault(Paging):
    page = 1000


@legal("limit that is not a positive integer", "query.limit", "query.read-only")
class RefusesOddLimit(Variant):
    def query(self, given=None, options=None):
        require(inputs.read_limit(inputs.read_filter(given).get("limit", 1), 0), "limit must be positive")
        return super().query(given, options)


@legal("limit that is not a positive integer", "query.limit", "query.read-only")
class GivesNoEntriesForOddLimit(Variant):
    def query(self, given=None, options=None):
        self.no_page = not inputs.read_limit(inputs.read_filter(given).get("limit", 1), 0)
        result = super().query(given, options)
        return result | ({"entries": [], "truncated": result["total"] > 0} if self.no_page else {})

    def recall(self, page):
        super().recall([] if self.no_page else page)


@legal("empty `text`", "query.filter", "query.read-only")
class FindsNothingForEmptyText(Variant):
    def is_hit(self, entry, wanted, options):
        return wanted.get("text") != "" and super().is_hit(entry, wanted, options)


@legal("empty `text`", "query.filter", "query.read-only")
class RefusesEmptyQueryText(Variant):
    def query(self, given=None, options=None):
        require(inputs.read_filter(given).get("text") != "", "text cannot be empty")
        return super().query(given, options)


@legal("`agentKey` does in a query", "visibility.query", "query.read-only")
class TakesEmptyAgentKeyAsAll(Variant):
    def is_hit(self, entry, wanted, options):
        return super().is_hit(entry, wanted, {"agentKey": options.get("agentKey") or None})


@legal("entries that rank the same", "query.order", "query.limit")
class BreaksTiesAtRandom(Variant):
    def rank(self, entry):
        return *super().rank(entry), random.random()


@legal("counters from before or after", "query.recall")
class ShowsCountersAfterQuery(Variant):
    def outgoing(self, result):
        if self.op == "query":
            current = {entry["id"]: entry for entry in self.list_entries()}
            result["entries"] = [current[entry["id"]] for entry in result["entries"]]
        super().outgoing(result)


@legal("hits that the limit cuts off", "query.recall", "query.limit")
class RecallsHitsBeyondThePage(Variant):
    def query(self, given=None, options=None):
        self.asked = inputs.read_filter(given), options or {}
        return super().query(given, options)

    def recall(self, page):
        super().recall([entry for entry in self.list_entries() if self.is_hit(entry, *self.asked)])


@legal("query without a text", "query.recall", "audit.recalled")
class RecallsWithoutText(Variant):
    def query(self, given=None, options=None):
        result = super().query(given, options)
        if not inputs.read_filter(given).get("text"):
            with self.database.transaction():
                self.recall(result["entries"])
        return result
