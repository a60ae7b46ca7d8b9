// Calls between the main thread and the one that holds second providers. Each side can call the other.

import { Worker } from 'node:worker_threads'
import { Fault } from './fault.mjs'

export class Peer {
  #port
  #waiting = new Map()
  #count = 0

  /** `serve` answers the other side's calls. */
  constructor(port, serve) {
    this.#port = port
    port.on('message', async ({ id, request, value, fault }) => {
      if (request) {
        try {
          port.postMessage({ id, value: await serve(...request) })
        } catch (error) {
          port.postMessage({ id, fault: error.message })
        }
      } else {
        const { resolve, reject } = this.#waiting.get(id)
        this.#waiting.delete(id)
        if (fault === undefined) resolve(value)
        else reject(new Fault(fault))
      }
    })
  }

  call(...request) {
    return new Promise((resolve, reject) => {
      this.#waiting.set(++this.#count, { resolve, reject })
      this.#port.postMessage({ id: this.#count, request })
    })
  }
}

/** A thread that has loaded the module again, or null if the module cannot be loaded there. */
export async function startSecondThread(file, serve) {
  const worker = new Worker(new URL('second_thread.mjs', import.meta.url), {
    workerData: { file },
    argv: process.argv.slice(2),
  })
  const peer = new Peer(worker, serve)
  const failed = new Promise((_, reject) => worker.once('error', reject).once('exit', reject))
  try {
    await Promise.race([peer.call('load'), failed])
  } catch {
    await worker.terminate()
    return null
  }
  // From here on, a crash or an exit of the store ends the process, as it does on the main thread.
  worker.removeAllListeners('error').on('exit', (status) => process.exit(status))
  return peer
}
