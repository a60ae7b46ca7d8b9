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

/** Overwrite the part of each file between two fractions of its length. */
export function damage(folder, from, to) {
  for (const file of filesIn(folder)) {
    const bytes = readFileSync(file)
    const blocks = Math.floor(bytes.length / BLOCK)
    if (from === 0 && to === 1) {
      writeFileSync(file, Buffer.alloc(Math.max(bytes.length, LEAST_GARBAGE), GARBAGE))
    } else if (blocks >= 3) {
      const first = Math.min(Math.max(1, Math.floor(from * blocks)), blocks - 1)
      const end = Math.max(first + 1, Math.ceil(to * blocks))
      writeFileSync(file, bytes.fill(GARBAGE, first * BLOCK, end * BLOCK))
    }
  }
}
