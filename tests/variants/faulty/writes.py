"""Stores whose writes change too much, too little or the wrong thing."""

import uuid
from contextlib import suppress

from dsh_conformance.reference import inputs
from dsh_conformance.reference.errors import StoreError
from dsh_conformance.reference.store import Change, layer_of
from tests.variants.kit import INSERTS, MATCHES, Variant, breaks


@breaks("seed.batch", on=("seed",))
@breaks("consolidate.merges", on=("consolidate",))
@breaks("add.inserts", on=("add",))
class LosesLastNewEntry(Variant):
    def apply(self, change):
        super().apply(change._replace(added=change.added[:-1]))


@breaks("add.inserts", on=("add",))
class StoresTwice(Variant):
    def apply(self, change):
        copies = [entry | {"id": str(uuid.uuid4())} for entry in change.added]
        super().apply(change._replace(added=change.added + copies))


@breaks("add.duplicates", on=INSERTS)
class MergesEqualText(Variant):
    def apply(self, change):
        for entry in change.added:
            if all(entry["text"] != old["text"] for old in self.database.entries_in(layer_of(entry))):
                super().apply(change._replace(added=[entry]))


class Rewriting(Variant):
    def rewritten(self, old, draft, writer):
        return super().rewritten(old, draft, writer) | self.differences(old, draft, writer)


@breaks("replace.rewrites")
class KeepsVersion(Rewriting):
    def differences(self, old, draft, writer):
        return {"version": old["version"]}


@breaks("replace.rewrites")
class GivesNewId(Rewriting):
    def differences(self, old, draft, writer):
        return {"id": str(uuid.uuid4())}


@breaks("replace.rewrites", on=("replace",))
class ReturnsNewEntryAsPrevious(Variant):
    def outgoing(self, result):
        result["previous"] = result["entry"]


@breaks("replace.keeps")
class DropsTagsOnReplace(Rewriting):
    def differences(self, old, draft, writer):
        return {"tags": draft.tags or []}


@breaks("replace.keeps")
class TakesOverSharedEntry(Rewriting):
    def differences(self, old, draft, writer):
        return {"agentKey": writer.agent_key}


@breaks("replace.keeps")
class MovesCreatedAt(Rewriting):
    def differences(self, old, draft, writer):
        return dict.fromkeys(("createdAt", "updatedAt"), self.now())


@breaks("replace.tags")
class MergesTags(Rewriting):
    def differences(self, old, draft, writer):
        return {"tags": list(dict.fromkeys(old["tags"] + draft.tags))[:16]} if draft.tags else {}


@breaks("replace.clears-tags")
class KeepsTagsWhenGivenNone(Rewriting):
    def differences(self, old, draft, writer):
        return {"tags": draft.tags or old["tags"]}


@breaks("replace.time")
class TurnsUpdatedAtBack(Rewriting):
    def new_entry(self, draft, writer):
        entry = super().new_entry(draft, writer)
        return entry | {"createdAt": entry["createdAt"] - 50}

    def differences(self, old, draft, writer):
        return {"updatedAt": old["createdAt"]}


@breaks("replace.touches")
class KeepsUpdatedAt(Rewriting):
    def differences(self, old, draft, writer):
        return {"updatedAt": old["updatedAt"]}


@breaks("consolidate.merges", on=("consolidate",))
@breaks("remove.one", on=("remove",))
class LeavesLastTarget(Variant):
    def apply(self, change):
        super().apply(change._replace(removed=change.removed[:-1]))


@breaks("remove.one", on=("remove",))
class EmptiesTheLayer(Variant):
    def apply(self, change):
        super().apply(change._replace(removed=self.database.entries_in(layer_of(change.removed[0]))))


@breaks("match.many")
class ResolvesMatchesOneByOne(Variant):
    def resolve(self, layer, matches, writer):
        left = [entry for entry in self.database.entries_in(layer) if self.sees(writer, entry)]
        return [left.pop(left.index(self.only_hit(left, layer, match))) for match in matches]


@breaks("consolidate.merges", on=("consolidate",))
class IgnoresTags(Variant):
    def stored(self, entry):
        entry["tags"] = []


@breaks("seed.batch", on=("seed",))
class CountsWholeStoreAsAdded(Variant):
    def outgoing(self, result):
        result["added"] = len(self.list_entries())


@breaks("write.atomic", on=("consolidate",))
class DeletesThenFails(Variant):
    def resolve(self, layer, matches, writer):
        found = []
        try:
            for match in matches:
                found += super().resolve(layer, [match], writer)
        except StoreError:
            self.apply(Change("consolidate", found, []))
            raise
        return super().resolve(layer, matches, writer)


@breaks("write.atomic")
class KeepsGoodPartOfBatch(Variant):
    def seed(self, given, write):
        try:
            return super().seed(given, write)
        except StoreError as error:
            if error.code == "INVALID_INPUT" and isinstance(given, list) and given:
                with suppress(StoreError):
                    entry = self.new_entry(inputs.read_draft(given[0]), inputs.read_writer(write))
                    self.apply(Change("seed", [], [entry]))
            raise


@breaks("write.usage", on=("add", *MATCHES))
class ReportsUsageBeforeWrite(Variant):
    def call(self, op, *args):
        before = self.budgets()
        result = super().call(op, *args)
        return result | {"usage": before[inputs.LAYERS.index(layer_of(result["usage"]))]}
