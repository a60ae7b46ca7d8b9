// When the gates of a `together` step open.
//
// Its calls may be on two threads. Their state is in shared memory and each thread follows the schedule for
// its own gates, so a store that blocks one thread cannot keep the other's gates shut.

import { CORE_READS } from './methods.mjs'

const [PROGRESS, BEAT, GO, FIRST_CALL] = [0, 1, 2, 3]
const [ASKED, FINISHED] = [1, 2]
const LONGEST_MEETING_MS = 100
// The other thread answers this quickly only while it has a CPU.
const PROMPT_MS = 0.02

/** The last slot is for `close`. */
export const sharedState = ({ calls }) =>
  new Int32Array(new SharedArrayBuffer(Int32Array.BYTES_PER_ELEMENT * (FIRST_CALL + calls.length + 1)))

export class Schedule {
  #step
  #state
  #openers = new Map()

  constructor(step, state) {
    this.#step = step
    this.#state = state
  }

  /** The turn of a call on this thread. A write holds at the gate, and a read before it starts. */
  turn(index) {
    const opened = new Promise((resolve) => this.#openers.set(index, resolve))
    return {
      isRead: this.#isRead(index),
      hold: () => (this.#note(index, ASKED), opened),
      end: () => this.#note(index, FINISHED),
    }
  }

  /** `close` is given on the thread of the provider to close. `side` is 0 on one thread and 1 on the other. */
  async follow(side, close) {
    const { calls, order } = this.#step
    const all = [...calls.keys()]
    const haveMet = await this.#waitFor(all, ASKED | FINISHED)
    const closing = close?.().finally(() => this.#note(calls.length, FINISHED))
    if (this.#step.close) await this.#waitFor([calls.length], FINISHED)
    for (const index of order ?? []) {
      this.#openers.get(index)?.()
      if (this.#has(index, ASKED) && !this.#isRead(index)) await this.#waitFor([index], FINISHED)
    }
    const asking = all.filter((index) => this.#has(index, ASKED))
    if (!order && haveMet && new Set(asking.map((index) => this.#openers.has(index))).size === 2) this.#meet(side)
    const firstWrite = all.findIndex((index) => !this.#isRead(index))
    for (const [index, open] of this.#openers) if (index < firstWrite || !this.#isRead(index)) open()
    // An answer takes one more step to reach the store than the start of a read does.
    await null
    for (const open of this.#openers.values()) open()
    await closing
  }

  #isRead(index) {
    return CORE_READS.includes(this.#step.calls[index].op)
  }

  #has(index, stages) {
    return (Atomics.load(this.#state, FIRST_CALL + index) & stages) !== 0
  }

  #note(index, stage) {
    Atomics.or(this.#state, FIRST_CALL + index, stage)
    Atomics.add(this.#state, PROGRESS, 1)
    Atomics.notify(this.#state, PROGRESS)
  }

  /** Whether these calls all reached one of the stages before `waitMs` passed with no progress. */
  async #waitFor(indexes, stages) {
    for (;;) {
      const progress = Atomics.load(this.#state, PROGRESS)
      if (indexes.every((index) => this.#has(index, stages))) return true
      const { value } = Atomics.waitAsync(this.#state, PROGRESS, progress, this.#step.waitMs)
      if ((await value) === 'timed-out') return false
    }
  }

  /** Spin until both threads are running, so that they go on within microseconds of each other. */
  #meet(side) {
    const deadline = performance.now() + LONGEST_MEETING_MS
    let lastBeat = -Infinity
    for (let now; !Atomics.load(this.#state, GO) && (now = performance.now()) < deadline; ) {
      if (Atomics.load(this.#state, BEAT) % 2 !== side) continue
      if (now - lastBeat < PROMPT_MS) break
      lastBeat = now
      Atomics.add(this.#state, BEAT, 1)
    }
    Atomics.store(this.#state, GO, 1)
  }
}
