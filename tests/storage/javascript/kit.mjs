// Keeps the example store in one JSON file, with `save(path, text)` as the way of writing it.

import { existsSync, readFileSync } from 'node:fs'

// The example hides its state, so a copy of it is given two more methods.
const source = readFileSync(new URL('../../../adapters/examples/store.mjs', import.meta.url), 'utf8').replace(
  "name: 'example-store',",
  `dump: () => [entries, [...audit]],
   restore(state) { entries = state[0].map(Object.freeze); audit.length = 0; for (const row of state[1]) audit.push(row) },`,
)
const example = await import(`data:text/javascript,${encodeURIComponent(source)}`)

export const savingWith = (save) => (options) => {
  const { dump, restore, ...store } = example.makeProvider(options)
  try {
    if (existsSync(options.dbPath)) restore(JSON.parse(readFileSync(options.dbPath, 'utf8')))
  } catch (error) {
    throw Object.assign(new Error(error.message), { code: 'STORE_CORRUPT', details: { path: options.dbPath } })
  }
  const provider = { ...store, capabilities: ['persistence'] }
  for (const op of ['add', 'replace', 'remove', 'consolidate', 'seed', 'query']) {
    provider[op] = async (...args) => {
      const before = dump()
      try {
        return await store[op](...args)
      } finally {
        try {
          await save(options.dbPath, JSON.stringify(dump()))
        } catch (error) {
          restore(before)
          throw error
        }
      }
    }
  }
  return provider
}
