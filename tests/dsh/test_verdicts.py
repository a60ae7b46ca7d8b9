"""The example plugin and its legal variations pass, and each faulty copy is caught under its clause."""

import pytest

from dsh_conformance import api
from dsh_conformance.runner.needs import needs
from dsh_fixtures.ledger import CLAUSES
from tests.dsh.faulty import FAILS, FAULTY_PLUGINS, RECORDS
from tests.dsh.kit import adding, aimed_at, broken_by, every_case, needs_host, plugin_in, results_of

pytestmark = needs_host
HOST = {clause.id for clause in CLAUSES.values() if clause.capability == "host"}
SECTION = "ctx.systemPrompt.section({ name: 'example-memory', order: -50, text: '{{example_memory}}' })"
VARIABLE = "(agent ? snapshotFor(agent.session) : '')"


def statuses(impl, clauses):
    report = api.run(impl, profile="quick", strict=True, select=lambda case: case in aimed_at(*clauses))
    assert (report["findings"], report["problems"]) == ([], [])
    return {row["id"]: row["status"] for row in report["clauses"]}


def test_the_example_passes_on_the_host_and_is_not_held_to_the_javascript_convention(tmp_path):
    clauses = {*HOST, "export.shape", "import.round-trip", "import.refuses", "gate.denied", "gate.recheck"}
    found = statuses(plugin_in(tmp_path), clauses)
    assert {clause: found[clause] for clause in clauses} == dict.fromkeys(clauses, "passed")
    assert found["contract.javascript"] == found["proposal.pending"] == "not-claimed"


def test_a_standard_run_finds_the_example_conformant(tmp_path):
    api.assert_conformant(plugin_in(tmp_path), strict=True)


@pytest.mark.parametrize("name", FAULTY_PLUGINS)
def test_a_faulty_copy_is_caught(name, tmp_path):
    clause, *edits = FAULTY_PLUGINS[name]
    assert clause in broken_by(plugin_in(tmp_path, *edits), aimed_at(clause))


LEGAL = {
    "names_no_code_and_adds_instructions": [
        (FAILS, "return { kind: 'error', text: 'That did not work.' }"),
        adding("ctx.systemPrompt.section({ name: 'help', order: 5, text: 'You are {{model}}.' })"),
    ],
    "uses_the_runtime_context": [(SECTION, SECTION.replace(".section(", ".context("))],
}


@pytest.mark.parametrize("name", LEGAL)
def test_a_legal_copy_passes(name, tmp_path):
    cases = [case for case in every_case() if needs(case) & {"host", "envelope"} and len(str(case)) < 20_000]
    results = results_of(plugin_in(tmp_path, *LEGAL[name]), [c for c in cases if "formats" not in needs(c)])
    assert {result.id: result.violations for result in results if result.violations} == {}
    assert HOST | {"import.refuses"} <= {clause for result in results for clause in result.tested}


def test_a_plugin_need_not_put_memories_in_the_prompt(tmp_path):
    found = statuses(plugin_in(tmp_path, (VARIABLE, "''")), HOST)
    assert (found["host.snapshot-row"], found["host.approval-pair"]) == ("not-claimed", "passed")


def test_a_snapshot_with_no_row_is_still_judged(tmp_path):
    impl = plugin_in(tmp_path, (RECORDS, ""))
    report = api.run(impl, profile="quick", select=lambda case: case["id"].endswith("row-is-the-prompt"))
    assert [finding["clause"] for finding in report["findings"]] == ["host.snapshot-row"]


PROPOSALS = """
const pending = new Set()
ctx.on('session/event', (_, { type }) => type === 'compaction/end' && pending.add(crypto.randomUUID()))
function proposals([decision, id]) {
  if (!decision) return { kind: 'success', text: [...pending].join(', ') }
  return pending.delete(id) ? { kind: 'success' } : { kind: 'error', text: 'Not pending.' }
}
"""


@pytest.mark.parametrize(("method", "status"), [("delete", "passed"), ("has", "failed")])
def test_proposals_are_reached_through_compaction_and_the_command(method, status, tmp_path):
    impl = plugin_in(
        tmp_path,
        adding(PROPOSALS.replace("delete", method)),
        ("import FILE' }", "import FILE | proposals' }"),
        ("      try {\n", "      if (verb === 'proposals') return proposals(file.split(' '))\n      try {\n"),
    )
    report = api.run(impl, profile="quick", select=lambda case: "/proposals/" in case["id"], shrink=False)
    assert next(row["status"] for row in report["clauses"] if row["id"] == "proposal.pending") == status


def test_an_error_of_the_service_cannot_pass_for_prose(tmp_path):
    code = "const { add } = store; store.add = (...p) => add(...p).catch(() => { throw { prose: true } })"
    assert "shape.error" in broken_by(plugin_in(tmp_path, adding(code)), aimed_at("input.text")[:10])
