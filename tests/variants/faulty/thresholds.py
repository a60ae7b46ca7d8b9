"""Stores that go wrong only past some count or size."""

from dsh_conformance.reference.errors import require
from tests.variants.kit import Rekeying, Variant, breaks


@breaks("entry.workspace-key")
class CutsLongPaths(Rekeying):
    def rekeyed(self, writer):
        return writer._replace(workspace_key=writer.workspace_key[:100])


@breaks("entry.session")
class CutsSessionId(Variant):
    def stored(self, entry):
        entry["sessionId"] = entry["sessionId"] and entry["sessionId"][:36]


@breaks("entry.text")
class CutsTextAt65535(Variant):
    def stored(self, entry):
        entry["text"] = entry["text"][:65535]


@breaks("import.as-seed")
class RefusesLargeBatch(Variant):
    def apply(self, change):
        require(len(change.added) < 500, "too many variables")
        super().apply(change)


@breaks("budget.hard")
class BudgetsFirstHundredOfABatch(Variant):
    def check_budget(self, change):
        super().check_budget(change._replace(added=change.added[:100]))


@breaks("gate.payload")
class ShowsFirstTenTargets(Variant):
    def describe(self, change):
        return super().describe(change._replace(removed=change.removed[:10]))


@breaks("audit.append-only")
class KeepsNewest500AuditRows(Variant):
    def audit_list(self, limit):
        return super().audit_list(limit)[:500]


@breaks("match.literal")
class CutsLongMatch(Variant):
    def contains(self, text, part):
        return super().contains(text, part[:64])


@breaks("export.complete")
class ListsFirst500(Variant):
    def list_entries(self):
        return super().list_entries()[:500]


@breaks("query.total")
class CapsTotalAt1000(Variant):
    def outgoing(self, result):
        if self.op == "query":
            result["total"] = min(result["total"], 1000)


@breaks("query.limit")
class CapsPageAt500(Variant):
    def incoming(self, given):
        if isinstance(given.get("limit"), int):
            given["limit"] = min(given["limit"], 500)


@breaks("query.recall")
class RecallsFirstHundred(Variant):
    def recall(self, page):
        super().recall(page[:100])
