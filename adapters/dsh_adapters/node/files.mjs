// Finds and damages the files in a store's own folder.

import { existsSync, lstatSync, readdirSync, readFileSync, writeFileSync } from 'node:fs'
import path from 'node:path'

const BLOCK = 4096
const LEAST_GARBAGE = 512
const GARBAGE = Buffer.from([0xff, 0xfe, 0xc0, 0xde])

/** Regular files at any depth. A symbolic link is neither file nor folder here, so none is followed. */
function filesIn(folder) {
  if (!existsSync(folder)) return []
  return readdirSync(folder, { withFileTypes: true }).flatMap((item) => {
    const place = path.join(folder, item.name)
    if (item.isDirectory()) return filesIn(place)
    return item.isFile() ? [place] : []
  })
}

/** Whether this is a file that is not empty, or a folder with such a file. */
export function holdsData(place) {
  const found = lstatSync(place, { throwIfNoEntry: false })
  if (found?.isDirectory()) return filesIn(place).some(holdsData)
  return Boolean(found?.isFile() && found.size > 0)
}

/** The bytes with the part between two fractions of their length overwritten. */
function damaged(bytes, from, to) {
  if (from === 0 && to === 1) return Buffer.alloc(Math.max(bytes.length, LEAST_GARBAGE), GARBAGE)
  const blocks = Math.floor(bytes.length / BLOCK)
  if (blocks < 3) return bytes
  const first = Math.min(Math.max(1, Math.floor(from * blocks)), blocks - 1)
  const end = Math.max(first + 1, Math.ceil(to * blocks))
  return Buffer.from(bytes).fill(GARBAGE, first * BLOCK, end * BLOCK)
}

/** Damage each file, and return how many changed. */
export function damage(folder, from, to) {
  let changed = 0
  for (const file of filesIn(folder)) {
    const before = readFileSync(file)
    const after = damaged(before, from, to)
    if (after.equals(before)) continue
    writeFileSync(file, after)
    changed++
  }
  return changed
}
