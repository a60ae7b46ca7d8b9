/** Ends a request with a fault, which the suite does not hold against the store. */
export class Fault extends Error {}

export const folderFault = (folder, error) =>
  new Fault(`the temporary folder ${folder} is full or unusable (${error.code})`)
