"""Stores that are wrong in export and import, validation, formats or proposals."""

from contextlib import suppress
from itertools import count

from dsh_conformance.reference.errors import StoreError, require
from dsh_conformance.reference.formats import Registry
from tests.variants.kit import Variant, breaks

EXPORT = ("export_envelope",)
IMPORT = ("import_envelope",)


@breaks("export.shape", on=EXPORT)
class DatesExportInMilliseconds(Variant):
    def outgoing(self, result):
        result["exportedAt"] = str(self.now())


@breaks("export.complete", on=EXPORT)
class ExportsOnlySharedEntries(Variant):
    def outgoing(self, result):
        result["entries"] = [entry for entry in result["entries"] if not entry["agentKey"]]


@breaks("export.complete", on=EXPORT)
class AuditsExport(Variant):
    def outgoing(self, result):
        self.audit("export", None)


@breaks("export.complete", on=EXPORT)
class ExportsWithoutTags(Variant):
    def shown(self, entry):
        entry["tags"] = []


@breaks("import.round-trip", on=IMPORT)
class DropsTags(Variant):
    def stored(self, entry):
        entry["tags"] = []


@breaks("import.round-trip", on=IMPORT)
class MakesSharedEntriesPrivate(Variant):
    def new_entry(self, draft, writer):
        return super().new_entry(draft._replace(agent_key=draft.agent_key or None), writer)


@breaks("import.round-trip", on=IMPORT)
class MovesEntriesToImportersWorkspace(Variant):
    def new_entry(self, draft, writer):
        return super().new_entry(draft._replace(workspace_key=None), writer)


@breaks("import.as-seed", on=IMPORT)
class NeedsNoApproval(Variant):
    def approve(self, change, writer, write):
        pass


@breaks("import.as-seed", on=IMPORT)
class NeedsNoRoom(Variant):
    def check_budget(self, change):
        pass


@breaks("import.refuses")
class ImportsAnySchema(Variant):
    def import_envelope(self, envelope, write):
        if isinstance(envelope, dict):
            envelope["schema"] = "memory-export-v1"
        return super().import_envelope(envelope, write)


@breaks("import.refuses")
class ImportsFirstThousand(Variant):
    def import_envelope(self, envelope, write):
        with suppress(TypeError, KeyError):
            envelope["entries"] = envelope["entries"][:1000]
        return super().import_envelope(envelope, write)


@breaks("document.valid")
class RefusesUpperCaseIds(Variant):
    def validate(self, kind, document):
        super().validate(kind, document)
        require(document.get("id", "") == document.get("id", "").lower(), "the id must be in lower case")


class Forgiving(Variant):
    """Accepts a document that it refused with this message."""

    def validate(self, kind, document):
        try:
            super().validate(kind, document)
        except StoreError as error:
            if self.forgives not in error.message:
                raise


@breaks("document.invalid")
class AcceptsMissingSessionId(Forgiving):
    forgives = "sessionId is missing"


@breaks("document.prose")
class AcceptsUpdateBeforeCreation(Forgiving):
    forgives = "updatedAt is before createdAt"


class Formats(Variant):
    """A store with its own kind of registry."""

    def __init__(self, options):
        super().__init__(options)
        self.formats = self.Converters()


@breaks("format.unknown")
class FallsBackToMem0(Formats):
    class Converters(Registry):
        def adapt(self, converter_id, payload):
            known = converter_id in [converter["id"] for converter in self.list()]
            return super().adapt(converter_id if known else "mem0", payload)


@breaks("format.payload")
class ConvertsBadPayloadToNothing(Formats):
    class Converters(Registry):
        def adapt(self, converter_id, payload):
            try:
                return super().adapt(converter_id, payload)
            except StoreError as error:
                if error.code == "ADAPTER_PAYLOAD":
                    return {"entries": []}
                raise


@breaks("format.pure")
class NumbersEachConversion(Formats):
    class Converters(Registry):
        conversions = count()

        def adapt(self, converter_id, payload):
            source = f"conversion-{next(self.conversions)}"
            entries = super().adapt(converter_id, payload)["entries"]
            return {"entries": [entry | {"source": source} for entry in entries]}


@breaks("format.registry")
class NeverDisposes(Formats):
    class Converters(Registry):
        def register(self, converter):
            super().register(converter)
            return lambda: None


@breaks("format.registry")
class OverwritesConverter(Formats):
    class Converters(Registry):
        def register(self, converter):
            with suppress(TypeError, KeyError):
                del self.converters[converter["id"]]
            return super().register(converter)


@breaks("format.reference")
class ConvertsWithoutTags(Formats):
    class Converters(Registry):
        def adapt(self, converter_id, payload):
            entries = super().adapt(converter_id, payload)["entries"]
            return {"entries": [entry | {"tags": []} for entry in entries]}


@breaks("proposal.pending")
class DecidesTwice(Variant):
    def decide(self, proposal_id, decision):
        self.database.run("UPDATE proposals SET status = 'pending'")
        super().decide(proposal_id, decision)
