// Shifts the time that a store sees.

const RealDate = Date
const realNow = Date.now
let shift = 0

// A store may keep this function, so it is replaced before the store's module loads.
Date.now = () => realNow() + shift

const ShiftedDate = new Proxy(RealDate, {
  construct: (target, given, type) => Reflect.construct(target, given.length ? given : [Date.now()], type),
  apply: () => new RealDate(Date.now()).toString(),
})

export function shiftClock(ms) {
  if (ms === shift) return
  shift = ms
  globalThis.Date = ms === 0 ? RealDate : ShiftedDate
}
