// Breaks contract.javascript: a read returns a promise.
import { makeProvider as sound } from '../../../adapters/examples/store.mjs'

export function makeProvider(options) {
  const store = sound(options)
  return { ...store, query: async (...args) => store.query(...args) }
}
