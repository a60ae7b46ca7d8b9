// Breaks contract.javascript: a write throws where it should return a promise that rejects.
import { makeProvider as sound } from '../../../adapters/examples/store.mjs'

export function makeProvider(options) {
  const store = sound(options)
  function add(input, write) {
    if (!write?.agent) throw Object.assign(new Error('no agent'), { code: 'WRITE_REQUIRES_AGENT' })
    return store.add(input, write)
  }
  return { ...store, add }
}
