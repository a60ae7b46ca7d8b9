"""Turns the JavaScript example into TypeScript, by moving its JSDoc types into the code.

It knows only the forms that the example uses: `@import`, `@typedef` and `@type`, each on one line.
"""

import re
from pathlib import Path

from dsh_conformance.errors import CannotRun
from dsh_fixtures import jsontext
from dsh_reports.text import printable

_TYPED = re.compile(
    r"/\*\* @type \{(?P<type>[^\n]+)\} \*/\n"
    r" *(?P<start>(?:export )?(?:async )?(?:function|const|let) \w+)"
    r"(?:(?P<arrow> = )?\((?P<parameters>[^\n]*?|\{\n.*?\n\})\)(?P<end> \{$| =>))?",
    re.DOTALL | re.MULTILINE,
)
_NO_NODE_TYPES = "// @ts-ignore: Node's modules have no types until @types/node is installed."


def from_javascript(source: str, file_name: str) -> str:
    source = source.replace("node:store.mjs", f"node:{printable(file_name)}")
    source = re.sub(r"/\*\* @import (.+) \*/", r"import type \1", source)
    source = re.sub(r"/\*\* @typedef \{(.+)\} (\w+) \*/", r"type \2 = \1", source)
    source = re.sub(r"^import .* from 'node:", rf"{_NO_NODE_TYPES}\n\g<0>", source, flags=re.MULTILINE)
    return '/// <reference lib="es2023" />\n' + _TYPED.sub(_declaration, source)


def is_commonjs(path: Path) -> bool:
    """Whether the nearest package.json tells Node that a .ts file there is no ES module."""
    for folder in path.resolve().parents:
        if (folder / "package.json").is_file():
            try:
                package = jsontext.read(folder / "package.json")
            except jsontext.JsonError as error:
                raise CannotRun(f"{folder / 'package.json'}: {error}") from None
            return isinstance(package, dict) and package.get("type") == "commonjs"
    return False


def _declaration(found: re.Match[str]) -> str:
    start, written, parameters = found.group("start", "type", "parameters")
    if parameters is None:
        return f"{start}: {written}"
    if not written.startswith("("):
        # Only a variable can take the name of a function's type.
        return f"{start.replace('function', 'const')}: {written} = ({parameters}) => {{"
    signature, _, result = written.rpartition(") => ")
    pairs = zip(_split(parameters), _split(signature[1:]), strict=True)
    typed = ", ".join(_parameter(*pair) for pair in pairs)
    return f"{start}{found['arrow'] or ''}({typed}): {result}{found['end']}"


def _parameter(code: str, typed: str) -> str:
    """For example `details = {}` and `details?: object` give `details: object = {}`."""
    name, _, kind = typed.partition(": ")
    if default := re.fullmatch(r"(\w+)( = .+)", code):
        return f"{default[1]}: {kind}{default[2]}"
    return f"{code}{'?' * name.endswith('?')}: {kind}"


def _split(text: str) -> list[str]:
    """Split at the commas that are in no brackets."""
    return re.split(r", (?![^(){}<>]*[)}>])", text)
