"""Open choices about the audit log."""

import random

from dsh_conformance.reference.store import ALLOWED
from tests.variants.kit import WRITES, Variant, legal


@legal("order in which `auditList` returns rows", "audit.seq", "audit.limit")
class ListsOldestRowFirst(Variant):
    def audit_list(self, limit):
        return super().audit_list(limit)[::-1]


@legal("order in which `auditList` returns rows", "audit.seq", "audit.limit")
class ShufflesRows(Variant):
    def audit_list(self, limit):
        rows = super().audit_list(limit)
        return random.sample(rows, len(rows))


@legal("first `seq`, and gaps", "audit.seq")
class LeavesGapsInSeq(Variant):
    def audit_list(self, limit):
        return [row | {"seq": 5000 + row["seq"] ** 2} for row in super().audit_list(limit)]


@legal("first `seq`, and gaps", "audit.seq")
class CountsSeqFromZero(Variant):
    def audit_list(self, limit):
        return [row | {"seq": row["seq"] - 1} for row in super().audit_list(limit)]


@legal("wording of outcomes", "audit.outcome")
class ExplainsOutcomes(Variant):
    def audit(self, action, session_id, **facts):
        outcome = facts.get("outcome") and f"the gate said {facts['outcome']} (policy: ask)"
        super().audit(action, session_id, **facts | {"outcome": outcome})


@legal("actions of a batch's rows", "audit.consolidate", "seed.batch")
class AuditsBatchesAsSingleWrites(Variant):
    def audit_change(self, change, writer):
        if change.action in ("seed", "consolidate"):
            super().audit_change(change._replace(action="remove", added=[]), writer)
            change = change._replace(action="add", removed=[])
        super().audit_change(change, writer)


@legal("actions of a batch's rows", "audit.consolidate", "seed.batch")
class NamesEachPartOfABatch(Variant):
    def audit_change(self, change, writer):
        if change.action in ("seed", "consolidate"):
            super().audit_change(change._replace(action=f"{change.action}-out", added=[]), writer)
            change = change._replace(action=f"{change.action}-in", removed=[])
        super().audit_change(change, writer)


@legal("one row for a consolidate", "audit.consolidate", alone=True)
class AuditsAMergeInOneRow(Variant):
    def audit_change(self, change, writer):
        super().audit_change(
            change._replace(removed=[]) if change.action == "consolidate" else change, writer
        )


@legal("how long they stay", "audit.append-only", "audit.recalled", "store.reopen", alone=True)
class KeepsOnlyTheLastSearchRow(Variant):
    def outgoing(self, result):
        if self.op == "query":
            with self.database.transaction():
                self.database.run("DELETE FROM audit WHERE instr(document, 'searched')")
                self.audit("searched", None)


@legal("a whole batch", "audit.write")
class SummarizesBatches(Variant):
    def audit_change(self, change, writer):
        super().audit_change(change, writer)
        if change.action in ("seed", "consolidate"):
            self.audit(change.action, writer.session_id, text=f"{len(change.added)} added", outcome=ALLOWED)


@legal("a failure", "audit.truthful")
class AuditsFailures(Variant):
    def failing(self, error):
        if self.op in WRITES:
            with self.database.transaction():
                self.audit(f"{self.op}-failed", None, outcome=error.code)
        super().failing(error)


@legal("rows for requests", "audit.denied", "audit.outcome")
class AuditsEachRequest(Variant):
    def approve(self, change, writer, write):
        with self.database.transaction():
            for entry in change.added[:3]:
                facts = {name: entry[name] for name in ("track", "scope", "text")}
                self.audit("approval-asked", writer.session_id, **facts)
        super().approve(change, writer, write)


@legal("a read", "audit.recalled", "audit.truthful")
class AuditsEveryQuery(Variant):
    def outgoing(self, result):
        if self.op == "query":
            with self.database.transaction():
                self.audit("searched", None, text=f"{result['total']} hits")
        super().outgoing(result)


@legal("a read", "audit.recalled", "audit.truthful")
class AuditsEachRecalledEntry(Variant):
    def query(self, given=None, options=None):
        result = super().query(given, options)
        with self.database.transaction():
            for entry in result["entries"][:3]:
                self.audit(
                    "recalled", (options or {}).get("sessionId"), entryId=entry["id"], text=entry["text"]
                )
        return result


@legal("fields of denied", "audit.denied")
class FillsInDeniedRows(Variant):
    def describe(self, change):
        self.asked_about = (change.added + change.removed + [{}])[0]
        return super().describe(change)

    def audit(self, action, session_id, **facts):
        if action.endswith("-denied"):
            facts |= {name: self.asked_about.get(name) for name in ("track", "scope", "text", "source")}
            facts["entryId"] = self.asked_about.get("id")
        super().audit(action, session_id, **facts)


@legal("fields of denied", "audit.denied")
class LeavesDeniedRowsBare(Variant):
    def audit(self, action, session_id, **facts):
        if action.endswith("-denied"):
            facts = {}
        super().audit(action, session_id, **facts)
