// Keeps a plugin away from the user's own DSH home, even if it ignores `dbPath`.

import { mkdirSync } from 'node:fs'
import { syncBuiltinESMExports } from 'node:module'
import os from 'node:os'
import path from 'node:path'
import { isMainThread } from 'node:worker_threads'

const PLACES = {
  HOME: '',
  USERPROFILE: '',
  DSH_HOME: '.dsh',
  APPDATA: 'AppData/Roaming',
  LOCALAPPDATA: 'AppData/Local',
  XDG_CACHE_HOME: '.cache',
  XDG_CONFIG_HOME: '.config',
  XDG_DATA_HOME: '.local/share',
  XDG_STATE_HOME: '.local/state',
}
// A plugin's own variable, such as DSH_MEMORY_DB, may name the real store too.
const DROPPED = /^(DSH_(?!CONFORMANCE_)|HOMEDRIVE$|HOMEPATH$|INIT_CWD$|OLDPWD$)/i

/** Make `home` the home and working folder of this process. Call it before any plugin is imported. */
export function moveHome(home) {
  for (const name of Object.keys(process.env)) if (DROPPED.test(name)) delete process.env[name]
  for (const [name, place] of Object.entries(PLACES)) {
    process.env[name] = path.join(home, place)
    mkdirSync(process.env[name], { recursive: true })
  }
  process.env.PWD = home
  if (isMainThread) process.chdir(home)
  // Unlike os.homedir, this one asks the system and not the environment.
  const { userInfo } = os
  os.userInfo = (options) => ({ ...userInfo(options), homedir: home })
  syncBuiltinESMExports()
}
