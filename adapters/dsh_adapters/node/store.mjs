// One named store: its folder, its open providers and the calls made on them.

import { mkdirSync, rmSync } from 'node:fs'
import path from 'node:path'
import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises'
import { declarationOf } from './claims.mjs'
import { Convention, isThenable } from './convention.mjs'
import { encode, encodeError, plain } from './encode.mjs'
import { Fault, folderFault } from './fault.mjs'
import { damage, holdsData } from './files.mjs'
import { ScriptedGate } from './gate.mjs'
import { ARGUMENTS, converterFrom, methodFor } from './methods.mjs'

const OWN_OPS = ['open', 'close', 'destroy', 'sleep', 'damage', 'formats.register', 'formats.dispose']
const SKIPPED = Symbol('skipped')

export const isKnownOp = (op) => ARGUMENTS.has(op) || OWN_OPS.includes(op)

export class Store {
  // For each handle: the provider, whether its claims are inferred, and its Convention if it is held to that.
  #opened = new Map()
  #disposers = new Map()
  #gate = new ScriptedGate((calls) => this.run(calls))
  #module
  #folder
  #dbPath

  constructor(module, folder) {
    this.#module = module
    this.#folder = folder
    this.#dbPath = path.join(folder, 'memory.db')
  }

  /** Whether all that there is to know about this store is on disk. */
  get isIdle() {
    return this.#opened.size === 0 && this.#disposers.size === 0
  }

  /** Run calls in order, and give the list of their replies as JSON text. */
  async run(calls) {
    const replies = []
    for (const call of calls) replies.push(await this.#reply(call))
    return `[${replies.join(',')}]`
  }

  async open({ handle = 0, budgets, gate }, complain = () => {}) {
    await this.close(handle).catch(console.error)
    try {
      mkdirSync(this.#folder, { recursive: true })
    } catch (error) {
      throw folderFault(path.dirname(this.#folder), error)
    }
    const options = { dbPath: this.#dbPath }
    if (budgets !== undefined) options.budgets = budgets
    if (gate !== false) options.gate = this.#gate.ask
    const { factory } = this.#module
    const returned = factory(options)
    const provider = await returned
    if (Object(provider) !== provider) throw new Error(`the factory returned ${provider}, not a provider`)
    const declared = declarationOf(provider, this.#module)
    const convention = declared === null || declared.includes?.('javascript') ? new Convention(provider) : null
    this.#opened.set(handle, { provider, infers: declared === null, convention })
    if (convention) {
      complain(isThenable(returned) ? 'the factory returned a promise, not a provider' : this.#module.breach)
    }
    return provider
  }

  async close(handle = 0) {
    const provider = this.#opened.get(handle)?.provider
    this.#opened.delete(handle)
    await provider?.close?.()
  }

  /** Dispose of converters and close providers. One that fails must not keep the others open. */
  async release() {
    const closers = [...this.#opened.keys()].map((handle) => () => this.close(handle))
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
    const convention = this.#opened.get(call.handle ?? 0)?.convention
    let outcome, breach
    const complain = (text) => (breach ??= text)
    try {
      let result = this.#perform(call, complain)
      if (isThenable(result)) result = await result
      if (result === SKIPPED) {
        outcome = '"skipped":true'
      } else {
        const json = plain((result ??= null))
        outcome = `"result":${JSON.stringify(json)}`
        complain(convention?.settled(call, result, json))
      }
    } catch (error) {
      if (error instanceof Fault) throw error
      outcome = `"error":${encodeError(error)}`
      if (error?.details) complain(convention?.settled(call, error.details, plain(error.details)))
    }
    if (convention?.isTimingRecall) complain(await nextTurn().then(() => convention.lateRecall()))
    if (breach) outcome += `,"javascript":${encode(breach)}`
    const approvals = this.#gate.end(running)
    if (approvals.length === 0) return `{${outcome}}`
    return `{${outcome},"approvals":[${(await Promise.all(approvals)).join(',')}]}`
  }

  #perform(call, complain) {
    const { op, handle = 0 } = call
    if (op === 'open') return this.open(call, complain).then(() => null)
    if (op === 'destroy') return this.destroy()
    if (op === 'sleep') return sleep(call.ms)
    if (op === 'damage') return this.#damage(call)
    if (!this.#opened.has(handle)) return SKIPPED
    const { provider, infers, convention } = this.#opened.get(handle)
    if (op === 'close') {
      const claims = () => (infers && holdsData(this.#dbPath) ? { capabilities: ['persistence'] } : null)
      return this.close(handle).then(claims)
    }
    if (op === 'formats.register') return this.#register(provider, call)
    if (op === 'formats.dispose') return this.#dispose(call.key)
    const method = methodFor(provider, op)
    let result
    try {
      result = method(...ARGUMENTS.get(op).map((member) => call[member]))
    } catch (error) {
      complain(convention?.threw(call))
      throw error
    }
    complain(convention?.returned(call, result))
    return result
  }

  #damage({ from, to }) {
    try {
      return { files: damage(this.#folder, from, to) }
    } catch (error) {
      throw ['ENOSPC', 'EDQUOT'].includes(error.code) ? folderFault(path.dirname(this.#folder), error) : error
    }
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
