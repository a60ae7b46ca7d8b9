// Stands in for the agent loop: turns each writer into an agent with a real session, and opens its turns.

import { randomUUID } from 'node:crypto'
import { Fault } from '../fault.mjs'

/** A writer for a call that names none. It has no preset and no directory. */
export const someone = () => ({ agent: { session: { id: `session-${randomUUID()}` } } })

export const hasSession = (write) => typeof write?.agent?.session?.id === 'string'

export class Agents {
  #ctx
  // By a writer's JSON: its session, the number of its turns, and how many calls are in the current one.
  #states = new Map()
  // By session id: the writer that holds it in the host, and how to take its session out.
  #entered = new Map()
  #writes = new WeakMap()

  constructor(ctx) {
    this.#ctx = ctx
  }

  /** Each call gets an agent object of its own, which tells whose approval request is whose. */
  agentFor(write) {
    const { session } = this.#stateOf(write)
    const options = { provider: 'no-provider', model: 'no-model' }
    const agent = { ...write.agent, id: session.id, session, options, ctx: this.#ctx, inject() {} }
    this.#writes.set(agent, write).set(session, write)
    return agent
  }

  /** The `write` of the call that this agent came from. */
  writeOf(agent) {
    return this.#writes.get(agent) ?? this.#writes.get(agent?.session) ?? null
  }

  /** Run `work(agent)` in a turn, as a model's tool call is. Give how it ended, and what the session logged. */
  async inTurn(write, work) {
    const [state, agent] = [this.#stateOf(write), this.agentFor(write)]
    const { session } = state
    if (state.calls++ === 0) session.append('turn/start', { turn: ++state.turns })
    const log = []
    state.logs.add(log)
    const [settled] = await Promise.allSettled([work(agent)])
    state.logs.delete(log)
    if (--state.calls === 0) session.append('turn/end', { turn: state.turns, reason: { kind: 'completed' } })
    return { settled, log }
  }

  /** The writer's state, with its session live in the host. What goes wrong here is not the plugin's fault. */
  #stateOf(write) {
    const [key, { id }] = [JSON.stringify(write.agent.session), write.agent.session]
    // A case may give two writers one session id, and the host holds one session for each id.
    const holder = this.#entered.get(id)
    if (holder?.key === key) return this.#states.get(key)
    try {
      holder?.leave()
      const state = this.#states.get(key) ?? this.#newState(write.agent.session)
      this.#states.set(key, state)
      this.#entered.set(id, { key, leave: this.#ctx.sessions.enter(state.session) })
    } catch (error) {
      throw new Fault(`the host would not start the session ${key}: ${error.message}`)
    }
    this.#ctx.sessions.announce(this.#states.get(key).session)
    return this.#states.get(key)
  }

  #newState({ id, header, approvalPolicy }) {
    const session = this.#ctx.sessions.prepare(id)
    // Set afterwards, because the host would refuse a directory that is written for another system.
    session.header = Object.freeze({ ...session.header, ...header })
    if (approvalPolicy !== undefined) session.append('approval/policy', { policy: approvalPolicy })
    const logs = new Set()
    const append = session.append.bind(session)
    session.append = (...parts) => {
      const event = append(...parts)
      if (event.type.startsWith('approval/'))
        for (const log of logs) log.push({ type: event.type, ...event.data })
      return event
    }
    return { session, logs, turns: 0, calls: 0 }
  }
}
