"""Open choices about the fields of an entry."""

import hashlib
import random
import re

from dsh_conformance.reference.errors import require
from tests.variants.kit import Rekeying, Variant, legal


@legal("letter case of ids")
class GivesUpperCaseIds(Variant):
    def new_entry(self, draft, writer):
        entry = super().new_entry(draft, writer)
        return entry | {"id": entry["id"].upper()}


@legal("default source")
class NamesSessionAsSource(Variant):
    def new_entry(self, draft, writer):
        return super().new_entry(draft._replace(source=draft.source or f"from {writer.session_id}"), writer)


@legal("source after replace")
class ResetsSourceOnReplace(Variant):
    def rewritten(self, old, draft, writer):
        return super().rewritten(old, draft, writer) | {"source": "edited"}


@legal("source after consolidate")
class IgnoresSourceOnConsolidate(Variant):
    def new_entry(self, draft, writer):
        return super().new_entry(draft, writer) | ({"source": "merged"} if self.op == "consolidate" else {})


@legal("empty source")
class RefusesEmptySource(Variant):
    def new_entry(self, draft, writer):
        require(draft.source != "", "source cannot be empty")
        return super().new_entry(draft, writer)


@legal("spelling of keys")
class HashesWorkspaceKeys(Rekeying):
    def rekeyed(self, writer):
        writer = super().rekeyed(writer)
        return writer._replace(workspace_key=hashlib.sha256(writer.workspace_key.encode()).hexdigest()[:16])


@legal("spelling of keys")
class SpellsKeysAsUrls(Rekeying):
    def rekeyed(self, writer):
        writer = super().rekeyed(writer)
        return writer._replace(workspace_key=writer.workspace_key and f"file://{writer.workspace_key}/")


@legal("no cwd")
class FallsBackToOwnDirectory(Rekeying):
    def rekeyed(self, writer):
        writer = super().rekeyed(writer)
        return writer._replace(workspace_key=writer.workspace_key or "/var/lib/store")


@legal("case and padding of keys")
class FoldsPresetsAndPaths(Rekeying):
    def rekeyed(self, writer):
        session_id, *keys = super().rekeyed(writer)
        return writer._make([session_id, *(key.strip().lower() for key in keys)])


@legal("empty key")
class TakesEmptyKeyAsNone(Variant):
    def new_entry(self, draft, writer):
        if self.op != "import_envelope":
            draft = draft._replace(
                agent_key=draft.agent_key or None, workspace_key=draft.workspace_key or None
            )
        return super().new_entry(draft, writer)


@legal("empty key")
class RefusesEmptyKey(Variant):
    def incoming(self, given):
        super().incoming(given)
        require("" not in (given.get("agentKey"), given.get("workspaceKey")), "a key cannot be empty")


@legal("workspace key on a global entry")
class KeepsGivenKeyOnGlobalEntry(Variant):
    def new_entry(self, draft, writer):
        entry = super().new_entry(draft, writer)
        return entry | {"workspaceKey": draft.workspace_key or entry["workspaceKey"]}


@legal("workspace key on a global entry")
class RefusesKeyOnGlobalEntry(Variant):
    def new_entry(self, draft, writer):
        require(draft.layer.scope == "workspace" or not draft.workspace_key, "this scope has no such key")
        return super().new_entry(draft, writer)


@legal("blank text")
class RefusesBlankText(Variant):
    def stored(self, entry):
        super().stored(entry)
        require(entry["text"].strip(), "text cannot be blank")


@legal("NUL and lone surrogates")
class RefusesNulAndLoneSurrogates(Variant):
    def stored(self, entry):
        super().stored(entry)
        require(not re.search("[\0\ud800-\udfff]", entry["text"]), "text must be well-formed")


@legal("times of a new entry")
class ReadsClockTwice(Variant):
    def new_entry(self, draft, writer):
        entry = super().new_entry(draft, writer)
        return entry | {"createdAt": entry["createdAt"] - 1}


@legal("clock")
class RunsHoursBehind(Variant):
    def now(self):
        return super().now() - 23 * 3_600_000


@legal("clock")
class NeverRepeatsATime(Variant):
    latest = 0

    def now(self):
        # Shared by all providers, so that a reopened store does not go back.
        NeverRepeatsATime.latest = max(self.latest + 1, super().now() + 3_600_000)
        return self.latest


@legal("order of entries")
class ListsInRandomOrder(Variant):
    def list_entries(self):
        entries = super().list_entries()
        return random.sample(entries, len(entries))


@legal("order of entries")
class ListsNewestFirst(Variant):
    def list_entries(self):
        return super().list_entries()[::-1]
