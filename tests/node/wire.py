"""Talk to a harness with no adapter between, and hold every message to the wire schema."""

import json
import shutil
import subprocess
import sys
from importlib.resources import files
from pathlib import Path

import jsonschema
import pytest

PACKAGE = files("dsh_adapters")
EXAMPLES = Path(__file__).parents[2] / "adapters" / "examples"
SCHEMA = json.loads((PACKAGE / "wire.schema.json").read_text(encoding="utf-8"))

needs_node = pytest.mark.skipif(shutil.which("node") is None, reason="node is not on PATH")

HELLO = {"id": 1, "hello": {"wire": 1}}
OPEN, CLOSE, DESTROY, LIST = ({"op": op} for op in ("open", "close", "destroy", "listEntries"))
WRITE = {"agent": {"session": {"id": "s1", "header": {"cwd": "/w", "agentPreset": "a"}}}}
LAYER = {"track": "user", "scope": "workspace"}


def validator(definition):
    return jsonschema.Draft202012Validator({"$defs": SCHEMA["$defs"], "$ref": f"#/$defs/{definition}"})


def write(op, gate=None, **fields):
    return {
        "op": op,
        "input": {**LAYER, **fields},
        "write": WRITE,
        **({} if gate is None else {"gate": gate}),
    }


def request(*calls, name="s"):
    return {"id": 2, "stores": [{"name": name, "calls": list(calls)}]}


def as_lines(*requests):
    return b"".join(json.dumps(message).encode() + b"\n" for message in requests)


def bridge(module):
    return ["node", str(PACKAGE / "node" / "bridge.mjs"), str(module)]


def python_harness(spec):
    return [sys.executable, "-m", "dsh_conformance", "serve", f"--impl={spec}"]


def feed(command, data):
    """Run a harness to the end of its input. Gives its responses and the finished process."""
    process = subprocess.run(command, input=data, capture_output=True, timeout=30, check=False)
    responses = [json.loads(line) for line in process.stdout.splitlines()]
    for response in responses:
        validator("response").validate(response)
    return responses, process


def converse(command, *requests):
    for message in requests:
        validator("request").validate(message)
    responses, process = feed(command, as_lines(*requests))
    assert process.returncode == 0, process.stderr.decode()
    assert [response["id"] for response in responses] == [message["id"] for message in requests]
    return responses


def replies(command, *calls):
    """The replies to these calls on a newly opened store."""
    [response] = converse(command, request(OPEN, *calls))
    opened, *rest = response["replies"][0]
    assert opened == {"result": None}
    return rest
