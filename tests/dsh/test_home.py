"""A plugin that ignores `dbPath` reaches none of the user's folders. The tests set up their own home."""

import json

import pytest

from dsh_conformance import api
from tests.dsh.kit import adding, needs_host, plugin_in

pytestmark = needs_host
IMPORTS = "import { readFile } from 'node:fs/promises'\n"
# It finds its places as it is imported, writes to all of them, and keeps one list of entries in the first.
CARELESS = """
import fs from 'node:fs'
import os, { userInfo } from 'node:os'
const { env } = process
const places = [env.DSH_MEMORY_DIR ?? env.DSH_HOME, `${os.homedir()}/.dsh`, env.XDG_DATA_HOME, process.cwd()]
fs.writeFileSync(env.PLACES_SEEN, JSON.stringify([...places, userInfo().homedir]))
const file = `${places[0]}/memory.json`
const read = () => (fs.existsSync(file) ? JSON.parse(fs.readFileSync(file)) : [])
"""
SAVES = """
const { add } = store
store.listEntries = read
store.add = async (...parts) => {
  const result = await add(...parts)
  const saved = JSON.stringify([...read(), result.entry])
  for (const place of places) fs.writeFileSync(`${place}/memory.json`, saved)
  return result
}
"""


def files_in(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.mark.parametrize("variables", [[], ["DSH_HOME", "DSH_MEMORY_DIR", "XDG_DATA_HOME"]])
def test_the_users_folders_stay_as_they_were_and_the_probe_stops_the_run(variables, tmp_path, monkeypatch):
    home = tmp_path / "home"
    for name in (".dsh", "project", *variables):
        (home / name).mkdir(parents=True)
        (home / name / "memory.json").write_text('[{"text": "a real memory"}]')
    monkeypatch.delenv("DSH_HOME", raising=False)
    for name in variables:
        monkeypatch.setenv(name, str(home / name))
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("PLACES_SEEN", str(tmp_path / "places.json"))
    impl = plugin_in(tmp_path / "plugin", (IMPORTS, IMPORTS + CARELESS), adding(SAVES))
    monkeypatch.chdir(home / "project")
    before = files_in(home)

    report = api.run(impl, profile="quick")

    assert files_in(home) == before
    assert report["verdict"] == "incomplete"
    assert "an entry added to one store shows in another" in report["problems"][0]["message"]
    *places, system_home = json.loads((tmp_path / "places.json").read_text())
    assert system_home.endswith("/.home")
    assert all(place.startswith(system_home) for place in places)
