"""Open choices about the fields of an entry."""

import hashlib
import random
import re

from dsh_conformance.reference.errors import require
from tests.variants.kit import Rekeying, Variant, legal


@legal("letter case of ids", "entry.id")
class GivesUpperCaseIds(Variant):
    def new_entry(self, draft, writer):
        entry = super().new_entry(draft, writer)
        return entry | {"id": entry["id"].upper()}


@legal("source of an entry whose input gives none", "entry.source")
class NamesSessionAsSource(Variant):
    def new_entry(self, draft, writer):
        return super().new_entry(draft._replace(source=draft.source or f"from {writer.session_id}"), writer)


@legal("source after a replace", "entry.source", "replace.keeps")
class ResetsSourceOnReplace(Variant):
    def rewritten(self, old, draft, writer):
        return super().rewritten(old, draft, writer) | {"source": "edited"}


@legal("source after a consolidate", "entry.source", "consolidate.merges")
class IgnoresSourceOnConsolidate(Variant):
    def new_entry(self, draft, writer):
        return super().new_entry(draft, writer) | ({"source": "merged"} if self.op == "consolidate" else {})


@legal('`source: ""`', "shape.entry")
class RefusesEmptySource(Variant):
    def new_entry(self, draft, writer):
        require(draft.source != "", "source cannot be empty")
        return super().new_entry(draft, writer)


@legal("how a key is spelled", "entry.workspace-key", "entry.workspace-normalized")
class HashesWorkspaceKeys(Rekeying):
    def rekeyed(self, writer):
        writer = super().rekeyed(writer)
        return writer._replace(workspace_key=hashlib.sha256(writer.workspace_key.encode()).hexdigest()[:16])


@legal("how a key is spelled", "entry.workspace-key", "entry.workspace-normalized")
class SpellsKeysAsUrls(Rekeying):
    def rekeyed(self, writer):
        writer = super().rekeyed(writer)
        return writer._replace(workspace_key=writer.workspace_key and f"file://{writer.workspace_key}/")


@legal("writer without a cwd", "entry.workspace-key")
class FallsBackToOwnDirectory(Rekeying):
    def rekeyed(self, writer):
        writer = super().rekeyed(writer)
        return writer._replace(workspace_key=writer.workspace_key or "/var/lib/store")


@legal("presets that differ only in letter case", "entry.agent-key", "entry.workspace-key")
class FoldsPresets(Rekeying):
    def rekeyed(self, writer):
        writer = super().rekeyed(writer)
        return writer._replace(agent_key=writer.agent_key.strip().lower())


@legal("empty key", "entry.given-keys", document="keys-empty")
class TakesEmptyKeyAsNone(Variant):
    def new_entry(self, draft, writer):
        if self.op != "import_envelope":
            draft = draft._replace(
                agent_key=draft.agent_key or None, workspace_key=draft.workspace_key or None
            )
        return super().new_entry(draft, writer)


@legal("empty key", "entry.given-keys", document="keys-empty")
class RefusesEmptyKey(Variant):
    def incoming(self, given):
        super().incoming(given)
        require("" not in (given.get("agentKey"), given.get("workspaceKey")), "a key cannot be empty")


@legal(
    "given for a user-global entry",
    "entry.given-keys",
    "entry.global-key",
    document="workspace-key-on-a-global-entry",
)
class KeepsGivenKeyOnGlobalEntry(Variant):
    def new_entry(self, draft, writer):
        entry = super().new_entry(draft, writer)
        return entry | {"workspaceKey": draft.workspace_key or entry["workspaceKey"]}


@legal(
    "given for a user-global entry",
    "entry.given-keys",
    "entry.global-key",
    document="workspace-key-on-a-global-entry",
)
class RefusesKeyOnGlobalEntry(Variant):
    def new_entry(self, draft, writer):
        require(draft.layer.scope == "workspace" or not draft.workspace_key, "this scope has no such key")
        return super().new_entry(draft, writer)


@legal("all white space", "entry.text")
class RefusesBlankText(Variant):
    def stored(self, entry):
        super().stored(entry)
        require(entry["text"].strip(), "text cannot be blank")


@legal("lone surrogate", "entry.text")
class RefusesNulAndLoneSurrogates(Variant):
    def stored(self, entry):
        super().stored(entry)
        require(not re.search("[\0\ud800-\udfff]", entry["text"]), "text must be well-formed")


@legal("`createdAt` and `updatedAt` are equal", "entry.time")
class ReadsClockTwice(Variant):
    def new_entry(self, draft, writer):
        entry = super().new_entry(draft, writer)
        return entry | {"createdAt": entry["createdAt"] - 1}


@legal("clock", "entry.time", "replace.time")
class RunsHoursBehind(Variant):
    def now(self):
        return super().now() - 23 * 3_600_000


@legal("clock", "entry.time", "replace.time")
class NeverRepeatsATime(Variant):
    latest = 0

    def now(self):
        # Shared by all providers, so that a reopened store does not go back.
        NeverRepeatsATime.latest = max(self.latest + 1, super().now() + 3_600_000)
        return self.latest


@legal("order of `listEntries`", "add.inserts")
class ListsInRandomOrder(Variant):
    def list_entries(self):
        entries = super().list_entries()
        return random.sample(entries, len(entries))


@legal("order of `listEntries`", "add.inserts")
class ListsNewestFirst(Variant):
    def list_entries(self):
        return super().list_entries()[::-1]
