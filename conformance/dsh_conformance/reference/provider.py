"""The store with every optional capability added."""

import uuid
from datetime import UTC, datetime
from typing import Any

from dsh_conformance.reference import documents, inputs
from dsh_conformance.reference.database import SCHEMA_VERSION
from dsh_conformance.reference.documents import ENVELOPE_LABELS, MAX_ENVELOPE_ENTRIES
from dsh_conformance.reference.errors import StoreError, require
from dsh_conformance.reference.formats import Registry
from dsh_conformance.reference.inputs import Json
from dsh_conformance.reference.store import Store


class Provider(Store):
    name = "reference"
    capabilities: tuple[str, ...]

    def __init__(self, options: Json) -> None:
        super().__init__(options)
        self.formats = Registry()

    def mark_newer(self) -> None:
        self.database.set_version(SCHEMA_VERSION + 1)

    def export_envelope(self) -> Json:
        with self.database.transaction():
            return {
                **ENVELOPE_LABELS,
                "exportedAt": datetime.now(UTC).isoformat(timespec="milliseconds"),
                "budgets": self.budgets(),
                "entries": self.list_entries(),
            }

    def import_envelope(self, envelope: Any, write: Any) -> Json:
        require(isinstance(envelope, dict), "the envelope must be an object")
        for name, label in ENVELOPE_LABELS.items():
            require(envelope.get(name) == label, f"{name} must be {label}")
        entries = envelope.get("entries")
        require(isinstance(entries, list), "entries must be a list")
        require(
            len(entries) <= MAX_ENVELOPE_ENTRIES, f"an import holds at most {MAX_ENVELOPE_ENTRIES} entries"
        )
        # An import is a seed, so the entries get new ids, times and counters.
        return self.seed(entries, write)

    def validate(self, kind: str, document: Any) -> None:
        documents.validate(kind, document)

    def propose(self, given: Any) -> Json:
        draft = inputs.read_draft(given)
        proposal = {"id": str(uuid.uuid4()), **draft.layer._asdict(), "text": draft.text}
        self.database.insert_proposal(proposal)
        return proposal

    def decide(self, proposal_id: Any, decision: Any) -> None:
        """Record the decision. Storing an approved text is the caller's next write."""
        require(decision in ("approved", "dismissed"), "the decision must be approved or dismissed")
        if not (isinstance(proposal_id, str) and self.database.settle_proposal(proposal_id, decision)):
            raise StoreError("PROPOSAL_NOT_FOUND", "no pending proposal has this id", id=proposal_id)
