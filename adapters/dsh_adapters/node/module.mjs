// Loads a store's module.

import path from 'node:path'
import { pathToFileURL } from 'node:url'
import './clock.mjs'

const isFunction = (value) => typeof value === 'function'

/** `breach` is why dsh-memento's runner could not use it. */
export async function loadModule(file) {
  const loaded = await import(pathToFileURL(file).href)
  const direct = [loaded.makeProvider, loaded.default].find(isFunction)
  // Those exports of a CommonJS module that Node cannot see by name are under `default`.
  const nested = [loaded.default?.makeProvider, loaded.default?.default].find(isFunction)
  if (!direct && !nested) {
    throw new Error(`${file} must export a function makeProvider(options), by that name or as its default`)
  }
  const hook = (name) => async () => void (await (loaded[name] ?? loaded.default?.[name])?.())
  return {
    file,
    setUp: hook('setUpProcess'),
    tearDown: hook('tearDownProcess'),
    name: path.basename(file),
    factory: direct ?? nested,
    capabilities: loaded.capabilities ?? loaded.default?.capabilities,
    breach: direct ? undefined : 'the factory is inside the default export, and is not itself exported',
  }
}
