"""The example stores, with some lines added at the start of a method, and a case that calls it."""

import json

from tests.adapters.kit import LAYER, WRITE, python_command
from tests.node.wire import EXAMPLES

CASE = "valid/remove/takes-only-the-middle-entry"


def python_store(folder, **lines):
    source = (EXAMPLES / "provider.py").read_text(encoding="utf-8")
    for method, line in lines.items():
        head = f"    def {method}(self, given: Any, write: Any) -> Json:\n"
        assert head in source
        source = source.replace(head, f"{head}        {line}\n")
    (folder / "provider.py").write_text(source, encoding="utf-8")
    return f"python:{folder / 'provider.py'}:make_provider"


def node_store(folder, **lines):
    source = (EXAMPLES / "store.mjs").read_text(encoding="utf-8")
    for method, line in lines.items():
        head = f"    async {method}(given, write) {{\n"
        assert head in source
        source = source.replace(head, f"{head}      {line}\n")
    (folder / "store.mjs").write_text(source, encoding="utf-8")
    return f"node:{folder / 'store.mjs'}"


def printing_store(kind, folder, failing="remove"):
    """It prints at each add and remove, and has a typing mistake in one of them."""
    ops = ("add", "remove")
    if kind == "node":
        lines = {op: f"console.log('{op}:', given.text ?? given.match, process.env.MY_TOKEN);" for op in ops}
        return node_store(folder, **{**lines, failing: f"{lines[failing]} given.tgas.length"})
    token = "__import__('os').getenv('MY_TOKEN')"
    lines = {op: f"print('{op}:', given.get('text') or given['match'], {token})" for op in ops}
    spec = python_store(folder, **{**lines, failing: f"{lines[failing]}; given['tgas']"})
    return (
        spec
        if kind == "python"
        else f"cmd:{python_command('-m', 'dsh_conformance', 'serve', '--impl', spec)}"
    )


def saved_case(folder, *, during=False):
    add = {"op": "add", "input": {**LAYER, "text": "tea"}, "write": WRITE}
    remove = {"op": "remove", "input": {**LAYER, "match": "tea"}, "write": WRITE}
    calls = [{**add, "gate": {"outcome": "allowed-once", "during": [add]}}] if during else [add, remove]
    (folder / "case.json").write_text(json.dumps({"format": 1, "cases": [{"id": "mine", "calls": calls}]}))
    return str(folder / "case.json")
