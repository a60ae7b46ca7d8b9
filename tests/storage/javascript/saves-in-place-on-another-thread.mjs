import { writeFile } from 'node:fs/promises'
import { savingWith } from './kit.mjs'

export const makeProvider = savingWith(writeFile)
