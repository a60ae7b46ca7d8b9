// Keeps one pending approval. A second write takes the slot, gets the first one's answer, and the first hangs.
import { makeProvider as sound } from '../../adapters/examples/store.mjs'

export function makeProvider({ gate, ...options }) {
  let pending
  const ask = (payload, write) =>
    new Promise((resolve, reject) => {
      pending = resolve
      gate(payload, write).then((answer) => pending(answer), reject)
    })
  return sound({ ...options, gate: gate && ask })
}
