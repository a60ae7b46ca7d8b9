"""The bridge: a harness for a JavaScript provider. It is the .mjs files in this folder."""

import os
import shutil
from pathlib import Path

from dsh_adapters.base import AdapterError

_HERE = Path(__file__).parent
_MOVE_THE_WIRE = 'exec "$@" 3<&0 4>&1 0</dev/null 1>&2'


def node_arguments(module: str) -> list[str]:
    path = Path(module).expanduser().absolute()
    if not path.is_file():
        raise AdapterError(f"there is no file {path}. Write node:path/factory.mjs")
    node = shutil.which("node")
    if node is None:
        raise AdapterError("node: needs Node.js 26, and there is no `node` on PATH")
    if os.name == "nt":
        return [node, str(_HERE / "bridge.mjs"), str(path)]
    # A shell can move the wire out of the store's reach, which saves starting Node twice after every kill.
    return ["/bin/sh", "-c", _MOVE_THE_WIRE, "sh", node, str(_HERE / "serve.mjs"), str(path)]
