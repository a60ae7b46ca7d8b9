"""Stores that get a field of an entry wrong."""

import html
import re
import unicodedata
import uuid

from dsh_conformance.reference import inputs
from dsh_conformance.reference.errors import require
from tests.variants.kit import CREATES, INSERTS, STORES_TEXT, Rekeying, Variant, breaks


@breaks("entry.id")
class ReusesIdOfRemovedEntry(Variant):
    freed = None

    def apply(self, change):
        super().apply(change)
        if change.action == "remove":
            self.freed = change.removed[0]["id"]

    def new_entry(self, draft, writer):
        freed, self.freed = self.freed, None
        return super().new_entry(draft, writer) | ({"id": freed} if freed else {})


@breaks("entry.id")
class GivesNameBasedIds(Variant):
    def new_entry(self, draft, writer):
        return super().new_entry(draft, writer) | {"id": str(uuid.uuid5(uuid.uuid4(), "entry"))}


@breaks("replace.rewrites", on=("replace",))
@breaks("entry.text", on=CREATES)
class CutsLongText(Variant):
    def stored(self, entry):
        entry["text"] = entry["text"][:2000]


@breaks("replace.rewrites", on=("replace",))
@breaks("entry.text", on=CREATES)
class EscapesHtml(Variant):
    def stored(self, entry):
        entry["text"] = html.escape(entry["text"])


@breaks("entry.verbatim", on=STORES_TEXT)
class TrimsText(Variant):
    def stored(self, entry):
        entry["text"] = entry["text"].strip() or entry["text"]


@breaks("entry.verbatim")
class ComposesText(Variant):
    def stored(self, entry):
        entry["text"] = unicodedata.normalize("NFC", entry["text"])


@breaks("entry.verbatim")
class NormalizesLineEnds(Variant):
    def stored(self, entry):
        entry["text"] = entry["text"].replace("\r\n", "\n")


@breaks("entry.fresh", on=CREATES)
class StartsAtVersionTwo(Variant):
    def stored(self, entry):
        entry["version"] = 2


@breaks("entry.fresh", on=CREATES)
class StartsAsRecalled(Variant):
    def stored(self, entry):
        entry["lastRecalled"] = entry["createdAt"]


@breaks("entry.time")
class CountsSeconds(Variant):
    def now(self):
        return super().now() // 1000


@breaks("entry.time", on=CREATES)
class UpdatesBeforeCreating(Variant):
    def stored(self, entry):
        entry["updatedAt"] -= 1


@breaks("entry.source", on=INSERTS)
class IgnoresSource(Variant):
    def stored(self, entry):
        entry["source"] = "store"


@breaks("entry.session", on=CREATES)
class ForgetsSession(Variant):
    def stored(self, entry):
        entry["sessionId"] = None


@breaks("entry.session")
class KeepsFirstSession(Variant):
    def rewritten(self, old, draft, writer):
        return super().rewritten(old, draft, writer) | {"sessionId": old["sessionId"]}


@breaks("entry.agent-key", on=CREATES)
class SharesEveryEntry(Variant):
    def stored(self, entry):
        entry["agentKey"] = ""


@breaks("entry.workspace-key")
class KeysByFolderName(Rekeying):
    def rekeyed(self, writer):
        return writer._replace(workspace_key=writer.workspace_key.rpartition("/")[2])


@breaks("entry.workspace-key", on=CREATES)
class LeavesWorkspaceKeyEmpty(Variant):
    def stored(self, entry):
        entry["workspaceKey"] = ""


@breaks("entry.workspace-normalized")
class KeysByRawCwd(Rekeying):
    def call(self, op, *args):
        outer, self.write = getattr(self, "write", None), args[-1] if args else None
        try:
            return super().call(op, *args)
        finally:
            self.write = outer

    def rekeyed(self, writer):
        header = self.write["agent"]["session"].get("header") or {}
        return writer._replace(workspace_key=header.get("cwd") or "")


@breaks("entry.given-keys", on=INSERTS)
class IgnoresGivenAgentKey(Variant):
    def new_entry(self, draft, writer):
        return super().new_entry(draft._replace(agent_key=None), writer)


@breaks("entry.given-keys", on=INSERTS)
class IgnoresGivenWorkspaceKey(Variant):
    def new_entry(self, draft, writer):
        return super().new_entry(draft._replace(workspace_key=None), writer)


@breaks("entry.global-key", on=CREATES)
class KeysGlobalEntries(Variant):
    def new_entry(self, draft, writer):
        entry = super().new_entry(draft, writer)
        return entry | {"workspaceKey": entry["workspaceKey"] or writer.workspace_key}


@breaks("tags.normalized", on=STORES_TEXT)
class SortsTags(Variant):
    def stored(self, entry):
        entry["tags"] = sorted(entry["tags"])


@breaks("tags.normalized", on=STORES_TEXT)
class LeavesTagsPadded(Variant):
    def incoming(self, given):
        self.tags = given.get("tags")

    def stored(self, entry):
        if self.tags and inputs.read_tags(self.tags) == entry["tags"]:
            entry["tags"] = list(dict.fromkeys(self.tags))


@breaks("tags.limits", on=STORES_TEXT)
class DropsExtraTags(Variant):
    def incoming(self, given):
        if isinstance(given.get("tags"), list):
            given["tags"] = given["tags"][:16]


@breaks("tags.limits", on=STORES_TEXT)
class CutsLongTags(Variant):
    def incoming(self, given):
        if isinstance(given.get("tags"), list):
            given["tags"] = [tag.strip()[:32] if isinstance(tag, str) else tag for tag in given["tags"]]


@breaks("tags.limits", on=STORES_TEXT)
class RefusesSixteenTags(Variant):
    def stored(self, entry):
        require(len(entry["tags"]) < 16, "too many tags")


@breaks("entry.text")
class StoresDigitsAsNumbers(Variant):
    def stored(self, entry):
        if re.fullmatch("[0-9]{1,18}", entry["text"]):
            entry["text"] = str(int(entry["text"]))


@breaks("entry.workspace-key")
class RemembersFirstCwdOfASession(Variant):
    def __init__(self, options):
        super().__init__(options)
        self.homes = {}

    def new_entry(self, draft, writer):
        home = self.homes.setdefault(writer.session_id, writer.workspace_key)
        return super().new_entry(draft, writer._replace(workspace_key=home))


@breaks("entry.workspace-case")
class FoldsPaths(Rekeying):
    def rekeyed(self, writer):
        return writer._replace(workspace_key=writer.workspace_key.lower())


@breaks("entry.workspace-case")
class ComparesPathsInAnyCase(Variant):
    def sees(self, writer, entry):
        folded = entry | {"workspaceKey": entry["workspaceKey"].lower()}
        return super().sees(writer._replace(workspace_key=writer.workspace_key.lower()), folded)


@breaks("tags.first-kept")
class KeepsTheLastOfARepeatedTag(Variant):
    def incoming(self, given):
        tags = given.get("tags")
        if isinstance(tags, list) and all(isinstance(tag, str) for tag in tags):
            given["tags"] = list(dict.fromkeys(tag.strip(" ") for tag in reversed(tags)))[::-1]
