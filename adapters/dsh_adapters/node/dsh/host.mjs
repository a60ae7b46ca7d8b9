// One running DSH host with the plugin on it. The services are the real ones; only the agent loop is missing.

import { SETTINGS } from './packages.mjs'

const SERVICES = ['dsh-session', 'dsh-system-prompt', 'dsh-tools', 'dsh-user-approval', 'dsh-commands']
// These come with the others, and are started for a plugin that asks for them. No model stands behind `llm`.
const ON_DEMAND = { agents: 'dsh-agent', llm: 'dsh-llm' }

/** Import what every host of this plugin needs, and give a function that starts one. */
export async function hostStarter({ plugin, settings, hostPackage }) {
  const { Context, Inject } = await hostPackage('cordis')
  const wanted = Object.keys(Inject.resolve(plugin.inject))
  const names = [...SERVICES, ...wanted.flatMap((service) => ON_DEMAND[service] ?? [])]
  const services = await Promise.all(names.map(hostPackage))

  return async function start(options) {
    const ctx = new Context()
    try {
      await Promise.all(services.map((service) => ctx.plugin(service.default)))
      await settled(ctx)
      provideLoopVariables(ctx)
      await settings.prepare?.(ctx)
      const bare = await ctx.systemPrompt.assemble({})
      await ctx.plugin(plugin, settings.config ? await settings.config(options) : options)
      await settled(ctx)
      checkStarted(ctx, wanted)
      return { ctx, bare, stop: () => ctx.fiber.dispose() }
    } catch (error) {
      await ctx.fiber.dispose()
      throw error
    }
  }
}

/** Wait for every plugin, and for those that they start in turn. Throws what a failed one threw. */
async function settled(ctx) {
  const fibers = () => [...ctx.registry.values()].flatMap((runtime) => [...runtime.fibers])
  do await Promise.all(fibers().map((fiber) => fiber.await()))
  while (fibers().some((fiber) => fiber.inertia))
}

/** The agent loop gives prompts these three variables. */
function provideLoopVariables(ctx) {
  ctx.systemPrompt.variable('provider', () => 'no-provider')
  ctx.systemPrompt.variable('model', () => 'no-model')
  ctx.systemPrompt.variable('cwd', ({ agent }) => agent?.session.header.cwd)
}

function checkStarted(ctx, wanted) {
  if (ctx.get('memory')) return
  const absent = wanted.filter((service) => ctx.get(service) === undefined)
  throw new Error(
    absent.length > 0
      ? `the plugin waits for the service ${absent.join(' and ')}. Start it in prepare(ctx), in ${SETTINGS}`
      : 'the plugin started, and did not provide ctx.memory',
  )
}
