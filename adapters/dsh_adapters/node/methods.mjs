// The provider surface: which method serves which op, and which methods claim which capability.

export const CORE_WRITES = ['add', 'replace', 'remove', 'consolidate', 'seed']
export const CORE_READS = ['query', 'budgets', 'listEntries', 'auditList']

/** The methods of `formats` are on `provider.formats`; all others are on the provider. */
export const OPTIONAL_METHODS = {
  versioning: ['markNewer'],
  envelope: ['exportEnvelope', 'importEnvelope'],
  validator: ['validate'],
  formats: ['list', 'adapt', 'export', 'register'],
  proposals: ['propose', 'decide'],
}

/** For each op that is one method call, the members of the call that are its arguments. */
export const ARGUMENTS = new Map([
  ...[...CORE_WRITES, 'importEnvelope'].map((op) => [op, ['input', 'write']]),
  ['query', ['input', 'options']],
  ['budgets', []],
  ['listEntries', []],
  ['auditList', ['limit']],
  ['exportEnvelope', []],
  ['markNewer', []],
  ['validate', ['kind', 'input']],
  ['propose', ['input']],
  ['decide', ['proposal', 'decision']],
  ['assemblePrompt', ['write']],
  ['formats.list', []],
  ['formats.adapt', ['format', 'input']],
  ['formats.export', ['format', 'input']],
])

/** The method that an op names, bound to its owner. */
export function methodFor(provider, op) {
  const [owner, name] = op.startsWith('formats.') ? [provider.formats, op.split('.')[1]] : [provider, op]
  if (typeof owner?.[name] !== 'function') throw new Error(`the provider has no method ${op}`)
  return owner[name].bind(owner)
}

/** JSON cannot carry functions, so the wire names the behaviour that a converter's functions have. */
export function converterFrom(described) {
  const echoes = { adapt: (payload) => payload, export: (entries) => ({ entries }) }
  for (const [name, echo] of Object.entries(echoes)) {
    if (described?.[name] === 'echo') described[name] = echo
    if (described?.[name] === 'throw') {
      described[name] = () => {
        throw new Error('this converter always fails')
      }
    }
  }
  return described
}
