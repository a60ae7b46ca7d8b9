// The gate that a store is given. It follows the script of the call that is asking.

import { AsyncLocalStorage } from 'node:async_hooks'
import { setImmediate as nextTurn } from 'node:timers/promises'
import { isDeepStrictEqual } from 'node:util'
import { encode } from './encode.mjs'

const DEFAULT_SCRIPT = { outcome: 'allowed-once' }

/** The value of `work`, or undefined once `ms` have passed. */
function within(ms, work) {
  let timer
  const expiry = new Promise((resolve) => (timer = setTimeout(resolve, ms)))
  return Promise.race([work, expiry]).finally(() => clearTimeout(timer))
}

export class ScriptedGate {
  #running = []
  #runCalls
  #reuse
  #current = new AsyncLocalStorage()

  constructor(runCalls, reuse) {
    this.#runCalls = runCalls
    this.#reuse = reuse
  }

  /** `turn` is the call's place in a `together` step. */
  begin(call, turn) {
    // The store may change `write`, and so may this harness.
    const sent = turn && structuredClone(call.write)
    const running = { call, turn, sent, script: call.gate || DEFAULT_SCRIPT, approvals: [] }
    this.#running.push(running)
    return running
  }

  /** Run `work` for each call at once, and remember on whose behalf the store is running. */
  together(calls, work) {
    return Promise.all(calls.map((running) => this.#current.run(running, work, running)))
  }

  /** The call's approvals as JSON text. One that made calls is a promise, settled when they have. */
  end(running) {
    this.#running.splice(this.#running.indexOf(running), 1)
    return running.approvals
  }

  ask = async (payload, write) => {
    const running = this.#asking(write)
    if (running === undefined) return 'unavailable'
    const { call, turn, script, approvals } = running
    const seen = `"payload":${encode(payload ?? null)},"write":${encode(write ?? null)}`
    if (script.during === undefined || approvals.length > 0) {
      approvals.push(`{${seen}}`)
    } else {
      // A real approver takes time, so the store first gets to do all that it does without the answer.
      const work = nextTurn().then(() => this.#runCalls(script.during))
      const waited = script.waitMs === undefined ? work : within(script.waitMs, work)
      const record = (replies) =>
        `{${seen},${replies === undefined ? '"blocked":true' : `"during":${replies}`}}`
      approvals.push(work.then(() => waited).then(record))
      await waited
    }
    if (turn) await turn.hold()
    if (call.reuse) this.#reuse.change(...(call.reuse === 'input' ? [call.input, call.write] : [payload]))
    if (script.throws) throw new Error('the gate failed, as scripted')
    return script.outcome
  }

  /** A store may ask in any order, so the identity or else the value of `write` says who is asking. */
  #asking(write) {
    const same = write !== undefined && this.#running.findLast(({ call }) => call.write === write)
    if (same) return same
    const copy = JSON.parse(encode(write ?? null))
    const writes = this.#running.filter(({ call }) => 'write' in call)
    const equal = writes.filter(({ call, sent }) => isDeepStrictEqual(sent ?? call.write, copy))
    const waiting = (equal.length ? equal : writes).filter(({ turn, approvals }) => turn && !approvals.length)
    const own = this.#current.getStore()
    return waiting.includes(own) ? own : (waiting[0] ?? equal.at(-1) ?? this.#running.at(-1))
  }
}
