"""How a plugin, its settings and the host are found, and what is said when they are not."""

import json

import pytest

from dsh_adapters.base import Settings
from dsh_conformance.cli import main
from dsh_conformance.target import open_link
from tests.dsh.kit import IN_APPLY, adding, aimed_at, broken_by, needs_host, plugin_in

INJECT = "['approval', 'commands', 'systemPrompt']"


@pytest.fixture
def check(capsys):
    def run(impl):
        return main(["check", f"--impl={impl}"]), " ".join("".join(capsys.readouterr()).split())

    return run


def install(folder, name, version):
    package = folder / "node_modules" / "@deepseek-ai" / name
    package.mkdir(parents=True)
    (package / "package.json").write_text(json.dumps({"version": version}))


def test_a_missing_package_gets_an_install_line_at_the_version_of_the_others(tmp_path, check):
    (tmp_path / "package.json").write_text("{}")
    install(tmp_path, "cordis", "4.0.1")
    for name in ("dsh-session", "dsh-system-prompt", "dsh-tools", "dsh-user-approval"):
        install(tmp_path, name, "0.1.1-rc.2")
    status, said = check(f"dsh:{tmp_path}")
    assert status != 0
    assert "there is no dsh-commands." in said
    assert "npm install --no-save" in said
    assert "@deepseek-ai/dsh-commands@0.1.1-rc.2" in said
    # The latest cordis may be one that these packages refuse.
    assert "cordis" not in said


def test_a_folder_that_is_no_package_is_refused(tmp_path, check):
    status, said = check(f"dsh:{tmp_path}")
    assert status != 0
    assert "package.json" in said


@needs_host
def test_an_export_for_import_alone_is_found_in_a_manifest_with_a_byte_order_mark(tmp_path, check):
    impl = plugin_in(tmp_path / "it's mine")
    manifest = {"exports": {".": {"types": "./no.d.ts", "require": "./no.cjs", "import": "./plugin.mjs"}}}
    (tmp_path / "it's mine" / "package.json").write_text(json.dumps(manifest), encoding="utf-8-sig")
    assert check(impl)[0] == 0
    assert broken_by(f"{impl}/plugin.mjs", aimed_at("import.round-trip")[:1]) == set()


@needs_host
@pytest.mark.parametrize(
    ("edit", "message"),
    [
        ((INJECT, "['approval', 'weather']"), "waits for the service weather"),
        ((IN_APPLY, ""), "did not provide ctx.memory"),
        ((IN_APPLY, "ctx.provide('memory', { ...store, auditList: null })\n"), "auditList is neither on"),
        ((IN_APPLY, "ctx.provide('memory', { a: store, b: { ...store } })\n"), "is on more than one"),
        (adding("throw new Error('no licence key')"), "no licence key"),
    ],
)
def test_a_plugin_that_cannot_be_reached_gets_the_reason(edit, message, tmp_path, check):
    status, said = check(plugin_in(tmp_path, edit))
    assert status != 0
    assert message in said


@needs_host
def test_the_listings_and_the_registry_are_found_where_a_later_plugin_puts_them(tmp_path):
    provides = """
    const { listEntries, auditList, ...service } = store
    ctx.inject(['llm', 'agents'], async (inner) => {
      await new Promise((resolve) => setTimeout(resolve, 20))
      inner.provide('memory', { ...service, backing: { listEntries, auditList } })
      inner.provide('memoryAdapters', { list: () => [] })
    })
    """
    impl = plugin_in(tmp_path, (IN_APPLY, provides), (INJECT, INJECT.replace("]", ", 'llm', 'agents']")))
    assert broken_by(impl, aimed_at("audit.denied")[:2]) == set()
    with open_link(impl, Settings()) as link:
        assert "formats" in link.hello()["capabilities"]


SETTINGS = """
export const prepare = (ctx) => ctx.provide('weather', {})
export const config = ({ budgets }) => ({ limits: budgets })
export const methods = (ctx) => ({ auditList: (limit) => ctx.get('memory').history(limit) })
"""


@needs_host
def test_the_settings_module_maps_config_methods_and_services(tmp_path):
    impl = plugin_in(
        tmp_path,
        (INJECT, INJECT.replace("]", ", 'weather']")),
        ("config.budgets", "config.limits"),
        (IN_APPLY, "ctx.provide('memory', { ...store, auditList: null, history: store.auditList })\n"),
        settings=SETTINGS,
    )
    assert broken_by(impl, aimed_at("budget.hard")[:3]) == set()
