// A memory store that meets every core clause of dsh-memory-protocol v1. It keeps everything in memory.
// Judge it with:  pytest --impl=node:store.mjs

import { randomUUID } from 'node:crypto'
import { posix } from 'node:path'
/** @import { AuditRow, BudgetRow, Entry, EntryInput, MakeProvider } from './provider.js' */
/** @import { Layer, Scope, Track, Write } from './provider.js' */

/** @typedef {{ sessionId: string; agentKey: string; workspaceKey: string }} Writer */
/** @typedef {{ removed: Entry[]; added: Entry[] }} Change */
/** @typedef {(input: any, writer: Writer) => Partial<Change>} Plan */

/** @type {Track[]} */
const TRACKS = ['user', 'agent']
/** @type {Scope[]} */
const SCOPES = ['user-global', 'workspace']
const LAYERS = TRACKS.flatMap((track) => SCOPES.map((scope) => ({ track, scope })))
const DEFAULT_LIMITS = { userGlobal: 4000, workspace: 4000 }
const OUTCOMES = ['allowed-once', 'rejected', 'cancelled', 'unavailable']

/** @type {MakeProvider} */
export function makeProvider({
  budgets = { user: DEFAULT_LIMITS, agent: DEFAULT_LIMITS },
  gate = async () => 'allowed-once',
}) {
  // Entries and rows are frozen and replaced whole, so they are safe to hand out.
  /** @type {Entry[]} */
  let entries = []
  /** @type {AuditRow[]} */
  const audit = []

  /** @type {(layer: Layer) => BudgetRow} */
  function usage({ track, scope }) {
    const used = sizeOf(entries, { track, scope })
    return { track, scope, used, limit: budgets[track][scope === 'workspace' ? 'workspace' : 'userGlobal'] }
  }

  /** @type {(action: string, sessionId: string, outcome: string | null, entry?: Entry) => void} */
  function record(action, sessionId, outcome, entry) {
    const { track = null, scope = null, id: entryId = null, text = null, source = null } = entry ?? {}
    const stamp = { seq: audit.length + 1, ts: Date.now() }
    audit.push(Object.freeze({ ...stamp, action, track, scope, entryId, text, outcome, source, sessionId }))
  }

  // The one entry that a match names, among those that the writer can see.
  /** @type {(layer: Layer, match: string, writer: Writer) => Entry} */
  function target({ track, scope }, match, writer) {
    const hits = entries.filter(
      (entry) => inLayer(entry, { track, scope }) && sees(writer, entry) && contains(entry.text, match),
    )
    if (hits.length === 1) return hits[0]
    if (hits.length === 0) throw failure('ENTRY_NOT_FOUND', 'no entry matches', { track, scope, match })
    const sample = hits.slice(0, 3).map((entry) => entry.text)
    throw failure('AMBIGUOUS_MATCH', 'several entries match', {
      track,
      scope,
      match,
      candidates: hits.length,
      sample,
    })
  }

  /** @type {(change: Partial<Change>) => Change} */
  function withinBudget({ removed = [], added = [] }) {
    for (const row of LAYERS.map(usage)) {
      const needed = row.used + sizeOf(added, row) - sizeOf(removed, row)
      if (needed > row.used && needed > row.limit)
        throw failure('BUDGET_EXCEEDED', 'no room', { ...row, needed })
    }
    return { removed, added }
  }

  // Every write goes through here. `plan` gives the entries to remove and add, and changes nothing.
  /** @type {(action: string, given: unknown, write: Write, plan: Plan) => Promise<Change>} */
  async function change(action, given, write, plan) {
    // The caller may change its objects while the gate decides.
    const [input, writer] = [structuredClone(given), writerOf(write)]
    const payload = { action, text: describe(withinBudget(plan(input, writer))) }
    let outcome = 'unavailable'
    try {
      const answer = await gate(payload, write)
      if (OUTCOMES.includes(answer)) outcome = answer
    } catch {
      // A broken gate approves nothing.
    }
    if (outcome !== 'allowed-once') {
      record(`${action}-denied`, writer.sessionId, outcome)
      throw failure('WRITE_DENIED', 'the write was not approved', { outcome })
    }
    // Other writes may have landed while the gate was deciding, so plan again. With no await from here on,
    // the change is atomic.
    const { removed, added } = withinBudget(plan(input, writer))
    entries = [...entries.filter((entry) => !removed.includes(entry)), ...added]
    const touched = action === 'replace' ? added : [...removed, ...added]
    for (const entry of touched) record(action, writer.sessionId, outcome, entry)
    return { removed, added }
  }

  /** @type {(write: Write) => Entry[]} */
  function visibleTo(write) {
    return entries.filter((entry) => sees(writerOf(write), entry))
  }

  return {
    name: 'example-store',

    async add(given, write) {
      const { added } = await change('add', given, write, (input, writer) => ({
        added: [newEntry(input, writer)],
      }))
      return { entry: added[0], usage: usage(added[0]) }
    },

    async replace(given, write) {
      const { removed, added } = await change('replace', given, write, (input, writer) => {
        const [layer, text, tags] = [layerOf(input), textOf(input, 'text'), tagsOf(input)]
        const old = target(layer, textOf(input, 'match'), writer)
        const edits = { text, tags: tags ?? old.tags, version: old.version + 1, sessionId: writer.sessionId }
        const updatedAt = Math.max(Date.now(), old.updatedAt)
        return { removed: [old], added: [Object.freeze({ ...old, ...edits, updatedAt })] }
      })
      return { previous: removed[0], entry: added[0], usage: usage(added[0]) }
    },

    async remove(given, write) {
      const { removed } = await change('remove', given, write, (input, writer) => ({
        removed: [target(layerOf(input), textOf(input, 'match'), writer)],
      }))
      return { entry: removed[0], usage: usage(removed[0]) }
    },

    async consolidate(given, write) {
      const { removed, added } = await change('consolidate', given, write, (input, writer) => {
        const merged = newEntry(input, writer)
        const { matches } = input
        const good =
          Array.isArray(matches) && matches.every(isText) && matches.length > 0 && matches.length <= 20
        check(good, 'matches must be a list of 1 to 20 non-empty strings')
        return {
          removed: [...new Set(matches.map((match) => target(merged, match, writer)))],
          added: [merged],
        }
      })
      return { removed, entry: added[0], usage: usage(added[0]) }
    },

    async seed(given, write) {
      const { added } = await change('seed', given, write, (inputs, writer) => {
        check(Array.isArray(inputs) && inputs.length > 0, 'a seed must be a non-empty list')
        return { added: inputs.map((input) => newEntry(input, writer)) }
      })
      return { added: added.length, entries: added }
    },

    query(filter, options) {
      const { track, scope, text = '', limit = 0 } = filter ?? {}
      const { sessionId, agentKey } = options ?? {}
      check(track === undefined || TRACKS.includes(track), 'unknown track')
      check(scope === undefined || SCOPES.includes(scope), 'unknown scope')
      check(typeof text === 'string', 'text must be a string')
      const hits = entries
        .filter((entry) => inLayer(entry, { track: track ?? entry.track, scope: scope ?? entry.scope }))
        .filter(
          (entry) => (!agentKey || ['', agentKey].includes(entry.agentKey)) && contains(entry.text, text),
        )
        .sort((a, b) => b.recallCount - a.recallCount || b.updatedAt - a.updatedAt)
      const page = hits.slice(0, Number.isInteger(limit) && limit > 0 ? Math.min(limit, 1000) : 20)
      if (text !== '') entries = entries.map((entry) => (page.includes(entry) ? recalled(entry) : entry))
      if (isText(sessionId)) record('recalled', sessionId, null)
      return { entries: page, total: hits.length, truncated: page.length < hits.length }
    },

    budgets: () => LAYERS.map(usage),
    listEntries: () => [...entries],
    auditList: (limit) => audit.toReversed().slice(0, limit),

    // The suite does not call these. A host plugin needs them for its snapshots.
    ...{ record, visibleTo },
  }
}

// Entries

/** @type {(input: EntryInput, writer: Writer) => Entry} */
function newEntry(input, writer) {
  const { track, scope } = layerOf(input)
  const { source, workspaceKey, agentKey } = input
  for (const [name, value] of Object.entries({ source, workspaceKey, agentKey })) {
    check(typeof (value ?? '') === 'string', `${name} must be a string`)
  }
  const now = Date.now()
  return Object.freeze({
    id: randomUUID(),
    track,
    scope,
    workspaceKey: scope === 'workspace' ? input.workspaceKey || writer.workspaceKey : '',
    agentKey: input.agentKey || writer.agentKey,
    text: textOf(input, 'text'),
    source: input.source || 'example-store',
    tags: tagsOf(input) ?? Object.freeze([]),
    version: 1,
    createdAt: now,
    updatedAt: now,
    lastRecalled: null,
    recallCount: 0,
    sessionId: writer.sessionId,
  })
}

/** @type {(entry: Entry) => Entry} */
const recalled = (entry) =>
  Object.freeze({ ...entry, recallCount: entry.recallCount + 1, lastRecalled: Date.now() })

/** @type {(entry: Entry, layer: Layer) => boolean} */
const inLayer = (entry, { track, scope }) =>
  entry.track === track && entry.scope === scope

// Budgets count UTF-16 code units, as `length` does.
/** @type {(entries: Entry[], layer: Layer) => number} */
const sizeOf = (entries, layer) =>
  entries.reduce((sum, entry) => sum + (inLayer(entry, layer) ? entry.text.length : 0), 0)

/** @type {(writer: Writer, entry: Entry) => boolean} */
const sees = (writer, entry) =>
  ['', writer.agentKey].includes(entry.agentKey) &&
  (entry.scope === 'user-global' || entry.workspaceKey === writer.workspaceKey)

// Only ASCII is folded: toLowerCase on a whole text depends on context (Greek final sigma), and loses hits.
/** @type {(text: string) => string} */
const fold = (text) => text.replace(/[A-Z]+/g, (letters) => letters.toLowerCase())
/** @type {(text: string, part: string) => boolean} */
const contains = (text, part) => fold(text).includes(fold(part))

// What the approver reads: every text that goes, and every text that comes.
/** @type {(change: Change) => string} */
const describe = ({ removed, added }) =>
  [...removed.map(({ text }) => `from: ${text}`), ...added.map(({ text }) => `to: ${text}`)].join('\n')

// Input

/** @type {(code: string, message: string, details?: object) => Error} */
const failure = (code, message, details = {}) =>
  Object.assign(new Error(message), { code, details })
/** @type {(value: unknown) => value is string} */
const isText = (value) => typeof value === 'string' && value !== ''

/** @type {(condition: boolean, message: string) => asserts condition} */
function check(condition, message) {
  if (!condition) throw failure('INVALID_INPUT', message)
}

/** @type {(write: Write) => Writer} */
function writerOf(write) {
  const session = write?.agent?.session
  if (!isText(session?.id)) throw failure('WRITE_REQUIRES_AGENT', 'a write needs an agent with a session')
  const { cwd, agentPreset } = session.header ?? {}
  const workspaceKey = isText(cwd) ? posix.normalize(`${cwd}/`) : ''
  return { sessionId: session.id, agentKey: isText(agentPreset) ? agentPreset : '', workspaceKey }
}

/** @type {(input: Layer) => Layer} */
function layerOf(input) {
  check(TRACKS.includes(input?.track), 'track must be user or agent')
  check(SCOPES.includes(input.scope), 'scope must be user-global or workspace')
  return { track: input.track, scope: input.scope }
}

/** @type {(input: Record<string, unknown>, name: string) => string} */
function textOf(input, name) {
  const text = input[name]
  check(isText(text), `${name} must be a non-empty string`)
  return text
}

/** @type {(input: { tags?: unknown }) => readonly string[] | undefined} */
function tagsOf(input) {
  const given = input.tags
  if (given === undefined) return undefined
  check(Array.isArray(given) && given.every(isText), 'tags must be a list of non-empty strings')
  const tags = [...new Set(given.map((tag) => tag.trim()))]
  const good = tags.length <= 16 && tags.every((tag) => /^[^\x00-\x1f\x7f]{1,32}$/u.test(tag))
  check(good, 'at most 16 tags, each of 1 to 32 characters and with no control character')
  return Object.freeze(tags)
}
