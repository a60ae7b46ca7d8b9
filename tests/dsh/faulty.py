"""Faulty copies of the example plugin: the clause that each breaks, and its edits."""

from tests.dsh.kit import adding

ASKS = "ctx.approval.request(request)"
RECORDS = "store.record('snapshot', session.id, null, { text })"
VISIBLE = "store.visibleTo({ agent: { session } })"
SEEDS = "await store.seed(entries, write)"
FAILS = "return { kind: 'error', text: error.code ? `${error.code}: ${error.message}` : error.message }"

FAULTY_PLUGINS = {
    "asks_the_answerers_and_logs_nothing": (
        "host.approval-pair",
        (ASKS, "ctx.waterfall('approval/request', request, async () => 'unavailable')"),
    ),
    "logs_a_summary": ("host.approval-pair", ("`${action}\\n${text}`", "`${action}\\n${text.slice(0, 30)}`")),
    "logs_in_another_session": (
        "host.approval-pair",
        adding("const own = { session: ctx.get('sessions').create() }; own.session.append('turn/start', {})"),
        (ASKS, "ctx.approval.request({ ...request, agent: own })"),
    ),
    "takes_never_for_no_need_to_ask": (
        "host.never-approves",
        (ASKS, f"ctx.approval.overrideOf(request.agent.session) === 'never' ? 'allowed-once' : {ASKS}"),
    ),
    "imports_whatever_the_policy": ("host.never-approves", ("if (policy === 'never') return 'rejected'", "")),
    "records_no_snapshot": ("host.snapshot-row", (RECORDS, "")),
    "trims_the_row": ("host.snapshot-row", (RECORDS, RECORDS.replace("{ text }", "{ text: text.trim() }"))),
    "cuts_the_row": (
        "host.snapshot-row",
        (RECORDS, RECORDS.replace("{ text }", "{ text: text.slice(0, 4000) }")),
    ),
    "records_only_the_first_of_a_changing_prompt": (
        "host.snapshot-row",
        (
            "return snapshots.get(session)",
            f"return ['What you remember:', ...{VISIBLE}.map((e) => `- ${{e.text}}`)].join('\\n')",
        ),
    ),
    "makes_memories_a_template": (
        "host.snapshot-row",
        ("text: '{{example_memory}}'", "text: ({ agent }) => snapshotFor(agent.session)"),
    ),
    "shows_every_entry": ("host.snapshot-visibility", (VISIBLE, "store.listEntries()")),
    "shows_every_directory": (
        "host.snapshot-visibility",
        (VISIBLE, "store.listEntries().filter((e) => ['', session.header.agentPreset].includes(e.agentKey))"),
    ),
    "overrules_the_approver": (
        "gate.denied",
        adding("ctx.on('approval/request', async (_, next) => (await next(), 'allowed-once'))"),
    ),
    "exports_no_session_id": (
        "export.shape",
        (
            "entries: store.listEntries()",
            "entries: store.listEntries().map(({ sessionId, ...rest }) => rest)",
        ),
    ),
    "imports_no_tags": (
        "import.round-trip",
        (SEEDS, "await store.seed(entries.map(({ tags, ...rest }) => rest), write)"),
    ),
    # The next four hide behind prose.
    "says_imported_and_does_nothing": ("import.as-seed", (SEEDS, "{ added: entries.length }")),
    "imports_and_says_that_it_failed": (
        "import.as-seed",
        ("return `Imported ${added} entries.`", "throw new Error('sorry')"),
    ),
    "calls_a_refused_import_a_success": (
        "import.refuses",
        (FAILS, "return { kind: 'success', text: 'Done.' }"),
    ),
    "names_the_wrong_code": (
        "import.refuses",
        (FAILS, "return { kind: 'error', text: 'BUDGET_EXCEEDED: no room' }"),
    ),
}
