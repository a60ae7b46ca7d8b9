// The process that holds the store: loads its module, then answers one request per line.
// Uncaught exceptions and unhandled rejections are left to Node, which prints the stack and exits.

import { mkdtempSync, rmSync, writeFile } from 'node:fs'
import { Socket } from 'node:net'
import { tmpdir } from 'node:os'
import path from 'node:path'
import { setImmediate as nextTurn } from 'node:timers/promises'
import { promisify } from 'node:util'
import { startFailure } from './fault.mjs'
import { Harness } from './harness.mjs'
import { loadModule } from './module.mjs'

// bridge.mjs, or the suite itself, puts the wire on these descriptors.
const REQUESTS = 3
const RESPONSES = 4
// How long one request may still take once the input has closed, since nobody may be left to stop us.
const GRACE_MS = 2000

function fail(message) {
  console.error(message)
  process.exit(1)
}

function ownFolder() {
  const folder = mkdtempSync(path.join(tmpdir(), 'dsh-bridge-'))
  process.on('exit', () => rmSync(folder, { recursive: true, force: true }))
  return folder
}

// Not readline, which also splits on U+2028.
async function* lines(input) {
  let unfinished = ''
  for await (const chunk of input) {
    const parts = chunk.split('\n')
    parts[0] = unfinished + parts[0]
    unfinished = parts.pop()
    yield* parts
  }
  yield unfinished
}

const file = process.argv[2] ?? fail('usage: node bridge.mjs MODULE')
// While this is open the process lives, so a promise that never settles is a hang and not a clean exit.
const input = new Socket({ fd: REQUESTS, readable: true, writable: false }).setEncoding('utf8')
let grace
input.on('end', () => {
  grace = setTimeout(fail, GRACE_MS, 'the input closed, and a call to the store has not finished')
})

const module = await loadModule(file).catch((error) => ({
  failure: startFailure('Node cannot load the store', error),
}))
const harness = new Harness(module, process.env.DSH_CONFORMANCE_DIR || ownFolder())
const send = promisify(writeFile)
let sending
for await (const line of lines(input)) {
  const request = line.trim()
  if (request === '') continue
  const response = await harness.respond(request)
  // An unhandled rejection shows at the end of a turn. It must count against this request, not the next.
  await nextTurn()
  // Node's thread pool does the writing, so the next request runs while the suite is too busy to read.
  await sending
  sending = send(RESPONSES, `${response}\n`)
  grace?.refresh()
}
await sending
await harness.closeAll(() => grace?.refresh())
// The store may have left timers or sockets open.
process.exit(0)
