// Imports a plugin, its optional settings module, and the host's packages from the plugin's node_modules.

import { existsSync, readFileSync, statSync } from 'node:fs'
import { createRequire } from 'node:module'
import path from 'node:path'
import { pathToFileURL } from 'node:url'

export const SETTINGS = 'dsh-conformance.mjs'
const CONDITIONS = ['.', 'node', 'import', 'default']

const load = (file) => import(pathToFileURL(file).href)

/** The file that `import` takes from an `exports` map. Node resolves only for `require` on another's behalf. */
function exported(target) {
  if (typeof target !== 'object' || target === null) return target
  const choices = Object.entries(target).filter(([key]) => Array.isArray(target) || CONDITIONS.includes(key))
  return choices.map(([, choice]) => exported(choice)).find(Boolean)
}

/** `place` is a package's folder or an entry module. */
export async function loadPlugin(place) {
  const isPackage = statSync(place).isDirectory()
  const folder = isPackage ? place : path.dirname(place)
  const manifestFile = path.join(folder, 'package.json')
  // TextDecoder drops a byte order mark, as npm and Node do.
  const manifest = isPackage ? JSON.parse(new TextDecoder().decode(readFileSync(manifestFile))) : {}
  const { resolve } = createRequire(manifestFile)
  // The settings come first, since they may set variables that the plugin reads as it loads.
  const settings = existsSync(path.join(folder, SETTINGS)) ? await load(path.join(folder, SETTINGS)) : {}
  const module = await load(isPackage ? resolve(path.join(folder, exported(manifest.exports) ?? '/')) : place)
  const plugin = module.default ?? module
  return {
    plugin,
    name: manifest.name ?? plugin.name ?? path.basename(place),
    version: manifest.version,
    settings,
    hostPackage: (name) => load(resolve(`@deepseek-ai/${name}`)),
  }
}
