// The thread that holds each store's second provider, so that two writers really run in parallel.

import { parentPort, workerData } from 'node:worker_threads'
import { loadModule } from './module.mjs'
import { Peer } from './peer.mjs'
import { Store } from './store.mjs'

const stores = new Map()
let module

const main = new Peer(parentPort, async (method, folder, ...details) => {
  if (method === 'load') {
    module = await loadModule(workerData.file)
    return module.setUp()
  }
  if (method === 'tearDown') return module.tearDown()
  if (!stores.has(folder)) stores.set(folder, new Store(module, folder, { main }))
  const store = stores.get(folder)
  if (method === 'release') stores.delete(folder)
  return store[method](...details)
})
