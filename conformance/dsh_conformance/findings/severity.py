"""How bad a finding is."""

from typing import get_args

from dsh_conformance.findings.witnesses import Witness
from dsh_fixtures.ledger import CLAUSES, Severity


def severity(witness: Witness) -> Severity:
    return witness.violation.severity or CLAUSES[witness.clause].severity


def rank(witness: Witness) -> tuple[int, bool]:
    """The lower, the worse."""
    return get_args(Severity).index(severity(witness)), CLAUSES[witness.clause].level != "MUST"
