// A `makeProvider` module for the DSH plugin whose path follows this file's on the command line.
// It passes calls on and reports what came of them. It never repairs a result, and never judges one.

import { mkdtempSync, rmSync } from 'node:fs'
import path from 'node:path'
import { getEnvironmentData, isMainThread, setEnvironmentData } from 'node:worker_threads'
import { HOSTED, Remarked } from '../hosted.mjs'
import { CORE_WRITES } from '../methods.mjs'
import { Agents, hasSession } from './agents.mjs'
import { MemoryCommand } from './commands.mjs'
import { moveHome } from './home.mjs'
import { hostStarter } from './host.mjs'
import { loadPlugin, SETTINGS } from './packages.mjs'

// A store's name has no dot, so no store gets this folder. It lasts through a kill, as a real home does.
const home = path.join(process.env.DSH_CONFORMANCE_DIR, '.home')
moveHome(home)
// The bridge's second thread loads this module too, and has no command line.
if (isMainThread) setEnvironmentData('plugin', process.argv[3])
const loaded = await loadPlugin(getEnvironmentData('plugin'))
const start = await hostStarter(loaded)
const { renderContextSections, renderPrompt } = await loaded.hostPackage('dsh-system-prompt')
let commandMethods

export async function makeProvider({ dbPath, budgets, gate = () => 'allowed-once' }) {
  commandMethods ??= await findCommandMethods()
  const { provider, command } = await open(budgets ? { dbPath, budgets } : { dbPath }, gate)
  for (const name of commandMethods) provider[name] ??= command[name].bind(command)
  return provider
}

async function findCommandMethods() {
  const folder = mkdtempSync(path.join(home, 'probe-'))
  const { provider, command } = await open({ dbPath: path.join(folder, 'memory.db') }, () => 'unavailable')
  try {
    // A new store that is not empty may be somebody's own. The suite will stop when it sees that.
    return await command.methodNames({ mayWrite: (await provider.listEntries())?.length === 0 })
  } finally {
    await provider.close()
    rmSync(folder, { recursive: true, force: true })
  }
}

async function open(options, gate) {
  const { ctx, bare, stop } = await start(options)
  const [memory, agents] = [ctx.get('memory'), new Agents(ctx)]
  // The suite answers last, as a person does. The host's own policy and the plugin's answerers come first.
  ctx.on('approval/request', ({ agent, toolName, reason }) =>
    gate({ toolName, text: reason }, agents.writeOf(agent)),
  )

  const writeThrough = (op) => async (input, write) => {
    if (!hasSession(write)) return memory[op](input, write)
    const { settled, log } = await agents.inTurn(write, async (agent) =>
      memory[op](input, { ...write, agent }),
    )
    return new Remarked(settled, { log })
  }

  /** The parts of the prompt that the plugin added, as the model would read them. */
  async function assemblePrompt(write) {
    const { settled } = await agents.inTurn(write, async (agent) => {
      const assembly = await ctx.systemPrompt.assemble({ agent, scope: agent })
      const added = (kind) =>
        assembly[kind].filter(({ name }) => !bare[kind].some((own) => own.name === name))
      const sections = added('sections').map((section) => renderPrompt({ ...assembly, sections: [section] }))
      const contexts = renderContextSections({ ...assembly, contexts: added('contexts') })
      return { sections: [...sections, ...contexts.map(({ text }) => text)].filter(Boolean) }
    })
    return new Remarked(settled, {})
  }

  const provider = {
    [HOSTED]: true,
    name: loaded.name,
    version: loaded.version,
    ...Object.fromEntries(CORE_WRITES.map((op) => [op, writeThrough(op)])),
    query: (filter, queryOptions) => memory.query(filter, queryOptions),
    budgets: () => memory.budgets(),
    formats: ctx.get('memoryAdapters'),
    assemblePrompt,
    ...(await loaded.settings.methods?.(ctx)),
    close: stop,
  }
  for (const name of ['listEntries', 'auditList']) provider[name] ??= findMethod(memory, name)
  return { provider, command: new MemoryCommand(ctx, agents) }
}

/** The protocol gives these methods no place in a plugin, so look on the service, and then on its members. */
function findMethod(memory, name) {
  const has = (owner) => typeof owner?.[name] === 'function'
  const owners = has(memory)
    ? [memory]
    : [...new Set(Object.keys(memory).map((key) => memory[key]))].filter(has)
  if (owners.length === 1) return (...parts) => owners[0][name](...parts)
  const found = owners.length === 0 ? 'is neither on ctx.memory nor on any' : 'is on more than one'
  throw new Error(`${name} ${found} of its members. Say where it is with methods(ctx), in ${SETTINGS}`)
}
