// Export, import and proposals, through the host's `/memory` command. Like a person's, these run outside a turn.

import { randomUUID } from 'node:crypto'
import { rmSync, writeFileSync } from 'node:fs'
import path from 'node:path'
import { Remarked } from '../hosted.mjs'
import { hasSession, someone } from './agents.mjs'

const UUID = /[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}/gi
const VERBS = { approved: 'approve', dismissed: 'dismiss' }

/** A command's answer has a kind and a text, and no code or result. */
function inProse({ kind, text = '' }) {
  const settled = kind === 'success' ? { value: text } : { status: 'rejected', reason: { message: text } }
  return new Remarked(settled, { prose: true })
}

export class MemoryCommand {
  #ctx
  #agents

  constructor(ctx, agents) {
    this.#ctx = ctx
    this.#agents = agents
  }

  /** The methods that the command can serve. Finding out may leave a proposal in the store. */
  async methodNames({ mayWrite }) {
    const command = this.#ctx.commands.find(this.#agents.agentFor(someone()), 'memory')
    if (command === undefined) return []
    const help = `${command.description} ${command.input?.hint}`
    const exports = async () => (await this.#run('export')).text?.trimStart().startsWith('{')
    const hasEnvelope = /\b(export|import)\b/.test(help) || (await exports())
    const hasProposals = mayWrite && /\bproposals\b/.test(help) && (await this.propose({ text: 'probe' })).id
    return [
      ...(hasEnvelope ? ['exportEnvelope', 'importEnvelope'] : []),
      ...(hasProposals ? ['propose', 'decide'] : []),
    ]
  }

  async exportEnvelope() {
    const answer = await this.#run('export')
    try {
      if (answer.kind === 'success') return JSON.parse(answer.text)
    } catch {
      // The text itself shows what is wrong with it.
    }
    return inProse(answer)
  }

  async importEnvelope(envelope, write) {
    if (!hasSession(write))
      return inProse({ kind: 'error', text: 'the host runs no command without a session' })
    // A file, because a command may split its line at white space. The working folder is the suite's own.
    const file = path.resolve(`${randomUUID()}.json`)
    writeFileSync(file, JSON.stringify(envelope) ?? '')
    try {
      return inProse(await this.#run(`import ${file}`, write))
    } finally {
      rmSync(file, { force: true })
    }
  }

  /** No call makes a proposal. A plugin makes one of the summary, when the host compacts a session. */
  async propose({ text }) {
    const write = someone()
    const listed = async () => (await this.#run('proposals', write)).text?.match(UUID) ?? []
    const before = await listed()
    const { session } = this.#agents.agentFor(write)
    session.append('compaction/start', {})
    session.append('compaction/summary', { summary: [{ type: 'text', text }] })
    session.append('compaction/end', {})
    return { id: (await listed()).find((id) => !before.includes(id)) }
  }

  async decide(id, decision) {
    return inProse(await this.#run(`proposals ${VERBS[decision] ?? decision} ${id}`))
  }

  async #run(line, write = someone()) {
    const [agent, { signal }] = [this.#agents.agentFor(write), new AbortController()]
    const execution = await this.#ctx.commands.execute(agent, `/memory ${line}`, [], signal)
    if (execution === undefined) throw new Error('the plugin no longer has a /memory command')
    return execution.result
  }
}
