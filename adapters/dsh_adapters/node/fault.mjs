import { explain } from './stack.mjs'

/** Ends a request with a fault. No clause is judged by it. */
export class Fault extends Error {}

/** The store's own code failed before there was a call to hold it against. */
export function startFailure(what, error) {
  const [first, ...rest] = explain(error).split('\n')
  return Object.assign(new Fault([`${what}: ${first}`, ...rest].join('\n')), { party: 'store' })
}

export const folderFault = (folder, error) =>
  new Fault(`the temporary folder ${folder} is full or unusable (${error.code})`)
