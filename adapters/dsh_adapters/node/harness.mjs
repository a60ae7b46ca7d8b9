// Turns one request into one response, both as JSON text.

import { randomUUID } from 'node:crypto'
import path from 'node:path'
import { claimsOf } from './claims.mjs'
import { Fault } from './fault.mjs'
import { isKnownOp, Store } from './store.mjs'

const WIRE_VERSION = 1
// A name becomes a folder, so it must not be able to spell a path.
const STORE_NAME = /^[a-z0-9-]{1,64}$/
// Given at hello, so that a factory which cannot do without budgets fails one clause and not the whole run.
const ROOMY = { userGlobal: 100_000, workspace: 100_000 }

function checkCalls(calls) {
  if (!Array.isArray(calls)) throw new Error('calls must be a list')
  for (const call of calls) {
    if (!isKnownOp(call?.op)) throw new Error(`unknown op ${JSON.stringify(call?.op)}`)
    if (call.gate?.during !== undefined) checkCalls(call.gate.during)
  }
}

export class Harness {
  #stores = new Map()
  #module
  #root

  constructor(module, root) {
    this.#module = module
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
    const scratch = new Store(this.#module, path.join(this.#root, `hello-${randomUUID()}`))
    try {
      const provider = await scratch.open({ budgets: { user: { ...ROOMY }, agent: { ...ROOMY } } })
      const text = (value, otherwise) => (typeof value === 'string' ? value : otherwise)
      const hello = {
        wire: WIRE_VERSION,
        name: text(provider.name, this.#module.name),
        version: text(provider.version, ''),
        ...claimsOf(provider, this.#module),
      }
      // Many cases never show how their store closed, so this is learned here and told at every open.
      await scratch.close().catch((error) => {
        console.error(error)
        this.#module.breach ??= `close failed on a new store: ${error?.message ?? error}`
      })
      return hello
    } catch (error) {
      if (error instanceof Fault) throw error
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
      const store = this.#stores.get(name) ?? new Store(this.#module, path.join(this.#root, name))
      replies.push(await store.run(calls))
      if (store.isIdle) this.#stores.delete(name)
      else this.#stores.set(name, store)
    }
    return replies.join(',')
  }
}
