// Stores that the suite has not destroyed: that of hello, and those that a restart or an interrupt left.
//
// A provider's `destroy` deletes data that may be a user's own, if the factory is wired to it. The suite
// sends its first `destroy` only after it has found the stores empty and apart, so leftovers wait for that.
// A file records it, since the process may be killed and started again.

import { existsSync, readdirSync, rmSync, writeFileSync } from 'node:fs'
import path from 'node:path'

// A name becomes a folder, so it must not be able to spell a path.
export const STORE_NAME = /^[a-z0-9-]{1,64}$/
const marker = (root) => path.join(root, '.destroy-leftovers')

export const mayDestroyLeftovers = (root) => existsSync(marker(root))
export const forbidDestroyingLeftovers = (root) => rmSync(marker(root), { force: true })

export function allowDestroyingLeftovers(root) {
  try {
    writeFileSync(marker(root), '')
  } catch {
    // The leftovers then stay, which loses nothing.
  }
}

export const storesIn = (root) =>
  readdirSync(root, { withFileTypes: true })
    .filter((item) => item.isDirectory() && STORE_NAME.test(item.name))
    .map((item) => item.name)
