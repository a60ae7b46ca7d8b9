// Turns one request into one response, both as JSON text.

import { randomUUID } from 'node:crypto'
import path from 'node:path'
import { CORE_READS, CORE_WRITES, OPTIONAL_METHODS } from './methods.mjs'
import { isKnownOp, Store } from './store.mjs'

const WIRE_VERSION = 1
// A name becomes a folder, so it must not be able to spell a path.
const STORE_NAME = /^[a-z0-9-]{1,64}$/
// Given at hello, so that a factory which cannot do without budgets fails one clause and not the whole run.
const ROOMY = { userGlobal: 100_000, workspace: 100_000 }

function capabilitiesOf(provider) {
  const hasAny = (owner, names) => names.some((name) => typeof owner?.[name] === 'function')
  const claimed = Object.entries(OPTIONAL_METHODS)
    .filter(([capability, names]) => hasAny(capability === 'formats' ? provider.formats : provider, names))
    .map(([capability]) => capability)
  const validatorOnly = claimed.includes('validator') && !hasAny(provider, [...CORE_WRITES, ...CORE_READS])
  return [...(validatorOnly ? [] : ['core', 'interleaving']), ...claimed, 'javascript']
}

function checkCalls(calls) {
  if (!Array.isArray(calls)) throw new Error('calls must be a list')
  for (const call of calls) {
    if (!isKnownOp(call?.op)) throw new Error(`unknown op ${JSON.stringify(call?.op)}`)
    if (call.gate?.during !== undefined) checkCalls(call.gate.during)
  }
}

export class Harness {
  #stores = new Map()
  #factory
  #defaultName
  #root

  constructor({ factory, defaultName, root }) {
    this.#factory = factory
    this.#defaultName = defaultName
    this.#root = root
  }

  async respond(line) {
    let id = null
    try {
      const request = JSON.parse(line)
      if (!Number.isInteger(request?.id)) throw new Error('a request is an object with an integer id')
      id = request.id
      if (request.hello !== undefined) return JSON.stringify({ id, hello: await this.#hello(request.hello) })
      return `{"id":${id},"replies":[${await this.#run(request.stores)}]}`
    } catch (error) {
      return JSON.stringify({ id, fault: error.message })
    }
  }

  async closeAll() {
    for (const store of this.#stores.values()) await store.release()
  }

  async #hello(greeting) {
    if (greeting?.wire !== WIRE_VERSION)
      throw new Error(`this harness speaks wire version ${WIRE_VERSION} only`)
    const scratch = new Store(this.#factory, path.join(this.#root, `hello-${randomUUID()}`))
    try {
      const provider = await scratch.open({ budgets: { user: { ...ROOMY }, agent: { ...ROOMY } } })
      const text = (value, otherwise) => (typeof value === 'string' ? value : otherwise)
      return {
        wire: WIRE_VERSION,
        name: text(provider.name, this.#defaultName),
        version: text(provider.version, ''),
        capabilities: capabilitiesOf(provider),
      }
    } catch (error) {
      console.error(error)
      throw new Error(`the factory failed: ${error?.message ?? error}`)
    } finally {
      await scratch.destroy()
    }
  }

  async #run(batches) {
    if (!Array.isArray(batches)) throw new Error('a request has either hello or a list of stores')
    for (const batch of batches) {
      if (typeof batch?.name !== 'string' || !STORE_NAME.test(batch.name)) {
        throw new Error(`a store name must match ${STORE_NAME.source}`)
      }
      checkCalls(batch.calls)
    }
    const replies = []
    for (const { name, calls } of batches) {
      const store = this.#stores.get(name) ?? new Store(this.#factory, path.join(this.#root, name))
      replies.push(await store.run(calls))
      if (store.isIdle) this.#stores.delete(name)
      else this.#stores.set(name, store)
    }
    return replies.join(',')
  }
}
