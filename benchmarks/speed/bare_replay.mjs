// Usage: node bare_replay.mjs MODULE RECORDING FOLDER
// Makes recorded calls on a provider and throws the results away: the least time that a run could take.
// Prints the seconds that went on reading the recording, which are not the store's.

import { mkdirSync, mkdtempSync, readFileSync, rmSync } from 'node:fs'
import path from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { pathToFileURL } from 'node:url'
import { damage } from '../../adapters/dsh_adapters/node/files.mjs'

const started = performance.now()
const recording = JSON.parse(readFileSync(process.argv[3], 'utf8'))
console.log((performance.now() - started) / 1000)

const { makeProvider } = await import(pathToFileURL(process.argv[2]).href)
const root = mkdtempSync(path.join(process.argv[4], 'bare-'))
const stores = new Map()

async function make(store, call) {
  const { op, handle = 0 } = call
  const provider = store.providers[handle]
  if (op === 'open') {
    mkdirSync(store.folder, { recursive: true })
    const gate = async () => {
      const script = store.script ?? { outcome: 'allowed-once' }
      await play(store, script.during ?? [])
      if (script.throws) throw new Error('the gate is broken')
      return script.outcome
    }
    store.providers[handle] = makeProvider({ dbPath: path.join(store.folder, 'memory.db'), budgets: call.budgets, gate })
  } else if (op === 'close') {
    delete store.providers[handle]
    provider.close()
  } else if (op === 'destroy') {
    for (const open of Object.values(store.providers)) open.close()
    rmSync(store.folder, { recursive: true, force: true })
  } else if (op === 'sleep') await sleep(call.ms)
  else if (op === 'damage') damage(store.folder, call.from, call.to)
  else {
    store.script = call.gate
    await provider[op](op === 'auditList' ? call.limit : call.input, call.write ?? call.options)
  }
}

async function play(store, calls) {
  // Many of the calls are meant to fail.
  for (const call of calls) await make(store, call).catch(() => {})
}

for (const [name, calls] of recording) {
  if (!stores.has(name)) stores.set(name, { folder: path.join(root, name), providers: {} })
  await play(stores.get(name), calls)
}
rmSync(root, { recursive: true, force: true })
