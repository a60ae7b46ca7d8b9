// Types for a JavaScript or TypeScript provider of dsh-memory-protocol v1.
//
//   /** @type {import('./provider.js').MakeProvider} */
//   export function makeProvider(options) { ... }
//
// Input types describe valid calls. The suite also sends invalid ones, so check input at run time.

export type MakeProvider = (options: ProviderOptions) => Provider

/** For a module that declares its capabilities without "javascript". Its factory and methods may be async. */
export type MakeAsyncProvider = (options: ProviderOptions) => Awaitable<AsyncProvider>
export type AsyncProvider = { [Name in keyof Provider]: MayBeAsync<Provider[Name]> }
type MayBeAsync<T> = T extends (...args: infer A) => infer R ? (...args: A) => Awaitable<Awaited<R>> : T

/** The type of a module's optional exports `setUpProcess` and `tearDownProcess`. */
export type ProcessHook = () => Awaitable<void>

export type Capability =
  | 'core'
  | 'interleaving'
  | 'concurrency'
  | 'persistence'
  | 'versioning'
  | 'envelope'
  | 'validator'
  | 'formats'
  | 'proposals'
  | 'javascript'

export interface ProviderOptions {
  /** The store's name, of at most 64 small letters, digits and hyphens. It is the same at each reopening. */
  name: string
  /** A file that does not exist until the store makes it, in a folder that is the store's own. */
  dbPath: string
  budgets?: Record<Track, { userGlobal: number; workspace: number }>
  /** Only "allowed-once" allows. With no gate, every write is allowed. */
  gate?: (payload: { text: string; [more: string]: unknown }, write: Write) => Promise<Outcome>
}

/** Writes return a promise, and reject with a ProtocolError. Reads return at once. */
export interface Provider extends Partial<OptionalCapabilities> {
  name?: string
  version?: string
  /** What to judge. The module may export this list instead. With neither, the suite infers it. */
  capabilities?: readonly Capability[]
  add(input: EntryInput, write: Write): Promise<{ entry: Entry; usage: BudgetRow }>
  replace(input: ReplaceInput, write: Write): Promise<{ previous: Entry; entry: Entry; usage: BudgetRow }>
  remove(input: Layer & { match: string }, write: Write): Promise<{ entry: Entry; usage: BudgetRow }>
  consolidate(
    input: ConsolidateInput,
    write: Write,
  ): Promise<{ removed: Entry[]; entry: Entry; usage: BudgetRow }>
  seed(inputs: EntryInput[], write: Write): Promise<Seeded>
  query(filter?: Filter, options?: { sessionId?: string; agentKey?: string }): Page
  budgets(): BudgetRow[]
  listEntries(): Entry[]
  auditList(limit: number): AuditRow[]
  close?(): Awaitable<void>
  /** Deletes what the store keeps outside its folder. It is called after `close`. */
  destroy?(): Awaitable<void>
}

/** Unless capabilities are declared, having any one method of a capability claims all of it. */
export interface OptionalCapabilities {
  // versioning
  markNewer(): Awaitable<void>
  // envelope
  exportEnvelope(): Awaitable<Envelope>
  importEnvelope(envelope: Envelope, write: Write): Awaitable<Seeded>
  // validator
  validate(
    kind: 'entry' | 'entryInput' | 'exportEnvelope' | 'auditRow' | 'error',
    document: unknown,
  ): Awaitable<void>
  // formats
  formats: {
    list(): Awaitable<{ id: string }[]>
    adapt(id: string, payload: unknown): Awaitable<{ entries: EntryInput[] }>
    export(id: string, entries: Entry[]): Awaitable<unknown>
    register(converter: Converter): Awaitable<() => Awaitable<void>>
  }
  // proposals
  propose(input: Layer & { text: string }): Awaitable<{ id: string }>
  decide(id: string, decision: 'approved' | 'dismissed'): Awaitable<unknown>
}

export type Awaitable<T> = T | Promise<T>
export type Track = 'user' | 'agent'
export type Scope = 'user-global' | 'workspace'
export type Outcome = 'allowed-once' | 'rejected' | 'cancelled' | 'unavailable'
export type Layer = { track: Track; scope: Scope }
export type Write = { agent: { session: { id: string; header?: { cwd?: string; agentPreset?: string } } } }

export type EntryInput = Layer & {
  text: string
  source?: string
  tags?: readonly string[]
  workspaceKey?: string
  agentKey?: string
}
export type ReplaceInput = Layer & { match: string; text: string; tags?: string[] }
export type ConsolidateInput = Layer & { matches: string[]; text: string; source?: string; tags?: string[] }
export type Filter = Partial<Layer> & { text?: string; limit?: number }

export type Entry = Required<EntryInput> & {
  id: string
  version: number
  createdAt: number
  updatedAt: number
  lastRecalled: number | null
  recallCount: number
  sessionId: string | null
}
export type BudgetRow = Layer & { used: number; limit: number }
export type Seeded = { added: number; entries: Entry[] }
export type Page = { entries: Entry[]; total: number; truncated: boolean }
export type AuditRow = { seq: number; ts: number; action: string } & Record<
  'track' | 'scope' | 'entryId' | 'text' | 'outcome' | 'source' | 'sessionId',
  string | null
>

export interface Envelope {
  plugin: 'dsh-memento'
  schema: 'memory-export-v1'
  exportedAt: string
  budgets: BudgetRow[]
  entries: Entry[]
}

export interface Converter {
  id: string
  name: string
  description: string
  version: string
  importFormats: string[]
  exportFormat: string
  adapt(payload: unknown): { entries: EntryInput[] }
  export(entries: Entry[]): unknown
}

export interface ProtocolError extends Error {
  code:
    | 'INVALID_INPUT'
    | 'WRITE_REQUIRES_AGENT'
    | 'BUDGET_EXCEEDED'
    | 'ENTRY_NOT_FOUND'
    | 'AMBIGUOUS_MATCH'
    | 'WRITE_DENIED'
    | 'PROPOSAL_NOT_FOUND'
    | 'STORE_CORRUPT'
    | 'STORE_UNSUPPORTED_VERSION'
    | 'ADAPTER_NOT_FOUND'
    | 'ADAPTER_PAYLOAD'
  details?: Record<string, unknown>
}
