"""Stores that count or enforce their budgets wrongly."""

from dsh_conformance.reference.errors import StoreError
from dsh_conformance.reference.store import layer_of
from tests.variants.kit import INSERTS, STORES_TEXT, Variant, breaks


@breaks("budget.hard", on=STORES_TEXT)
class SkipsBudget(Variant):
    def check_budget(self, change):
        pass


class Slack(Variant):
    """Enforces a limit that is not the one it reports."""

    def check_budget(self, change):
        limits = self.limits
        self.limits = {layer: limit + self.slack for layer, limit in limits.items()}
        try:
            super().check_budget(change)
        except StoreError as error:
            error.details["limit"] -= self.slack
            raise
        finally:
            self.limits = limits


@breaks("budget.hard", on=STORES_TEXT)
class AllowsOneUnitTooMany(Slack):
    slack = 1


@breaks("budget.net", on=("replace", "consolidate"))
@breaks("budget.hard", on=INSERTS)
class RefusesExactFit(Slack):
    slack = -1


@breaks("budget.hard", on=("seed",))
class ChecksEachEntryAlone(Variant):
    def check_budget(self, change):
        for entry in change.added:
            super().check_budget(change._replace(added=[entry]))


@breaks("budget.net", on=("replace", "consolidate"))
class ChargesForRemovedText(Variant):
    def check_budget(self, change):
        super().check_budget(change._replace(removed=[]))


@breaks("budget.unit")
class CountsBytes(Variant):
    def size(self, text):
        return len(text.encode())


@breaks("budget.unit")
class CountsCodePoints(Variant):
    def size(self, text):
        return len(text)


@breaks("budget.unit")
class ChargesForTags(Variant):
    def check_budget(self, change):
        added = [entry | {"text": entry["text"] + "".join(entry["tags"])} for entry in change.added]
        super().check_budget(change._replace(added=added))


class Pooled(Variant):
    """Enforces each limit on its own idea of what a layer holds."""

    def check_budget(self, change):
        for new in change.added:
            usage = self.usage(layer_of(new))
            after = [entry for entry in self.list_entries() if entry not in change.removed] + change.added
            needed = sum(self.size(entry["text"]) for entry in after if self.pools(entry, new))
            if needed > usage["limit"]:
                raise StoreError("BUDGET_EXCEEDED", "the layer has no room", **usage, needed=needed)


@breaks("budget.layers")
class PoolsBothScopes(Pooled):
    def pools(self, entry, new):
        return entry["track"] == new["track"]


@breaks("budget.layers")
class GivesEachAgentABudget(Pooled):
    def pools(self, entry, new):
        return layer_of(entry) == layer_of(new) and entry["agentKey"] == new["agentKey"]


@breaks("budget.layers")
class GivesEachWorkspaceABudget(Pooled):
    def pools(self, entry, new):
        return layer_of(entry) == layer_of(new) and entry["workspaceKey"] == new["workspaceKey"]


@breaks("budget.details", on=STORES_TEXT)
class OmitsLimitFromError(Variant):
    def failing(self, error):
        error.details.pop("limit", None)


@breaks("budget.details", on=STORES_TEXT)
class OmitsNeededFromError(Variant):
    def failing(self, error):
        error.details.pop("needed", None)


@breaks("budget.used", on=STORES_TEXT)
class ReportsProjectedUse(Variant):
    def failing(self, error):
        if error.code == "BUDGET_EXCEEDED":
            error.details["used"] = error.details["needed"]


@breaks("budget.report", on=("budgets",))
class OmitsEmptyLayers(Variant):
    def budgets(self):
        return [row for row in super().budgets() if row["used"]]


@breaks("budget.report", on=("budgets",))
class ReportsRoomLeftAsUsed(Variant):
    def budgets(self):
        return [row | {"used": abs(row["limit"] - row["used"])} for row in super().budgets()]


@breaks("budget.hard")
class TakesLimitOfZeroAsNone(Variant):
    def check_budget(self, change):
        if all(self.limits[entry["track"], entry["scope"]] for entry in change.added):
            super().check_budget(change)
