"""Stores whose replies have the wrong shape."""

from dsh_conformance.reference.errors import StoreError
from tests.variants.kit import MATCHES, WRITES, Variant, breaks


@breaks("shape.entry", on=(*WRITES, "query", "list_entries"))
class OmitsSessionId(Variant):
    def shown(self, entry):
        del entry["sessionId"]


@breaks("shape.entry")
class GivesTimesAsStrings(Variant):
    def shown(self, entry):
        entry["createdAt"] = str(entry["createdAt"])


@breaks("shape.entry", on=("add", "seed"))
class StoresEmptySource(Variant):
    def new_entry(self, draft, writer):
        return super().new_entry(draft, writer) | ({"source": ""} if draft.source == "" else {})


@breaks("shape.audit-row")
class OmitsNullsFromAuditRows(Variant):
    def audit_list(self, limit):
        rows = super().audit_list(limit)
        return [{name: value for name, value in row.items() if value is not None} for row in rows]


@breaks("shape.closed")
class LeaksRowId(Variant):
    def shown(self, entry):
        entry["rowid"] = 1


@breaks("shape.closed")
class AddsAuditField(Variant):
    def audit_list(self, limit):
        return [row | {"host": "here"} for row in super().audit_list(limit)]


@breaks("shape.closed")
class AddsBudgetField(Variant):
    def budgets(self):
        return [row | {"free": row["limit"] - row["used"]} for row in super().budgets()]


@breaks("shape.result", on=(*WRITES, "query"))
class OmitsLastMember(Variant):
    def outgoing(self, result):
        result.popitem()


@breaks("shape.error", on=("add", "remove"))
class GivesNoMessage(Variant):
    def call(self, op, *args):
        try:
            return super().call(op, *args)
        except StoreError as error:
            error.message = 404
            error.args = ()
            raise


@breaks("shape.error", on=("add", "remove"))
class GivesLowerCaseCodes(Variant):
    def failing(self, error):
        error.code = error.code.lower()


@breaks("error.details", on=MATCHES)
class OmitsMatchFromError(Variant):
    def failing(self, error):
        error.details.pop("match", None)


@breaks("contract.answers", on=WRITES)
class HidesWriteFromGate(Variant):
    def approve(self, change, writer, write):
        super().approve(change, writer, {})


@breaks("contract.answers")
class NeedsBudgets(Variant):
    def __init__(self, options):
        super().__init__(options | {"budgets": options["budgets"]})
