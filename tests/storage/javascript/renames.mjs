import { renameSync, writeFileSync } from 'node:fs'
import { savingWith } from './kit.mjs'

export const makeProvider = savingWith((path, text) => {
  writeFileSync(`${path}.new`, text)
  renameSync(`${path}.new`, path)
})
