// Breaks caller.clock: a replace shows the clock's time, even if that is before the entry was made.
import { makeProvider as sound } from '../../adapters/examples/store.mjs'

export function makeProvider(options) {
  const store = sound(options)
  const behind = new Map()
  const shown = (entry) => ({ ...entry, updatedAt: behind.get(`${entry.id} ${entry.version}`) ?? entry.updatedAt })
  async function replace(input, write) {
    const result = await store.replace(input, write)
    const now = Date.now()
    if (now < result.entry.updatedAt) behind.set(`${result.entry.id} ${result.entry.version}`, now)
    return { ...result, entry: shown(result.entry) }
  }
  return { ...store, replace, listEntries: () => store.listEntries().map(shown) }
}
