// Changes objects that a store was given or has handed out, as a caller that reuses them would.

const CHANGED = 'changed by the caller'
const TEXTS = ['text', 'match', 'source', 'sessionId']
const LISTS_OF_TEXTS = ['tags', 'matches']

/** An object may be frozen, or refuse changes in another way. */
function attempt(change) {
  try {
    change()
  } catch {
    // Such an object is safe to hand out.
  }
}

export class Reuse {
  #undo = []

  get hasChanges() {
    return this.#undo.length > 0
  }

  change(...values) {
    const seen = new Set()
    for (const value of values) attempt(() => this.#change(value, undefined, seen))
  }

  /** Stores may share an object, such as a default list of tags, and later cases need it whole. */
  undo() {
    while (this.hasChanges) attempt(this.#undo.pop())
  }

  #change(value, name, seen) {
    if (typeof value !== 'object' || value === null || seen.has(value)) return
    seen.add(value)
    for (const [key, member] of Object.entries(value)) this.#change(member, key, seen)
    if (Array.isArray(value)) return attempt(() => this.#changeList(value, name))
    for (const key of name === 'session' ? ['id'] : TEXTS) {
      const before = value[key]
      if (typeof before !== 'string') continue
      this.#undo.push(() => (value[key] = before))
      attempt(() => (value[key] = CHANGED))
    }
  }

  #changeList(list, name) {
    const before = [...list]
    const fill = (items) => list.splice(0, list.length, ...items)
    this.#undo.push(() => fill(before))
    if (LISTS_OF_TEXTS.includes(name)) fill([...before, ''].map((_, at) => `${CHANGED} ${at}`))
    else if (list.length > 0) fill([...before.slice(1), before.at(-1), before.at(-1)])
  }
}
