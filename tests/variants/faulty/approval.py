"""Stores that ask the gate wrongly, or do not heed it."""

from dsh_conformance.reference.errors import StoreError
from dsh_conformance.reference.store import Change
from tests.variants.kit import MATCHES, STORES_TEXT, WRITES, Variant, breaks


@breaks("gate.once", on=WRITES)
class NeverAsks(Variant):
    def approve(self, change, writer, write):
        pass


@breaks("gate.once", on=("seed", "consolidate"))
class AsksForEachEntry(Variant):
    def approve(self, change, writer, write):
        for _ in change.removed or change.added:
            super().approve(change, writer, write)


@breaks("gate.once")
class AsksBeforeQuery(Variant):
    def query(self, *args):
        self.gate({"text": "query"}, {})
        return super().query(*args)


@breaks("gate.denied", on=WRITES)
class CallsEveryDenialRejected(Variant):
    def failing(self, error):
        if error.code == "WRITE_DENIED":
            error.details["outcome"] = "rejected"


class Lenient(Variant):
    def approve(self, change, writer, write):
        try:
            super().approve(change, writer, write)
        except Exception as error:
            if not self.overlooks(error.details["outcome"] if isinstance(error, StoreError) else None):
                raise


@breaks("gate.denied", on=WRITES)
class WritesWhenCancelled(Lenient):
    def overlooks(self, outcome):
        return outcome == "cancelled"


@breaks("gate.fails-closed", on=WRITES)
class WritesWhenGateThrows(Lenient):
    def overlooks(self, outcome):
        return outcome is None


@breaks("gate.fails-closed", on=WRITES)
class WritesOnUnknownAnswer(Lenient):
    def overlooks(self, outcome):
        return outcome not in (None, "rejected", "cancelled", "unavailable")


@breaks("gate.payload", on=STORES_TEXT)
class HidesNewText(Variant):
    def describe(self, change):
        return super().describe(change._replace(added=change.added[:-1])) + "\nto:"


@breaks("gate.payload", on=MATCHES)
class HidesOldText(Variant):
    def describe(self, change):
        return "from:\n" + super().describe(change._replace(removed=change.removed[:-1]))


@breaks("gate.payload", on=MATCHES)
class CutsOldText(Variant):
    def describe(self, change):
        removed = [entry | {"text": entry["text"][:299]} for entry in change.removed]
        return super().describe(change._replace(removed=removed))


@breaks("gate.labels")
class OmitsLabels(Variant):
    def describe(self, change):
        return "\n=>\n".join(entry["text"] for entry in change.removed + change.added)


@breaks("gate.precheck", on=STORES_TEXT)
class AsksBeforeCheckingBudget(Variant):
    def check_budget(self, change):
        if self.database.connection.in_transaction:
            super().check_budget(change)


@breaks("gate.no-futile-ask", on=WRITES)
class AsksAboutHopelessWrites(Variant):
    def failing(self, error):
        if error.code in ("INVALID_INPUT", "ENTRY_NOT_FOUND", "AMBIGUOUS_MATCH"):
            self.gate({"text": ""}, self.write)

    def call(self, op, given, write):
        self.write = write
        return super().call(op, given, write)


@breaks("gate.first", on=WRITES)
class WritesWhileAsking(Variant):
    def approve(self, change, writer, write):
        self.apply(change)
        try:
            super().approve(change, writer, write)
        finally:
            self.apply(Change(change.action, change.added + change.removed, change.removed))


@breaks("gate.recheck", on=STORES_TEXT)
class ChecksBudgetOnlyBeforeAsking(Variant):
    def check_budget(self, change):
        if not self.database.connection.in_transaction:
            super().check_budget(change)


@breaks("gate.re-resolve", on=MATCHES)
class KeepsTargetsFromBeforeAsking(Variant):
    def commit(self, plan, writer, write):
        change = plan()
        return super().commit(lambda: change, writer, write)


@breaks("gate.re-resolve", on=MATCHES)
class MissesNewAmbiguity(Variant):
    def commit(self, plan, writer, write):
        first = plan()

        def lenient_plan():
            try:
                return plan()
            except StoreError as error:
                if error.code == "AMBIGUOUS_MATCH":
                    return first
                raise

        return super().commit(lenient_plan, writer, write)
