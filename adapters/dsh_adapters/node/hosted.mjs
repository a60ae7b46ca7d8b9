// What the bridge offers to a provider that runs a store on its host, as dsh/provider.mjs does.

/** Marks such a provider. It claims `host`, and its calling convention is ours and not the store's. */
export const HOSTED = Symbol('hosted')

/** How a call ended, with further members for its reply. */
export class Remarked {
  #settled

  /** `settled` is an item of what Promise.allSettled gives. */
  constructor(settled, remarks) {
    this.#settled = settled
    this.remarks = remarks
  }

  /** Return or throw as the call did. */
  unwrap() {
    if (this.#settled.status === 'rejected') throw this.#settled.reason
    return this.#settled.value
  }
}
