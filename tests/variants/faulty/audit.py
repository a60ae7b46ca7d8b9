"""Stores whose audit rows are missing, false or not kept."""

from tests.variants.kit import WRITES, Variant, breaks


@breaks("audit.write", on=WRITES)
class LeavesNoRow(Variant):
    def audit_change(self, change, writer):
        pass


@breaks("audit.write", on=("add", "replace", "remove", "seed"))
class AuditsWithoutSession(Variant):
    def audit(self, action, session_id, **facts):
        super().audit(action, None, **facts)


@breaks("audit.write", on=("replace",))
class AuditsOldText(Variant):
    def audit_change(self, change, writer):
        super().audit_change(change._replace(added=[]), writer)


@breaks("audit.consolidate", on=("consolidate",))
class AuditsMergeWithoutSession(AuditsWithoutSession):
    pass


@breaks("audit.source")
class AuditsWithoutSource(Variant):
    def audit(self, action, session_id, **facts):
        super().audit(action, session_id, **facts | {"source": None})


@breaks("audit.denied-session")
class AuditsDenialWithoutSession(Variant):
    def audit(self, action, session_id, **facts):
        super().audit(action, None if action.endswith("-denied") else session_id, **facts)


@breaks("audit.outcome")
class AuditsOutcomeAsOk(Variant):
    def audit(self, action, session_id, **facts):
        super().audit(action, session_id, **facts | {"outcome": "ok"})


@breaks("audit.denied", on=WRITES)
class LeavesNoDeniedRow(Variant):
    def audit(self, action, session_id, **facts):
        if not action.endswith("-denied"):
            super().audit(action, session_id, **facts)


@breaks("audit.recalled")
class AuditsOnlyQueriesThatHit(Variant):
    def query(self, given=None, options=None):
        if not any(self.is_hit(entry, given or {}, {}) for entry in self.list_entries()):
            options = None
        return super().query(given, options)


@breaks("audit.truthful", on=WRITES)
class AuditsBeforeAsking(Variant):
    def approve(self, change, writer, write):
        super().audit_change(change, writer)
        super().approve(change, writer, write)

    def audit_change(self, change, writer):
        pass


@breaks("audit.append-only", on=("remove",))
class ErasesHistoryOfRemovedEntry(Variant):
    def apply(self, change):
        super().apply(change)
        self.database.run("DELETE FROM audit WHERE instr(document, ?)", change.removed[0]["id"])


@breaks("audit.append-only")
class ShowsCurrentTextInOldRows(Variant):
    def audit_list(self, limit):
        texts = {entry["id"]: entry["text"] for entry in self.list_entries()}
        return [row | {"text": texts.get(row["entryId"], row["text"])} for row in super().audit_list(limit)]


@breaks("audit.seq")
class NumbersRowsBackwards(Variant):
    def audit_list(self, limit):
        return [row | {"seq": 1_000_000 - row["seq"]} for row in super().audit_list(limit)]


@breaks("audit.limit")
class GivesOldestRows(Variant):
    def audit_list(self, limit):
        return super().audit_list(1_000_000)[-limit:]


@breaks("audit.limit")
class IgnoresAuditLimit(Variant):
    def audit_list(self, limit):
        return super().audit_list(1_000_000)
