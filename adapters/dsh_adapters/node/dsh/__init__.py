"""`dsh:PATH`: the bridge loads provider.mjs, which runs the plugin at PATH on the DSH host's own packages."""

import json
from pathlib import Path

from dsh_adapters.base import AdapterError
from dsh_adapters.node import node_arguments

_SCOPE = "@deepseek-ai"
_SERVICES = ("dsh-session", "dsh-system-prompt", "dsh-tools", "dsh-user-approval", "dsh-commands")
_TESTED_VERSION = "0.1.0-rc.8"


def plugin_arguments(plugin: str) -> list[str]:
    # Node follows links before it looks for packages.
    path = Path(plugin).expanduser().resolve()
    if not (path.is_file() or (path / "package.json").is_file()):
        raise AdapterError(f"{path} is neither a file nor a folder with a package.json. Write dsh:PLUGIN")
    _check_host_packages(path if path.is_dir() else path.parent)
    return [*node_arguments(str(Path(__file__).with_name("provider.mjs"))), str(path)]


def _check_host_packages(folder: Path) -> None:
    found = {name: _installed_version(folder, name) for name in ("cordis", *_SERVICES)}
    missing = [name for name, version in found.items() if version is None]
    if not missing:
        return
    # The host's packages work together only at one version. With --no-save, npm removes those that an
    # earlier --no-save added, so the line names them all. It brings their peer cordis at a version that fits.
    version = next(filter(None, map(found.get, _SERVICES)), _TESTED_VERSION)
    packages = " ".join(f"{_SCOPE}/{name}@{version}" for name in _SERVICES)
    raise AdapterError(
        f"the DSH host is not complete: there is no {', '.join(missing)}. In {folder}, run:\n"
        f"npm install --no-save {packages}"
    )


def _installed_version(folder: Path, name: str) -> str | None:
    for place in (folder, *folder.parents):
        manifest = place / "node_modules" / _SCOPE / name / "package.json"
        if manifest.is_file():
            try:
                return str(json.loads(manifest.read_bytes())["version"])
            except (OSError, ValueError, LookupError, TypeError) as error:
                raise AdapterError(f"cannot read a version from {manifest}: {error}") from None
    return None
