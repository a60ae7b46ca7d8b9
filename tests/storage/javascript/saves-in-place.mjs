import { writeFileSync } from 'node:fs'
import { savingWith } from './kit.mjs'

export const makeProvider = savingWith(writeFileSync)
