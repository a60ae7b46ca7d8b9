"""Marks a finding's case as one that is known to be able to break its clause."""

import json
import zlib

from dsh_fixtures.cases import Case


def marked(case: Case) -> Case:
    return {**case, "about": _about(case)}


def has_broken_its_clause(case: Case) -> bool:
    """False for a case that has been edited since."""
    return case.get("about") == _about(case)


def _about(case: Case) -> str:
    content = json.dumps([case.get(name) for name in ("clauses", "budgets", "calls")], sort_keys=True)
    return f"A store broke the clause with these calls (checksum {zlib.crc32(content.encode()):08x})."
