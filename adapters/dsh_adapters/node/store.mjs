// One named store: its folder, its open providers and the calls made on them.

import { mkdirSync, rmSync } from 'node:fs'
import path from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { encode, encodeError } from './encode.mjs'
import { damage, filesIn } from './files.mjs'
import { ScriptedGate } from './gate.mjs'
import { ARGUMENTS, callMethod, converterFrom, methodFor } from './methods.mjs'

const OWN_OPS = ['open', 'close', 'destroy', 'sleep', 'damage', 'formats.register', 'formats.dispose']
const SKIPPED = Symbol('skipped')

export const isKnownOp = (op) => ARGUMENTS.has(op) || OWN_OPS.includes(op)

export class Store {
  #providers = new Map()
  #disposers = new Map()
  #gate = new ScriptedGate((calls) => this.run(calls))
  #factory
  #folder

  constructor(factory, folder) {
    this.#factory = factory
    this.#folder = folder
  }

  /** Whether all that there is to know about this store is on disk. */
  get isIdle() {
    return this.#providers.size === 0 && this.#disposers.size === 0
  }

  /** Run calls in order, and give the list of their replies as JSON text. */
  async run(calls) {
    const replies = []
    for (const call of calls) replies.push(await this.#reply(call))
    return `[${replies.join(',')}]`
  }

  async open({ handle = 0, budgets, gate }) {
    await this.#close(handle).catch(console.error)
    mkdirSync(this.#folder, { recursive: true })
    const options = { dbPath: path.join(this.#folder, 'memory.db') }
    if (budgets !== undefined) options.budgets = budgets
    if (gate !== false) options.gate = this.#gate.ask
    const factory = this.#factory
    const provider = await factory(options)
    if (Object(provider) !== provider) throw new Error(`the factory returned ${provider}, not a provider`)
    this.#providers.set(handle, provider)
    return provider
  }

  /** Dispose of converters and close providers. One that fails must not keep the others open. */
  async release() {
    const closers = [...this.#providers.keys()].map((handle) => () => this.#close(handle))
    for (const step of [...this.#disposers.values(), ...closers]) {
      try {
        await step()
      } catch (error) {
        console.error(error)
      }
    }
    this.#disposers.clear()
  }

  async destroy() {
    await this.release()
    try {
      rmSync(this.#folder, { recursive: true, force: true })
    } catch {
      // Windows keeps a file that the store left open. It goes with the run's folder.
    }
  }

  // Each reply becomes text as soon as it is made, before a later call can change the objects in it.
  async #reply(call) {
    const running = this.#gate.begin(call)
    let outcome
    let complaint = ''
    try {
      let result = this.#perform(call, (text) => (complaint = `,"javascript":${encode(text)}`))
      if (typeof result?.then === 'function') result = await result
      outcome = result === SKIPPED ? '"skipped":true' : `"result":${encode(result ?? null)}`
    } catch (error) {
      outcome = `"error":${encodeError(error)}`
    }
    const approvals = this.#gate.end(running)
    if (approvals.length === 0) return `{${outcome}${complaint}}`
    return `{${outcome}${complaint},"approvals":[${(await Promise.all(approvals)).join(',')}]}`
  }

  #perform(call, complain) {
    const { op, handle = 0 } = call
    if (op === 'open') return this.open(call).then(() => null)
    if (op === 'destroy') return this.destroy()
    if (op === 'sleep') return sleep(call.ms)
    if (op === 'damage') return damage(this.#folder, call.from, call.to)
    const provider = this.#providers.get(handle)
    if (provider === undefined) return SKIPPED
    if (op === 'close') return this.#close(handle).then(() => this.#claimsShownInUse())
    if (op === 'formats.register') return this.#register(provider, call)
    if (op === 'formats.dispose') return this.#dispose(call.key)
    return callMethod(provider, call, complain)
  }

  async #close(handle) {
    const provider = this.#providers.get(handle)
    this.#providers.delete(handle)
    await provider?.close?.()
  }

  #claimsShownInUse() {
    return filesIn(this.#folder).length > 0 ? { capabilities: ['persistence', 'damage', 'restart'] } : null
  }

  async #register(provider, { key, converter }) {
    this.#disposers.set(key, await methodFor(provider, 'formats.register')(converterFrom(converter)))
  }

  async #dispose(key) {
    if (!this.#disposers.has(key)) return SKIPPED
    const disposer = this.#disposers.get(key)
    await disposer()
  }
}
