"""The bridge as a process: loading a module, keeping the wire clean, and ending."""

import json
import re
import subprocess
import time

import psutil
import pytest

from tests.node.wire import HELLO, LIST, OPEN, as_lines, converse, feed, needs_node, request

pytestmark = needs_node

FACTORY = "() => ({ listEntries: () => ['found'] })"
CLASS = "class Store { #kept = ['found']; listEntries() { return this.#kept } }"


@pytest.mark.parametrize(
    ("name", "source"),
    [
        ("named.mjs", f"export const makeProvider = {FACTORY}; export default () => null"),
        ("default.mjs", f"export default {FACTORY}"),
        ("async class #1%.mjs", f"{CLASS}; await null; export default async () => new Store()"),
        ("function.cjs", f"module.exports = {FACTORY}"),
        ("computed.cjs", f"Object.assign(exports, {{ makeProvider: {FACTORY} }})"),
        ("transpiled.cjs", f"exports.__esModule = true; exports.default = {FACTORY}"),
    ],
)
def test_the_factory_is_found(module, name, source):
    [response] = converse(module(source, name), request(OPEN, LIST))
    assert response["replies"][0][1] == {"result": ["found"]}


@pytest.mark.parametrize(
    ("source", "said"),
    [
        ("export const other = 1", "must export a function makeProvider"),
        ("export default {{", "store.mjs:1\nexport default {{"),
        ("\nnull.x", "store.mjs:2"),
        ("import 'no-such-package'", "Cannot find package"),
    ],
)
def test_a_module_that_cannot_be_used_says_why(module, source, said):
    [response] = converse(module(source), HELLO)
    assert response["party"] == "store"
    assert said in response["fault"]
    assert not re.search("node:internal|dsh_adapters", response["fault"])


def test_a_factory_that_fails_is_a_fault_of_hello(module):
    [response] = converse(module("export default () => { throw new Error('no database') }"), HELLO)
    assert "no database" in response["fault"]


def test_nothing_that_a_store_prints_or_reads_touches_the_wire(module):
    source = """
        import { execFileSync } from 'node:child_process'
        import { readFileSync, writeSync } from 'node:fs'
        function noise(when) {
          console.log(`log ${when}`)
          process.stdout.write(`stream ${when}`)
          writeSync(1, `descriptor ${when}`)
          execFileSync(process.execPath, ['-p', `'child ${when}'`], { stdio: 'inherit' })
          return readFileSync(0, 'utf8')
        }
        noise('at import')
        export default () => ({ listEntries: () => noise('in a call') })
    """
    [response], process = feed(module(source), as_lines(request(OPEN, LIST)))
    assert response["replies"] == [[{"result": None}, {"result": ""}]]
    for way in ("log", "stream", "descriptor", "child"):
        assert f"{way} at import".encode() in process.stderr
        assert f"{way} in a call".encode() in process.stderr


@pytest.mark.parametrize(
    "body",
    ["Promise.reject(new Error('boom'))", "process.nextTick(() => { throw new Error('boom') })"],
)
def test_a_stray_error_crashes_the_request_that_caused_it(module, body):
    command = module(f"export default () => ({{ listEntries() {{ {body}; return [] }} }})")
    responses, process = feed(command, as_lines(request(OPEN), request(LIST), request(LIST)))
    assert len(responses) == 1
    assert process.returncode == 1
    assert b"Error: boom\n    at " in process.stderr


@pytest.mark.parametrize("ending", ["process.exit(7)", "process.kill(process.pid, 'SIGKILL')"])
def test_the_way_the_store_ends_is_passed_on(module, ending):
    alone = subprocess.run(["node", "-e", ending], check=False)
    command = module(f"export default () => ({{ listEntries: () => {ending} }})")
    responses, process = feed(command, as_lines(request(OPEN, LIST)))
    assert (responses, process.returncode) == ([], alone.returncode)


def test_a_promise_that_never_settles_hangs_until_the_input_closes(module):
    command = module("export default () => ({ listEntries: () => new Promise(() => {}) })")
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, bufsize=0, **pipes) as process:
        process.stdin.write(as_lines(request(OPEN), request(LIST)))
        assert json.loads(process.stdout.readline())["id"] == 2
        with pytest.raises(subprocess.TimeoutExpired):
            process.wait(0.2)
        children = psutil.Process(process.pid).children()
        stdout, stderr = process.communicate(timeout=30)
    assert (stdout, process.returncode) == (b"", 1)
    assert b"has not finished" in stderr
    assert not any(child.is_running() for child in children)


def test_the_end_of_input_closes_stores_and_ends_the_process_despite_timers(module, tmp_path, monkeypatch):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    monkeypatch.setenv("TMPDIR", str(scratch))
    command = module(
        "setInterval(() => {}, 1000); export default () => ({ close: () => console.log('closed') })"
    )
    _, process = feed(command, as_lines(request(OPEN)))
    assert (process.returncode, process.stderr.strip()) == (0, b"closed")
    assert list(scratch.iterdir()) == []


def test_the_next_request_runs_while_a_response_is_unread(module, tmp_path):
    marker = tmp_path / "reached"
    command = module(f"""
        import {{ writeFileSync }} from 'node:fs'
        export default () => ({{
          listEntries: () => 'x'.repeat(2e6),
          budgets: () => writeFileSync({json.dumps(str(marker))}, ''),
        }})
    """)
    with subprocess.Popen(command, bufsize=0, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdin.write(as_lines(request(OPEN, LIST), request({"op": "budgets"})))
        deadline = time.monotonic() + 20
        while not marker.exists() and time.monotonic() < deadline:
            time.sleep(0.01)
        reached = marker.exists()
        first, _ = process.communicate(timeout=30)[0].splitlines()
    assert reached
    assert json.loads(first)["replies"][0][1] == {"result": "x" * 2_000_000}


def test_lines_are_split_on_newline_alone(module):
    text = "中\u2028😀\x85" * 30_000  # several reads long, so that characters straddle them
    message = json.dumps(request(OPEN, {"op": "query", "input": text}), ensure_ascii=False)
    data = f"\ufeff{json.dumps(HELLO)}\r\n\r\n\n{message}".encode()
    [hello, response], _ = feed(module("export default () => ({ query: (input) => input })"), data)
    assert "hello" in hello
    assert response["replies"][0][1] == {"result": text}


def test_a_bad_request_is_a_fault_and_the_next_is_served(module, tmp_path, monkeypatch):
    monkeypatch.setenv("DSH_CONFORMANCE_DIR", str(tmp_path / "stores"))
    bad = [
        {"id": 2},
        {"id": 2, "hello": {"wire": 2}},
        {"id": 2, "stores": [{"name": "s"}]},
        request(OPEN, name="../escaped"),
        request(OPEN, {"op": "constructor"}),
        request(OPEN, {"op": "add", "gate": {"during": [{}]}}),
    ]
    responses, _ = feed(module(f"export default {FACTORY}"), b"{\nnull\n" + as_lines(*bad, request(LIST)))
    assert [response["id"] for response in responses if "fault" in response] == [None, None] + [2] * len(bad)
    assert responses[-1]["replies"] == [[{"skipped": True}]]
    assert [path.name for path in tmp_path.iterdir()] == ["store.mjs"]
