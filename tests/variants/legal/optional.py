"""Open choices within the optional capabilities."""

import itertools
from pathlib import Path

from dsh_conformance.reference.errors import StoreError, require
from dsh_conformance.reference.formats import Registry
from tests.variants.kit import Variant, legal


@legal("store file that is empty", "store.corrupt")
class RefusesEmptyFile(Variant):
    def __init__(self, options):
        path = Path(options["dbPath"])
        if path.exists() and path.stat().st_size < 100:
            raise StoreError("STORE_CORRUPT", "the file is too short", path=str(path))
        super().__init__(options)


@legal("when a bad store is refused", "store.corrupt", "store.newer", alone=True)
class RefusesAtFirstUse(Variant):
    def __init__(self, options):
        self.refusal = None
        try:
            super().__init__(options)
        except StoreError as error:
            self.refusal = error
            self.formats = Registry()

    def call(self, op, *args):
        if not self.refusal:
            return super().call(op, *args)
        if op != "close":
            raise self.refusal
        return None


@legal("layout of the files", "store.reopen", "store.untouched", alone=True)
class KeepsFilesInAFolder(Variant):
    """`dbPath` is a folder, which also holds an empty lock file and a note."""

    def __init__(self, options):
        folder = Path(options["dbPath"])
        (folder / "data").mkdir(parents=True, exist_ok=True)
        super().__init__(options | {"dbPath": str(folder / "data" / "entries.sqlite")})
        (folder / "lock").touch()
        (folder / "README").write_text("Do not edit these files.\n")


@legal("exporting more than 1000 entries", "export.complete")
class RefusesHugeExport(Variant):
    def export_envelope(self):
        envelope = super().export_envelope()
        require(len(envelope["entries"]) <= 1000, "there is too much for one envelope")
        return envelope


@legal("exporting more than 1000 entries", "export.complete")
class CutsHugeExport(Variant):
    def export_envelope(self):
        envelope = super().export_envelope()
        return envelope | {"entries": envelope["entries"][:1000]}


@legal("spelling of `exportedAt`", "export.shape")
class DatesExportInWholeSeconds(Variant):
    def export_envelope(self):
        envelope = super().export_envelope()
        return envelope | {"exportedAt": f"{envelope['exportedAt'][:19]}Z"}


@legal("export that has no entries", "import.as-seed")
class RefusesEmptyImport(Variant):
    def import_envelope(self, envelope, write):
        require(isinstance(envelope, dict) and envelope.get("entries"), "there is nothing to import")
        return super().import_envelope(envelope, write)


@legal("other schema faults in an envelope", "import.refuses", alone=True)
class ValidatesWholeImport(Variant):
    def import_envelope(self, envelope, write):
        self.validate("exportEnvelope", envelope)
        return super().import_envelope(envelope, write)


@legal("built-in formats", "format.pure")
class WrapsMarkdownExports(Variant):
    class Converters(Registry):
        def export(self, converter_id, entries):
            payload = super().export(converter_id, entries)
            return {"text": payload} if isinstance(payload, str) else payload

    def __init__(self, options):
        super().__init__(options)
        self.formats = self.Converters()


@legal("built-in formats", "format.pure")
class HasNoBuiltInFormats(Variant):
    def __init__(self, options):
        super().__init__(options)
        self.formats.converters.clear()


@legal("owner of the registry", "format.registry", alone=True)
class SharesOneRegistry(Variant):
    registry = Registry()

    def __init__(self, options):
        super().__init__(options)
        self.formats = self.registry


@legal("ids of proposals", "proposal.pending")
class NumbersProposals(Variant):
    numbers = itertools.count(1)

    def propose(self, given):
        proposal = {"id": f"p{next(self.numbers)}", "status": "pending"}
        self.database.insert_proposal(proposal)
        return proposal
