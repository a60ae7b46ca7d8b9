// The JavaScript example, which waits WAIT_MS before every call.

import { setTimeout as sleep } from 'node:timers/promises'
import { makeProvider as example } from '../../adapters/examples/store.mjs'

const WAIT_MS = Number(process.env.WAIT_MS)
const METHODS = 'add replace remove consolidate seed query budgets listEntries auditList'.split(' ')

export const capabilities = ['interleaving', 'concurrency']

export function makeProvider(options) {
  const store = example(options)
  const later = (name) => async (...args) => {
    if (WAIT_MS) await sleep(WAIT_MS)
    return store[name](...args)
  }
  return Object.fromEntries(METHODS.map((name) => [name, later(name)]))
}
