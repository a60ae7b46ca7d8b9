// Breaks contract.javascript: the factory returns a promise.
import { makeProvider as sound } from '../../../adapters/examples/store.mjs'

export const makeProvider = async (options) => sound(options)
