// Says where in a store's own code an error arose, with no frame of the bridge or of Node.

import { fileURLToPath } from 'node:url'
import { runInNewContext } from 'node:vm'

// A failure with any other code, such as ENOENT, is as much a bug as one with none.
export const ERROR_CODES = new Set(
  `INVALID_INPUT WRITE_REQUIRES_AGENT BUDGET_EXCEEDED ENTRY_NOT_FOUND AMBIGUOUS_MATCH WRITE_DENIED
   PROPOSAL_NOT_FOUND STORE_CORRUPT STORE_UNSUPPORTED_VERSION ADAPTER_NOT_FOUND ADAPTER_PAYLOAD`.split(/\s+/),
)
// With source maps on, Node shows paths in the place of URLs.
const OURS = [new URL('.', import.meta.url).href, fileURLToPath(new URL('.', import.meta.url))]

const isFrame = (line) => /^\s+at /.test(line)
const isOurs = (line) => isFrame(line) && OURS.some((folder) => line.includes(folder))
const isNodes = (line) => isFrame(line) && /[ (]node:|Promise\.all \(index/.test(line)
const linesOf = (error) => (typeof error?.stack === 'string' ? error.stack.split('\n') : [])

/** It is undefined if the bridge threw the error, as a gate does when its script says so. */
export function stackOf(error) {
  const lines = linesOf(error)
  const frames = lines.filter((line) => isFrame(line) && !isNodes(line))
  if (frames.length === 0 || isOurs(frames[0])) return undefined
  return lines.filter((line) => !isOurs(line) && !isNodes(line)).join('\n')
}

/** Node's own message, with the user's file and line. */
export function explain(error) {
  let lines = linesOf(error)
  if (lines.length === 0) return String(error)
  if (error.name === 'SyntaxError') {
    // Node keeps the place of an ES module's syntax error to itself, until the error is thrown by a script.
    try {
      runInNewContext('throw error', { error })
    } catch {
      if (!error.stack.startsWith('evalmachine')) lines = linesOf(error)
    }
  }
  return lines.filter((line) => line !== '' && !isOurs(line) && !isNodes(line)).join('\n')
}
