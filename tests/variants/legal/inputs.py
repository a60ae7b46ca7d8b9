"""Open choices about tags, odd inputs, and which of several failures is reported."""

import re
from contextlib import suppress

from dsh_conformance.reference import inputs
from dsh_conformance.reference.errors import StoreError, require
from tests.variants.kit import STORES_TEXT, WRITES, Variant, legal

ENTRY_FIELDS = {"track", "scope", "text", "source", "tags", "workspaceKey", "agentKey"}
FIELDS = {
    "add": ENTRY_FIELDS,
    "seed": ENTRY_FIELDS,
    "replace": {"track", "scope", "match", "text", "tags"},
    "remove": {"track", "scope", "match"},
    "consolidate": {"track", "scope", "matches", "text", "source", "tags"},
    "query": {"track", "scope", "text", "limit"},
}


def given_tags(store, given):
    tags = given.get("tags") if store.op in STORES_TEXT else None
    return [tag for tag in tags if isinstance(tag, str)] if isinstance(tags, list) else []


@legal("`tags: null`", "tags.normalized", "shape.entry")
class RefusesNullTags(Variant):
    def incoming(self, given):
        super().incoming(given)
        if self.op in STORES_TEXT:
            require(given.get("tags", []) is not None, "tags cannot be null")


@legal("null source or key", "input.types", "shape.entry")
class RefusesNullSourceOrKey(Variant):
    def incoming(self, given):
        super().incoming(given)
        if self.op in STORES_TEXT:
            for name in {"source", "agentKey", "workspaceKey"} & FIELDS[self.op]:
                require(given.get(name, "") is not None, f"{name} cannot be null")


@legal("trimming and dropping repeats would mend", "tags.normalized")
class ChecksTagsBeforeNormalizing(Variant):
    def incoming(self, given):
        super().incoming(given)
        tags = given_tags(self, given)
        require(len(set(tags)) == len(tags) <= 16, "tags must be few and distinct")
        require(all(len(tag) <= 32 for tag in tags), "a tag is too long")


@legal("tags that differ only in letter case", "tags.normalized", document="tags-differing-in-case")
class DeduplicatesTagsIgnoringCase(Variant):
    def stored(self, entry):
        super().stored(entry)
        first_spellings = {}
        for tag in entry["tags"]:
            first_spellings.setdefault(tag.lower(), tag)
        entry["tags"] = list(first_spellings.values())


@legal("more than 32 UTF-16 units", "tags.limits", document="tag-32-emoji")
class MeasuresTagsInUtf16(Variant):
    def stored(self, entry):
        super().stored(entry)
        require(all(self.size(tag) <= 32 for tag in entry["tags"]), "a tag is too long")


@legal("C1 control characters", "tags.limits", document="tag-with-c1-control")
class RefusesC1InTags(Variant):
    def stored(self, entry):
        super().stored(entry)
        require(not re.search("[\x80-\x9f]", "".join(entry["tags"])), "a tag holds a control character")


@legal("white space other than spaces", "tags.normalized")
class RefusesOddPadding(Variant):
    def incoming(self, given):
        super().incoming(given)
        for tag in given_tags(self, given):
            require(tag.strip(" ") == tag.strip(inputs.WHITE_SPACE), "only spaces can pad a tag")


@legal("white space other than spaces", "tags.normalized")
class TrimsTagsAsPythonDoes(Variant):
    def incoming(self, given):
        super().incoming(given)
        if (tags := given_tags(self, given)) and tags == given["tags"]:
            given["tags"] = [tag if tag.strip() == tag.strip(" ") else tag.strip() for tag in tags]


@legal("white space other than spaces", "tags.normalized", alone=True)
class TrimsOnlySpaces(Variant):
    """The store would trim more, so each tag goes through it in a disguise."""

    def incoming(self, given):
        self.disguises = {}
        if (tags := given_tags(self, given)) and tags == given["tags"]:
            given["tags"] = [self.disguised(tag.strip(" ")) for tag in tags]

    def disguised(self, tag):
        disguise = re.sub(r"^[^\S\x00-\x1f]|[^\S\x00-\x1f]\Z", "\ue000", tag) if tag.strip() else tag
        require(not inputs.CONTROL_CHARACTER.search(tag), "a tag holds a control character")
        self.disguises[disguise] = tag
        return disguise

    def commit(self, plan, writer, write):
        disguises = self.disguises if self.op in STORES_TEXT else {}

        def undisguised_plan():
            change = plan()
            for entry in change.added:
                entry["tags"] = [disguises.get(tag, tag) for tag in entry["tags"]]
            return change

        return super().commit(undisguised_plan, writer, write)


@legal("unknown input fields", "input.types", "entry.id")
class RefusesUnknownFields(Variant):
    def incoming(self, given):
        super().incoming(given)
        require(set(given) <= FIELDS[self.op], "a field is unknown")


@legal("empty seed", "seed.batch")
class RefusesEmptySeed(Variant):
    def seed(self, given, write):
        require(given != [], "there is nothing to add")
        return super().seed(given, write)


@legal("empty seed", "seed.batch")
class SkipsGateForEmptySeed(Variant):
    def approve(self, change, writer, write):
        if change.added or change.removed:
            super().approve(change, writer, write)


@legal("input or agent first", "input.agent")
class ChecksInputBeforeAgent(Variant):
    def incoming(self, given):
        super().incoming(given)
        if self.op in WRITES:
            inputs.read_layer(given)
        if self.op in STORES_TEXT:
            inputs.read_draft(given)


@legal("which match fails first", "match.none", "match.many")
class ResolvesLastMatchFirst(Variant):
    def resolve(self, layer, matches, writer):
        return super().resolve(layer, matches[::-1], writer)


@legal("several faults", "input.text", "match.none")
class RefusesOversizedTextAtOnce(Variant):
    """A text that is larger than its whole layer fails before anything is looked up."""

    def incoming(self, given):
        super().incoming(given)
        if self.op in STORES_TEXT:
            usage = self.usage(inputs.read_layer(given))
            needed = self.size(inputs.read_text(given.get("text"), "text"))
            if needed > usage["limit"] >= usage["used"] and self.op != "seed":
                raise StoreError("BUDGET_EXCEEDED", "the text is too large", **usage, needed=needed)


@legal("several faults", "input.text", "match.none")
class FindsTargetBeforeReadingText(Variant):
    def replace(self, given, write):
        target = None
        with suppress(StoreError):
            layer = inputs.read_layer(given)
            target = layer, [inputs.read_text(given.get("match"), "match")], inputs.read_writer(write)
        if target:
            self.resolve(*target)
        return super().replace(given, write)


@legal("a match, a query text or a source", "match.none", "query.filter", "entry.source", alone=True)
class RefusesNulEverywhere(Variant):
    def incoming(self, given):
        require("\\x00" not in repr(given), "NUL cannot be stored")
        super().incoming(given)


@legal("opens with a limit of 0", "budget.hard", alone=True)
class RefusesALimitOfZero(Variant):
    def __init__(self, options):
        limits = [limit for track in options.get("budgets", {}).values() for limit in track.values()]
        if 0 in limits:
            raise ValueError("each limit has to be positive")
        super().__init__(options)
