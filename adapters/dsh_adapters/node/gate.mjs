// The gate that a store is given. It follows the script of the call that is asking.

import { setImmediate as nextTurn } from 'node:timers/promises'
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

  constructor(runCalls) {
    this.#runCalls = runCalls
  }

  begin(call) {
    const running = { write: call.write, script: call.gate || DEFAULT_SCRIPT, approvals: [] }
    this.#running.push(running)
    return running
  }

  /** The call's approvals as JSON text. One that made calls is a promise, settled when they have. */
  end(running) {
    this.#running.splice(this.#running.indexOf(running), 1)
    return running.approvals
  }

  ask = async (payload, write) => {
    // `write` tells overlapping calls apart. If the store passed a copy, the newest call is the one asking.
    const running = this.#running.findLast((call) => call.write === write) ?? this.#running.at(-1)
    if (running === undefined) return 'unavailable'
    const { script, approvals } = running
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
    if (script.throws) throw new Error('the gate failed, as scripted')
    return script.outcome
  }
}
