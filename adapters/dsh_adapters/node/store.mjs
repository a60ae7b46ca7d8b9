// One named store: its folder, its open providers and the calls made on them.

import { existsSync, mkdirSync, rmSync } from 'node:fs'
import path from 'node:path'
import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises'
import { declarationOf } from './claims.mjs'
import { shiftClock } from './clock.mjs'
import { Convention, isThenable } from './convention.mjs'
import { encode, encodeError, plain } from './encode.mjs'
import { Fault, folderFault } from './fault.mjs'
import { damage, holdsData } from './files.mjs'
import { ScriptedGate } from './gate.mjs'
import { HOSTED, Remarked } from './hosted.mjs'
import { allowDestroyingLeftovers, mayDestroyLeftovers } from './leftovers.mjs'
import { ARGUMENTS, converterFrom, methodFor } from './methods.mjs'
import { Reuse } from './reuse.mjs'
import { Schedule, sharedState } from './together.mjs'

const OWN_OPS = 'open close destroy sleep clock damage together formats.register formats.dispose'.split(' ')
const SKIPPED = Symbol('skipped')

// For a store that the harness opens by itself, since a factory may be unable to do without budgets.
export function roomyBudgets() {
  const limits = { userGlobal: 100_000, workspace: 100_000 }
  return { user: { ...limits }, agent: { ...limits } }
}

export const isKnownOp = (op) => ARGUMENTS.has(op) || OWN_OPS.includes(op)

export class Store {
  // For each handle: the provider, whether its claims are inferred, and its Convention if it is held to that.
  #opened = new Map()
  #disposers = new Map()
  #reuse = new Reuse()
  #gate = new ScriptedGate((calls) => this.run(calls), this.#reuse)
  #clockShift = 0
  // The newest provider that has a `destroy` method.
  #destroyable
  // The other thread, while it has a provider of this store, and the handle of that provider.
  #peer
  #peerHandle
  #secondThread
  #module
  #folder
  #dbPath

  /** On the main thread, `second` gives the second thread if there can be one. There, `main` leads back. */
  constructor(module, folder, { second, main } = {}) {
    this.#module = module
    this.#folder = folder
    this.#dbPath = path.join(folder, 'memory.db')
    this.#secondThread = second
    this.#peer = main
    this.#peerHandle = main ? 0 : 1
  }

  /** Whether all that there is to know about this store is on disk. */
  get isIdle() {
    const holds = [this.#opened.size, this.#disposers.size, this.#reuse.hasChanges, this.#clockShift]
    return ![...holds, this.#destroyable, this.#peer].some(Boolean)
  }

  /** Run calls in order, and give the list of their replies as JSON text. */
  async run(calls) {
    const replies = []
    for (const call of calls) replies.push(await this.reply(call))
    return `[${replies.join(',')}]`
  }

  /** Make one call, on the thread that has its provider. */
  reply(call, clockShift = this.#clockShift) {
    shiftClock((this.#clockShift = clockShift))
    if (call.op === 'together') return this.#together(call)
    if (call.op === 'open' && call.handle === 1 && this.#secondThread) return this.#openSecond(call)
    if (this.#isAtPeer(call)) return this.#askPeer('reply', call)
    return this.#reply(this.#gate.begin(call))
  }

  /** This thread's part of a `together` step: a reply for each of its own calls, and null for the others. */
  async share(step, state, clockShift) {
    shiftClock((this.#clockShift = clockShift))
    const schedule = new Schedule(step, state)
    const own = step.calls.map((call, at) => !this.#isAtPeer(call) && this.#gate.begin(call, schedule.turn(at)))
    const closes = step.close && !this.#isAtPeer(step)
    const [replies] = await Promise.all([
      this.#gate.together(own, (running) => (running ? this.#reply(running) : null)),
      schedule.follow(this.#peerHandle, closes ? () => this.close(step.handle).catch(() => {}) : undefined),
    ])
    return replies
  }

  async open({ handle = 0, budgets, gate }, complain = () => {}) {
    await this.close(handle).catch(console.error)
    try {
      mkdirSync(this.#folder, { recursive: true })
    } catch (error) {
      throw folderFault(path.dirname(this.#folder), error)
    }
    const options = { name: path.basename(this.#folder), dbPath: this.#dbPath }
    if (budgets !== undefined) options.budgets = budgets
    if (gate !== false) options.gate = this.#gate.ask
    const { factory } = this.#module
    const returned = factory(options)
    const provider = await returned
    if (Object(provider) !== provider) throw new Error(`the factory returned ${provider}, not a provider`)
    if (typeof provider.destroy === 'function') this.#destroyable = provider
    const declared = declarationOf(provider, this.#module)
    const isHeld = !provider[HOSTED] && (declared === null || declared.includes?.('javascript'))
    const convention = isHeld ? new Convention(provider) : null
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
    this.#reuse.undo()
    shiftClock((this.#clockShift = 0))
    if (this.#secondThread) await this.#releaseSecond()
  }

  /** Whether the provider keeps something that removing the folder would leave behind. */
  get hasOwnDestroy() {
    return this.#destroyable !== undefined
  }

  async destroy() {
    const root = path.dirname(this.#folder)
    // A process that has since been killed may have opened it.
    if (!this.#destroyable && mayDestroyLeftovers(root) && existsSync(this.#folder)) {
      await this.open({ budgets: roomyBudgets() }).catch(console.error)
    }
    await this.release()
    const provider = this.#destroyable
    this.#destroyable = undefined
    try {
      if (provider) allowDestroyingLeftovers(root)
      await provider?.destroy()
    } finally {
      this.#removeFolder()
    }
  }

  #removeFolder() {
    try {
      rmSync(this.#folder, { recursive: true, force: true })
    } catch {
      // Windows keeps a file that the store left open. It goes with the run's folder.
    }
  }

  #isAtPeer({ handle = 0 }) {
    return this.#peer !== undefined && handle === this.#peerHandle
  }

  #askPeer(method, ...details) {
    return this.#peer.call(method, this.#folder, ...details, this.#clockShift)
  }

  async #openSecond(call) {
    await this.close(1).catch(console.error)
    this.#peer = (await this.#secondThread()) ?? undefined
    const reply = this.#peer && (await this.#askPeer('reply', call))
    if (reply && 'result' in JSON.parse(reply)) return reply
    await this.#releaseSecond()
    return this.#reply(this.#gate.begin(call))
  }

  async #releaseSecond() {
    if (this.#peer) await this.#askPeer('release')
    this.#peer = undefined
  }

  async #together(step) {
    const state = sharedState(step)
    const isShared = [step, ...step.calls].some((call) => this.#isAtPeer(call))
    const [theirs, ours] = await Promise.all([
      isShared && this.#askPeer('share', step, state),
      this.share(step, state, this.#clockShift),
    ])
    return `{"result":[${ours.map((reply, at) => reply ?? theirs[at]).join(',')}]}`
  }

  // Each reply becomes text as soon as it is made, before a later call can change the objects in it.
  async #reply(running) {
    const { call, turn } = running
    if (turn?.isRead) await turn.hold()
    const convention = this.#opened.get(call.handle ?? 0)?.convention
    let result, outcome, breach, remarks
    const complain = (text) => (breach ??= text)
    try {
      result = this.#perform(call, complain, !turn)
      if (isThenable(result)) result = await result
      if (result instanceof Remarked) {
        remarks = result.remarks
        result = result.unwrap()
      }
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
    if (call.reuse) this.#reuse.change(...(call.reuse === 'input' ? [call.input, call.write] : [result]))
    turn?.end()
    if (convention?.isTimingRecall) complain(await nextTurn().then(() => convention.lateRecall()))
    for (const name in remarks) outcome += `,"${name}":${encode(remarks[name])}`
    if (breach) outcome += `,"javascript":${encode(breach)}`
    const approvals = this.#gate.end(running)
    if (approvals.length === 0) return `{${outcome}}`
    return `{${outcome},"approvals":[${(await Promise.all(approvals)).join(',')}]}`
  }

  #perform(call, complain, isAlone) {
    const { op, handle = 0 } = call
    if (op === 'open') return this.open(call, complain).then(() => null)
    if (op === 'destroy') return this.destroy()
    if (op === 'sleep') return sleep(call.ms)
    if (op === 'clock') return shiftClock((this.#clockShift += call.ms))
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
    complain(convention?.returned(call, result, isAlone))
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
