// Turns one request into one response, both as JSON text.

import { randomUUID } from 'node:crypto'
import path from 'node:path'
import { claimsOf } from './claims.mjs'
import { Fault, startFailure } from './fault.mjs'
import { forbidDestroyingLeftovers, mayDestroyLeftovers, STORE_NAME, storesIn } from './leftovers.mjs'
import { CORE_WRITES } from './methods.mjs'
import { startSecondThread } from './peer.mjs'
import { isKnownOp, roomyBudgets, Store } from './store.mjs'

const WIRE_VERSION = 1
const TOGETHER_OPS = [...CORE_WRITES, 'importEnvelope', 'query', 'listEntries', 'budgets']

function checkCalls(calls) {
  if (!Array.isArray(calls)) throw new Error('calls must be a list')
  for (const call of calls) {
    if (!isKnownOp(call?.op)) throw new Error(`unknown op ${JSON.stringify(call?.op)}`)
    if (call.gate?.during !== undefined) checkCalls(call.gate.during)
    if (call.op === 'together') checkTogether(call)
  }
}

function checkTogether({ calls, order, waitMs }) {
  if (!calls?.every?.((call) => TOGETHER_OPS.includes(call?.op) && call.gate?.during === undefined)) {
    throw new Error(`together takes a list of calls to ${TOGETHER_OPS.join(', ')}, with no during`)
  }
  if (!(waitMs >= 0)) throw new Error('together needs waitMs')
  if (order !== undefined && String(order.toSorted?.((a, b) => a - b)) !== String([...calls.keys()])) {
    throw new Error('the order of a together step must hold each index of its calls once')
  }
}

export class Harness {
  #stores = new Map()
  #module
  #root
  #isSetUp = false
  #helloStores = []
  #secondThread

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
      await this.#setUp()
      if (request.hello !== undefined) return JSON.stringify({ id, hello: await this.#hello(request.hello) })
      return `{"id":${id},"replies":[${await this.#run(request.stores)}]}`
    } catch (error) {
      return JSON.stringify({ id, fault: error.message, party: error.party })
    }
  }

  /** `onProgress` is called for each leftover store that has been dealt with. */
  async closeAll(onProgress) {
    for (const store of this.#stores.values()) await store.release()
    for (const name of mayDestroyLeftovers(this.#root) ? storesIn(this.#root) : []) {
      await this.#setUp()
      await this.#store(name).destroy().catch(console.error)
      onProgress()
    }
    await (await this.#secondThread)?.call('tearDown').catch(console.error)
    if (this.#isSetUp) await this.#module.tearDown().catch(console.error)
  }

  async #setUp() {
    if (this.#isSetUp) return
    if (this.#module.failure) throw this.#module.failure
    try {
      await this.#module.setUp()
    } catch (error) {
      throw startFailure('setUpProcess failed', error)
    }
    this.#isSetUp = true
  }

  #store(name) {
    const serve = (method, folder, ...details) => this.#store(path.basename(folder))[method](...details)
    const second = () => (this.#secondThread ??= startSecondThread(this.#module.file, serve))
    if (!this.#stores.has(name)) {
      this.#stores.set(name, new Store(this.#module, path.join(this.#root, name), { second }))
    }
    return this.#stores.get(name)
  }

  async #hello(greeting) {
    if (greeting?.wire !== WIRE_VERSION)
      throw new Error(`this harness speaks wire version ${WIRE_VERSION} only`)
    forbidDestroyingLeftovers(this.#root)
    const name = `hello-${randomUUID()}`
    const scratch = this.#store(name)
    try {
      const provider = await scratch.open({ budgets: roomyBudgets() })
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
      throw startFailure('the factory failed', error)
    } finally {
      if (scratch.hasOwnDestroy) this.#helloStores.push(name)
      await (scratch.hasOwnDestroy ? scratch.release() : scratch.destroy())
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
      const store = this.#store(name)
      replies.push(await store.run(calls))
      if (store.isIdle) this.#stores.delete(name)
    }
    while (this.#helloStores.length > 0 && mayDestroyLeftovers(this.#root)) {
      await this.#store(this.#helloStores.pop()).destroy().catch(console.error)
    }
    return replies.join(',')
  }
}
