// JSON text that hides nothing. Left to itself, JSON.stringify turns NaN into a valid null and a Date
// into a string, and drops functions and an error's message.

import { ERROR_CODES, stackOf } from './stack.mjs'

// Deeper than any sound reply. It also ends the quick check on a cycle.
const MAX_DEPTH = 64

/** Whether JSON.stringify is faithful to this value. Nearly every reply passes, so it allocates nothing. */
function isPlain(value, depth) {
  if (typeof value === 'string' || typeof value === 'boolean' || value === null) return true
  if (typeof value === 'number') return Number.isFinite(value)
  if (typeof value !== 'object' || depth > MAX_DEPTH) return false
  if (Array.isArray(value)) {
    for (let index = 0; index < value.length; index++) if (!isPlain(value[index], depth + 1)) return false
    return true
  }
  const prototype = Object.getPrototypeOf(value)
  if (prototype !== Object.prototype && prototype !== null) return false
  for (const key in value) {
    const member = value[key]
    if (typeof member !== 'string' && !isPlain(member, depth + 1)) return false
  }
  return true
}

const unrepresentable = (what) => ({ $unrepresentable: what })

/** A plain copy, with a tag in the place of each value that JSON lacks. */
function tagged(value, ancestors) {
  if (typeof value === 'string' || typeof value === 'boolean' || value === null) return value
  if (typeof value === 'number') return Number.isFinite(value) ? value : unrepresentable(String(value))
  if (value === undefined) return unrepresentable('undefined')
  if (ancestors.includes(value)) return unrepresentable('cycle')
  if (ancestors.length > MAX_DEPTH) return unrepresentable('deep nesting')
  const inner = (member) => tagged(member, [...ancestors, value])
  if (Array.isArray(value)) return Array.from(value, inner)
  const kind = Object.prototype.toString.call(value).slice('[object '.length, -1)
  if (kind !== 'Object') return unrepresentable(kind)
  // A class with private fields has no other way to show them.
  if (typeof value.toJSON === 'function') return inner(value.toJSON())
  const members = Object.entries(value).filter(([, member]) => member !== undefined)
  return Object.fromEntries(members.map(([key, member]) => [key, inner(member)]))
}

/** The value itself if it is plain JSON, or else a copy that is. */
export const plain = (value) => (isPlain(value, 0) ? value : tagged(value, []))

export const encode = (value) => JSON.stringify(plain(value))

export function encodeError(error) {
  if (Object(error) !== error) return encode({ message: String(error) })
  // Read by name as well, since these are often inherited or not enumerable.
  const { code, message, details } = error
  const stack = ERROR_CODES.has(code) ? undefined : stackOf(error)
  return encode({ ...error, code, message, details, stack, toJSON: undefined })
}
