// Breaks contract.javascript: the details of a failure are not under `details`.
import { makeProvider as sound } from '../../../adapters/examples/store.mjs'

export function makeProvider(options) {
  const store = sound(options)
  const flatten = ({ message, code, details }) => Promise.reject(Object.assign(new Error(message), { code }, details))
  return { ...store, add: (input, write) => store.add(input, write).catch(flatten) }
}
