// Notices where dsh-memento's own runner would fail a provider for the way it is called. The bridge is more
// forgiving than that runner: it awaits everything, and copies each result at once.

import { isDeepStrictEqual } from 'node:util'
import { CORE_READS, CORE_WRITES } from './methods.mjs'

// The properties that the runner reads from results and from the details of errors.
const FIELDS = new Set(
  `entry previous removed entries added total id track scope workspaceKey agentKey text source tags version
   createdAt updatedAt lastRecalled recallCount sessionId used limit needed candidates action entryId outcome`
    .split(/\s+/),
)

export const isThenable = (value) => typeof value?.then === 'function'

/** Whether reading `value` directly gives what its JSON form, `json`, shows. */
function readsAs(value, json) {
  if (Array.isArray(json)) return Array.isArray(value) && json.every((item, at) => readsAs(value[at], item))
  if (Object(json) !== json) return value === json
  return Object.keys(json).every((key) => !FIELDS.has(key) || readsAs(value?.[key], json[key]))
}

/** Watches the core calls on one provider. Each method returns a breach, or undefined. */
export class Convention {
  #provider
  #added = new Map()
  #hasTimedRecall = false
  #rowBeforeWait

  constructor(provider) {
    this.#provider = provider
  }

  threw({ op }) {
    if (CORE_WRITES.includes(op)) return `${op} threw at once instead of returning a promise that rejects`
  }

  /** The audit row of a query can be timed only while no other call may write one. */
  returned({ op, options }, value, isAlone) {
    if (CORE_WRITES.includes(op) && !(isThenable(value) && typeof value.catch === 'function')) {
      return `${op} did not return a promise`
    }
    if (CORE_READS.includes(op) && isThenable(value)) return `${op} returned a promise instead of its result`
    if (op === 'query' && options?.sessionId && isAlone && !this.#hasTimedRecall) {
      this.#hasTimedRecall = true
      this.#rowBeforeWait = this.#newestRow()
    }
  }

  /** `json` is the same object as `value` unless the value had to be converted. */
  settled({ op }, value, json) {
    if (!CORE_WRITES.includes(op) && !CORE_READS.includes(op)) return
    if (json !== value && !readsAs(value, json)) return `${op} gave fields that only toJSON() shows`
    const entry = value?.entry
    if (op === 'add' && Array.isArray(entry?.tags)) {
      this.#added.set(entry.id, { entry, version: entry.version })
      if (!isDeepStrictEqual(entry.tags, [...entry.tags])) return 'add gave tags that are not a plain array'
    }
    const earlier = op === 'replace' && this.#added.get(entry?.id)
    if (earlier && earlier.entry.version !== earlier.version) {
      return 'replace changed the entry object that add had returned'
    }
  }

  /** Whether `lateRecall` has something to compare once the store's pending promises have run. */
  get isTimingRecall() {
    return this.#rowBeforeWait !== undefined
  }

  lateRecall() {
    const [before, after] = [this.#rowBeforeWait, this.#newestRow()]
    this.#rowBeforeWait = undefined
    if (after?.action === 'recalled' && after.seq !== before.seq) {
      return 'query returned before it had written its audit row'
    }
  }

  #newestRow() {
    try {
      const rows = this.#provider.auditList(1)
      if (Array.isArray(rows)) return { seq: rows[0]?.seq, action: rows[0]?.action }
      rows.catch(() => {})
    } catch {
      // The suite's own calls show what is wrong with auditList.
    }
  }
}
