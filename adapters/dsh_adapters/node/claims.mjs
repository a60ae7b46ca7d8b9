// What a provider claims: the capabilities that it declares, or else those that its methods show.

import { inspect } from 'node:util'
import { Fault } from './fault.mjs'
import { HOSTED } from './hosted.mjs'
import { CORE_READS, CORE_WRITES, OPTIONAL_METHODS } from './methods.mjs'

const DECLARABLE = ['core', 'interleaving', 'concurrency', 'persistence', ...Object.keys(OPTIONAL_METHODS), 'javascript']
// What this harness can do to any store. The suite drops those that turn out not to apply.
const FACILITIES = ['damage', 'restart', 'together', 'objects', 'clock']

export const declarationOf = (provider, module) => provider.capabilities ?? module.capabilities ?? null

/** The members of hello that say what the provider can do. */
export function claimsOf(provider, module) {
  const hasAny = (owner, names) => names.some((name) => typeof owner?.[name] === 'function')
  const hasCore = hasAny(provider, [...CORE_WRITES, ...CORE_READS])
  const declared = declarationOf(provider, module)
  if (declared !== null) {
    checkDeclaration(declared)
    return { capabilities: [...new Set([...(hasCore ? ['core'] : []), ...declared, ...FACILITIES])] }
  }
  const found = Object.entries(OPTIONAL_METHODS)
    .filter(([capability, names]) => hasAny(capability === 'formats' ? provider.formats : provider, names))
    .map(([capability]) => capability)
  const core = found.includes('validator') && !hasCore ? [] : ['core', 'interleaving', 'concurrency']
  return { capabilities: [...core, ...found, provider[HOSTED] ? 'host' : 'javascript', ...FACILITIES], infer: true }
}

function checkDeclaration(declared) {
  if (!Array.isArray(declared)) {
    throw new Fault(`capabilities must be a list of names, and is of type ${typeof declared}`)
  }
  for (const name of declared) {
    if (![...DECLARABLE, ...FACILITIES].includes(name)) {
      throw new Fault(`capabilities lists ${inspect(name)}, which is not one of ${DECLARABLE.join(', ')}`)
    }
  }
}
