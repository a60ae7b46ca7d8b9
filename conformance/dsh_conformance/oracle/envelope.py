"""Rules on export, and the clauses under which an import is held to the rules of seed."""

from __future__ import annotations

from dsh_conformance.oracle.context import Context
from dsh_conformance.oracle.judgement import Said, show
from dsh_conformance.oracle.model.store import member
from dsh_conformance.oracle.rules.documents import faults
from dsh_conformance.oracle.shapes import records, result_of
from dsh_conformance.oracle.state import (
    by_id,
    check_budget_report,
    check_unchanged,
    difference,
    differing_ids,
)
from dsh_conformance.oracle.transcript import Step
from dsh_conformance.vocabulary import MAX_IMPORT
from dsh_fixtures.ledger import CLAUSES

_SURVIVES = ("entry.given-keys", "tags.normalized")


def import_clause(clause: str) -> str:
    """The clause that an import breaks when it breaks this one."""
    if clause.startswith(("import.", "contract.")) or clause in ("shape.entry", "shape.closed"):
        return clause
    if clause in _SURVIVES or (clause.startswith("entry.") and CLAUSES[clause].level == "MUST"):
        return "import.round-trip"
    if clause in ("input.layer", "input.text", "tags.limits"):
        return "import.refuses"
    return "import.as-seed" if CLAUSES[clause].level == "MUST" else clause


def judge_export(context: Context, step: Step) -> None:
    judgement, stored = context.judgement, context.model.entries
    if len(stored) <= MAX_IMPORT and result_of(judgement, "exportEnvelope", step.reply, "export.shape"):
        envelope = step.reply["result"]
        broken = [fault for fault in faults("exportEnvelope", envelope) if fault.ground == "schema"]
        actual = Said(f"at {show(broken[0].pointer)}, {broken[0].rule[:200]}") if broken else None
        judgement.check("export.shape", not broken, "a valid exportEnvelope", actual)
        with judgement.relabelled(lambda clause: clause if clause == "export.complete" else "export.shape"):
            exported = by_id(context, records(judgement, "entry", member(envelope, "entries"), "`entries`"))
        if exported is not None:
            for entry_id in differing_ids(stored, exported):
                expected, _ = difference(stored.get(entry_id), exported.get(entry_id))
                judgement.fail(
                    "export.complete", f"as exported, {expected}", exported.get(entry_id, Said("it is not"))
                )
        if not broken:
            with judgement.relabelled(lambda clause: "export.complete"):
                check_budget_report(context, envelope["budgets"])
    check_unchanged(context, step, "export.complete")
