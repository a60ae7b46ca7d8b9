// Usage: node bridge.mjs MODULE
// Offers a `makeProvider` module on stdin and stdout, in the wire format.
//
// A store may print to stdout, and Node cannot move a descriptor (it has no dup2). So the store runs in
// a second process, where the wire is on descriptors 3 and 4, stdin is empty and stdout is stderr.

import { spawnSync } from 'node:child_process'

const server = `${import.meta.dirname}/serve.mjs`
const { error, signal, status } = spawnSync(
  process.execPath,
  [...process.execArgv, server, ...process.argv.slice(2)],
  { stdio: ['ignore', 2, 2, 0, 1] },
)
if (error) throw error
if (signal) process.kill(process.pid, signal)
process.exitCode = status ?? 1
