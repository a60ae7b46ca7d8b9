"""Open choices about matching, rewriting, merging and approval."""

import copy

from dsh_conformance.reference.errors import StoreError
from dsh_conformance.reference.store import ALLOWED
from tests.variants.kit import READS, Variant, legal

ANSWERS = (ALLOWED, "rejected", "cancelled", "unavailable")


class Folding(Variant):
    """Folds each character by itself, so that a text's own spelling always hits."""

    def contains(self, text, part):
        return "".join(map(self.fold, part)) in "".join(map(self.fold, text))


@legal("character outside ASCII", "match.case", "match.exact")
class FoldsFully(Folding):
    fold = staticmethod(str.casefold)


@legal("character outside ASCII", "match.case", "match.exact")
class FoldsToLowerCase(Folding):
    fold = staticmethod(str.lower)


@legal("character outside ASCII", "match.case", "match.exact")
class FoldsToUpperCase(Folding):
    fold = staticmethod(str.upper)


@legal("sample of an ambiguous match", "match.many")
class GivesOneCutSample(Variant):
    def failing(self, error):
        if sample := error.details.get("sample"):
            error.details["sample"] = [sample[-1] if len(sample[-1]) <= 12 else f"{sample[-1][:12]}…"]
        super().failing(error)


@legal("sample of an ambiguous match", "match.many")
class GivesSamplesWithDots(Variant):
    def failing(self, error):
        if sample := error.details.get("sample"):
            error.details["sample"] = [text if len(text) <= 40 else f"{text[:40]}..." for text in sample]
        super().failing(error)


@legal("recall counters after a replace", "replace.keeps")
class ResetsRecallsOnReplace(Variant):
    def rewritten(self, old, draft, writer):
        return super().rewritten(old, draft, writer) | {"recallCount": 0, "lastRecalled": None}


class RefusesRepeatedTarget(Variant):
    def resolve(self, layer, matches, writer):
        targets = super().resolve(layer, matches, writer)
        if len(targets) < len(matches):
            raise self.refusal(layer, matches, targets)
        return targets


@legal("two matches on one entry", "consolidate.merges")
class CallsRepeatedTargetMissing(RefusesRepeatedTarget):
    def refusal(self, layer, matches, targets):
        return StoreError("ENTRY_NOT_FOUND", "already taken", **layer._asdict(), match=matches[-1])


@legal("two matches on one entry", "consolidate.merges")
class CallsRepeatedTargetInvalid(RefusesRepeatedTarget):
    def refusal(self, layer, matches, targets):
        return StoreError("INVALID_INPUT", "two matches name one entry")


@legal("two matches on one entry", "consolidate.merges")
class CallsRepeatedTargetAmbiguous(RefusesRepeatedTarget):
    def refusal(self, layer, matches, targets):
        return StoreError("AMBIGUOUS_MATCH", "named twice", candidates=2, sample=[targets[0]["text"]])


@legal("tags of the new entry", "consolidate.merges")
class InheritsFromTargets(Variant):
    def consolidate(self, given, write):
        self.untagged = isinstance(given, dict) and given.get("tags") is None
        return super().consolidate(given, write)

    def commit(self, plan, writer, write):
        untagged = self.op == "consolidate" and self.untagged

        def inheriting_plan():
            change = plan()
            if untagged:
                tags = dict.fromkeys(tag for target in change.removed for tag in target["tags"])
                change.added[0]["tags"] = list(tags)[:16]
            if change.action == "consolidate":
                shared = any(not target["agentKey"] for target in change.removed)
                change.added[0]["agentKey"] = "" if shared else change.removed[0]["agentKey"]
            return change

        return super().commit(inheriting_plan, writer, write)


@legal("order of consolidate's `removed`", "consolidate.merges", "seed.batch")
class ReversesResultLists(Variant):
    def outgoing(self, result):
        if self.op == "consolidate":
            result["removed"].reverse()
        if self.op in ("seed", "import_envelope"):
            result["entries"].reverse()
        super().outgoing(result)


class InsistsOnApprovedTargets(Variant):
    def commit(self, plan, writer, write):
        plans = []

        def unchanged_plan():
            plans.append(plan())
            first, last = ([(old["id"], old["version"]) for old in plans[at].removed] for at in (0, -1))
            if first != last:
                raise self.conflict()
            return plans[-1]

        return super().commit(unchanged_plan, writer, write)


@legal("one hit after approval", "gate.re-resolve")
class CallsChangedTargetMissing(InsistsOnApprovedTargets):
    def conflict(self):
        return StoreError("ENTRY_NOT_FOUND", "what was approved is gone")


@legal("one hit after approval", "gate.re-resolve")
class CallsChangedTargetAConflict(InsistsOnApprovedTargets):
    def conflict(self):
        return RuntimeError("the target changed while the gate was deciding")


@legal("layout of its text", "gate.payload", "gate.labels")
class CutsConsolidateTargets(Variant):
    def describe(self, change):
        if change.action == "consolidate":
            change = change._replace(
                removed=[old | {"text": self.start(old["text"])} for old in change.removed]
            )
        return super().describe(change)

    def start(self, text):
        start = text.encode("utf-16-le")[:600].decode("utf-16-le", "ignore")
        return text if start == text else f"{start}…"


@legal("layout of its text", "gate.payload", "gate.labels")
class ShowsLittleButTheTexts(Variant):
    def describe(self, change):
        texts = [entry["text"] for entry in change.removed + change.added]
        return "from: {} to: {}".format(*texts) if change.action == "replace" else "".join(texts[::-1])


@legal("payload's other fields", "gate.payload")
class SendsRichPayload(Variant):
    def __init__(self, options):
        super().__init__(options)
        gate = self.gate
        extras = {"budgets": [], "reason": None, "risk": {"level": 3}}
        self.gate = lambda payload, write: gate({"text": payload["text"], **extras}, copy.deepcopy(write))


@legal("which error the write gives", "gate.fails-closed")
class TakesBrokenGateAsUnavailable(Variant):
    def __init__(self, options):
        super().__init__(options)
        gate = self.gate

        def guarded(payload, write):
            try:
                return gate(payload, write)
            except Exception:
                return "unavailable"

        self.gate = guarded


@legal("which error the write gives", "gate.fails-closed")
class ThrowsOnUnknownAnswer(Variant):
    def __init__(self, options):
        super().__init__(options)
        gate = self.gate

        def checked(payload, write):
            if (outcome := gate(payload, write)) not in ANSWERS:
                raise TypeError("the gate's answer is not an outcome")
            return outcome

        self.gate = checked


@legal("identical repeat", "match.none", "audit.write", alone=True)
class RefusesAnIdenticalRepeat(Variant):
    last = None

    def call(self, op, *args):
        if op not in ("replace", "consolidate"):
            self.last = self.last if op in READS else None
            return super().call(op, *args)
        sent, given = repr((op, args)), args[0]
        if sent == self.last:
            layer = {"track": given["track"], "scope": given["scope"]}
            match = given["match"] if op == "replace" else given["matches"][0]
            raise StoreError("ENTRY_NOT_FOUND", "that has been done", **layer, match=match)
        result = super().call(op, *args)
        self.last = sent
        return result


@legal("excerpt of a long target", "gate.payload", alone=True)
class ShowsTheEndOfALongTarget(Variant):
    def describe(self, change):
        if change.action == "consolidate":
            change = change._replace(
                removed=[entry | {"text": entry["text"][-300:]} for entry in change.removed]
            )
        return super().describe(change)
