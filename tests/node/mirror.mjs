// A provider that shows what its harness passes it. mirror.py is the same in Python.

import { createHash } from 'node:crypto'
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs'

const failure = (code) => Object.assign(new Error('refused'), { code, details: { n: NaN }, flat: 1 })

export function makeProvider({ dbPath, budgets, gate }) {
  if (budgets?.user.workspace === 0) throw failure('STORE_CORRUPT')
  const files = [dbPath, `${dbPath}.d/small`]
  const converters = new Map()
  const echo = (...given) => given.map((value) => value ?? null)
  async function ask(input, write) {
    const answers = []
    for (const payload of input ?? []) answers.push((await gate(payload, write).catch(() => 'threw')) ?? null)
    return answers
  }
  return {
    name: 'mirror',
    version: '1',
    add: ask,
    importEnvelope: ask,
    replace: async (input, write) => echo(input, write),
    async remove(input, write) {
      await ask(input, write)
      throw failure('WRITE_DENIED')
    },
    async seed(size) {
      mkdirSync(`${dbPath}.d`, { recursive: true })
      writeFileSync(files[0], 'x'.repeat(size))
      writeFileSync(files[1], 'x')
    },
    query: echo,
    auditList: echo,
    validate: echo,
    propose: echo,
    decide: echo,
    budgets: () => [budgets ?? null, gate !== undefined],
    listEntries: () =>
      files.filter(existsSync).map((file) => createHash('sha256').update(readFileSync(file)).digest('hex')),
    markNewer() {},
    exportEnvelope: () => [Infinity],
    formats: {
      list: () => [...converters.keys()],
      adapt: (id, payload) => converters.get(id).adapt(payload),
      export: (id, entries) => converters.get(id).export(entries),
      register(converter) {
        if (!converter?.id) throw failure('INVALID_INPUT')
        converters.set(converter.id, converter)
        return () => converters.delete(converter.id)
      },
    },
  }
}
