"""A reply in prose leaves a command's code and result open, and nothing else."""

import pytest

from dsh_conformance.runner.results import judged
from dsh_fixtures.corpus import scenarios

CASES = {case["id"]: case for case in scenarios()}
BAD_REPLACE = "invalid/input/replace-refuses-empty-or-absent-text"


@pytest.fixture
def broken(transcript):
    def judge(case_id, op, **outcome):
        """The clauses broken when the first call with this op is answered so, in prose."""
        script = transcript(CASES[case_id])
        step = next(step for step in script.steps if step.call["op"] == op)
        step.reply = {**outcome, "prose": True, "approvals": step.reply.get("approvals", [])}
        return set(judged(script, javascript=False).violations)

    return judge


@pytest.mark.parametrize(
    ("outcome", "clauses"),
    [
        ({"error": {"message": "No."}}, set()),
        ({"error": {"message": "memory INVALID_INPUT: bad tags"}}, set()),
        ({"error": {"message": "memory WRITE_DENIED: bad tags"}}, {"import.refuses"}),
        ({"result": "Imported."}, {"import.refuses", "import.as-seed"}),
    ],
)
def test_a_bad_import_has_to_fail_and_any_code_that_it_names_is_judged(outcome, clauses, broken):
    assert broken("invalid/import/one-bad-tags-stops-it-all", "importEnvelope", **outcome) == clauses


def test_a_good_import_has_to_succeed_and_is_judged_by_the_listing(broken):
    case_id = "valid/import/keeps-texts-tags-sources-and-agent-keys"
    assert broken(case_id, "importEnvelope", result="Imported.") == set()
    assert "import.as-seed" in broken(case_id, "importEnvelope", error={"message": "No."})


def test_the_mark_counts_for_nothing_on_a_core_write(broken):
    assert "shape.error" in broken(BAD_REPLACE, "replace", error={"message": "No."})
    assert "shape.result" in broken("valid/import/adds-to-what-is-there", "add", result="Added.")
