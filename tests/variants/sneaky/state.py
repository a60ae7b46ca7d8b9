"""Stores whose caches go stale, whose counters drift, or that keep something from an earlier call."""

from collections import Counter

from dsh_conformance.reference.errors import StoreError
from dsh_conformance.reference.inputs import LAYERS
from dsh_conformance.reference.store import layer_of
from tests.variants.hints import calls_to, mentions
from tests.variants.kit import WRITES, Variant, sneaky


@sneaky()
class KeepsHitsAcrossReplace(Variant):
    def __init__(self, options):
        super().__init__(options)
        self.hits = {}

    def is_hit(self, entry, wanted, options):
        key = entry["id"], repr(wanted), options.get("agentKey")
        return self.hits.setdefault(key, super().is_hit(entry, wanted, options))

    def apply(self, change):
        super().apply(change)
        if change.action != "replace":
            self.hits.clear()


class StaleIndex(Variant):
    """Searches an index of texts that a replace does not update."""

    def __init__(self, options):
        super().__init__(options)
        self.index = {}

    def apply(self, change):
        super().apply(change)
        for entry in change.added:
            self.index.setdefault(entry["id"], entry["text"])


@sneaky()
class StillFindsOldText(StaleIndex):
    def is_hit(self, entry, wanted, options):
        old = entry | {"text": self.index.get(entry["id"], entry["text"])}
        return super().is_hit(entry, wanted, options) or super().is_hit(old, wanted, options)


@sneaky()
class StillMatchesOldText(StaleIndex):
    def only_hit(self, entries, layer, match):
        if not any(self.contains(entry["text"], match) for entry in entries):
            for entry in entries:
                if self.contains(self.index.get(entry["id"], ""), match):
                    return entry
        return super().only_hit(entries, layer, match)


class Drifting(Variant):
    """Enforces the budget on a counter of its own, while it reports true figures."""

    def __init__(self, options):
        super().__init__(options)
        self.drift = Counter()

    def check_budget(self, change):
        limits = self.limits
        self.limits = {layer: limits[layer] - self.drift[layer] for layer in LAYERS}
        try:
            super().check_budget(change)
        except StoreError as error:
            error.details["limit"] = limits[layer_of(error.details)]
            raise
        finally:
            self.limits = limits


@sneaky()
class KeepsRoomReservedAfterDenial(Drifting):
    def approve(self, change, writer, write):
        try:
            super().approve(change, writer, write)
        except StoreError:
            self.drift.update(layer_of(entry) for entry in change.added)
            raise


@sneaky(mentions("throws"))
class KeepsRoomReservedWhenGateThrows(Drifting):
    def approve(self, change, writer, write):
        try:
            super().approve(change, writer, write)
        except Exception as error:
            if not isinstance(error, StoreError):
                self.drift.update(layer_of(entry) for entry in change.added)
            raise


@sneaky()
class FreesCodePointsOnRemove(Drifting):
    def apply(self, change):
        super().apply(change)
        for entry in change.removed if change.action == "remove" else []:
            self.drift[layer_of(entry)] += self.size(entry["text"]) - len(entry["text"])


@sneaky()
class FreesOnlyFirstTarget(Drifting):
    def apply(self, change):
        super().apply(change)
        for entry in change.removed[1:]:
            self.drift[layer_of(entry)] += self.size(entry["text"])


@sneaky(calls_to("reopen"))
class CountsFromZeroAfterReopen(Drifting):
    def __init__(self, options):
        super().__init__(options)
        self.drift.subtract(self.database.used())


@sneaky()
class RemembersApproval(Variant):
    approved = None

    def approve(self, change, writer, write):
        if self.describe(change) != self.approved:
            super().approve(change, writer, write)
        self.approved = self.describe(change)


@sneaky()
class RemembersDenial(Variant):
    denied = None

    def approve(self, change, writer, write):
        if self.describe(change) == self.denied:
            raise StoreError("WRITE_DENIED", "asked before", outcome="rejected")
        try:
            super().approve(change, writer, write)
        except StoreError:
            self.denied = self.describe(change)
            raise


@sneaky()
class FlushesDeniedSeedWithNextSeed(Variant):
    waiting = ()

    def approve(self, change, writer, write):
        try:
            super().approve(change, writer, write)
        except StoreError:
            if change.action == "seed":
                self.waiting = change.added
            raise

    def apply(self, change):
        if change.action == "seed":
            change, self.waiting = change._replace(added=[*self.waiting, *change.added]), ()
        super().apply(change)


@sneaky()
class CountsDeniedReplaceAsVersion(Variant):
    denied = None

    def approve(self, change, writer, write):
        try:
            super().approve(change, writer, write)
        except StoreError:
            if change.action == "replace":
                self.denied = change.removed[0]["id"]
            raise

    def rewritten(self, old, draft, writer):
        return super().rewritten(
            old | {"version": old["version"] + (old["id"] == self.denied)}, draft, writer
        )


@sneaky()
class CarriesTagsOverFromFailedWrite(Variant):
    last = leftover = None

    def new_entry(self, draft, writer):
        leftover, self.leftover, self.last = self.leftover, None, draft.tags
        return super().new_entry(draft._replace(tags=draft.tags or leftover), writer)

    def failing(self, error):
        self.leftover = self.last


@sneaky()
class AuditsLatestWriter(Variant):
    """Wrong only when another session writes during approval."""

    def approve(self, change, writer, write):
        self.writer = writer
        super().approve(change, writer, write)

    def audit_change(self, change, writer):
        super().audit_change(change, self.writer)


@sneaky()
class ReportsUsageWithoutInterleavedWrites(Variant):
    def call(self, op, *args):
        self.nested = 0
        return super().call(op, *args)

    def approve(self, change, writer, write):
        before = self.database.used()
        super().approve(change, writer, write)
        self.nested = sum(self.database.used().values()) - sum(before.values())

    def outgoing(self, result):
        if self.op in WRITES and "usage" in result:
            result["usage"]["used"] = abs(result["usage"]["used"] - self.nested)


@sneaky(calls_to("query"))
class SkipsRepeatedAuditRow(Variant):
    last = None

    def audit(self, action, session_id, **facts):
        if (action, session_id, facts) != self.last:
            super().audit(action, session_id, **facts)
        self.last = action, session_id, facts


@sneaky(calls_to("reopen"))
class ForgetsDeniedRowsOnClose(Variant):
    def close(self):
        self.database.run("DELETE FROM audit WHERE instr(document, '-denied')")
        super().close()
