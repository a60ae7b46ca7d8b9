// A DSH plugin that offers the store in store.mjs as ctx.memory, with approval, snapshots, export and import.
// Judge it with:  npm install && pytest --impl=dsh:.

import { readFile } from 'node:fs/promises'
import { makeProvider } from './store.mjs'

export const name = 'example-memory'
export const inject = ['approval', 'commands', 'systemPrompt']

const LABELS = { plugin: 'dsh-memento', schema: 'memory-export-v1' }
const MAX_IMPORT = 1000

/** `config` also has `dbPath`, for a store that keeps a file. */
export function apply(ctx, config = {}) {
  // For each write that a command makes, the agent who typed the command.
  const typedBy = new WeakMap()

  function gate({ action, text }, write) {
    const request = {
      agent: typedBy.get(write) ?? write.agent,
      toolName: 'memory',
      reason: `${action}\n${text}`,
    }
    // In a turn, the service logs approval/asked and approval/decided, and applies the session's policy.
    if (!typedBy.has(write)) return ctx.approval.request(request)
    // It refuses to work outside a turn, so a command applies the policy and asks the answerers itself.
    const policy = ctx.approval.overrideOf(request.agent.session) ?? ctx.approval.config.policy
    if (policy === 'never') return 'rejected'
    return ctx.waterfall('approval/request', request, async () => 'unavailable')
  }

  const store = makeProvider({ budgets: config.budgets, gate })
  ctx.provide('memory', store)

  // A session keeps its first snapshot, so that its prompt stays the same from step to step.
  const snapshots = new WeakMap()

  function snapshotFor(session) {
    if (!snapshots.has(session)) {
      const lines = store.visibleTo({ agent: { session } }).map((entry) => `- ${entry.text}`)
      const text = lines.length > 0 ? ['What you remember:', ...lines].join('\n') : ''
      snapshots.set(session, text)
      store.record('snapshot', session.id, null, { text })
    }
    return snapshots.get(session)
  }

  // A section is a template, in which a memory's own {{braces}} would be filled in. A variable is left as it is.
  ctx.systemPrompt.variable('example_memory', ({ agent }) => (agent ? snapshotFor(agent.session) : ''))
  ctx.systemPrompt.section({ name: 'example-memory', order: -50, text: '{{example_memory}}' })

  function exportEntries() {
    const exportedAt = new Date().toISOString()
    return JSON.stringify({ ...LABELS, exportedAt, budgets: store.budgets(), entries: store.listEntries() })
  }

  async function importEntries(file, agent) {
    const { plugin, schema, entries } = JSON.parse(await readFile(file, 'utf8'))
    if (plugin !== LABELS.plugin || schema !== LABELS.schema)
      throw new Error(`${file} is not a memory export`)
    if (entries.length > MAX_IMPORT) throw new Error(`an import takes at most ${MAX_IMPORT} entries`)
    if (
      entries.some((entry) => typeof entry?.agentKey !== 'string' || typeof entry.workspaceKey !== 'string')
    ) {
      throw new Error('each entry needs an agentKey and a workspaceKey')
    }
    // With no preset and no directory on the writer, each entry keeps its own keys, and a shared one stays shared.
    const write = { agent: { session: { id: agent.session.id } } }
    typedBy.set(write, agent)
    const { added } = await store.seed(entries, write)
    return `Imported ${added} entries.`
  }

  ctx.commands.register({
    name: 'memory',
    description: 'Back up or restore memories',
    input: { hint: 'export | import FILE' },
    async handler({ agent, rawInput }) {
      const [, verb, file] = /^\s*(\S*)\s*(.*?)\s*$/s.exec(rawInput)
      try {
        if (verb === 'export') return { kind: 'success', text: exportEntries() }
        if (verb === 'import') return { kind: 'success', text: await importEntries(file, agent) }
        return { kind: 'error', text: 'Write /memory export or /memory import FILE.' }
      } catch (error) {
        return { kind: 'error', text: error.code ? `${error.code}: ${error.message}` : error.message }
      }
    },
  })
}
