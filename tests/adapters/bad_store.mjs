// The example store, misbehaving on every consolidate in the way that MISBEHAVIOUR names.

import { writeSync } from 'node:fs'
import { makeProvider as makeSound } from '../../adapters/examples/store.mjs'

const ACTS = {
  hangs: () => new Promise(() => setInterval(() => {}, 1000)),
  spins: () => {
    for (;;);
  },
  exits: () => {
    writeSync(2, 'last words\n')
    process.exit(0)
  },
  prints: () => {
    console.log('{"id": 2, "replies": []}')
    writeSync(1, 'straight to the descriptor\n')
  },
}

export function makeProvider(options) {
  const provider = makeSound(options)
  const consolidate = provider.consolidate.bind(provider)
  provider.consolidate = async (input, write) => {
    await ACTS[process.env.MISBEHAVIOUR]()
    return consolidate(input, write)
  }
  return provider
}
