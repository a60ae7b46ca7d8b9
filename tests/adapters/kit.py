"""Small tools that the adapter tests share."""

import shlex
import subprocess
import sys
import threading
import time
from contextlib import closing, contextmanager
from pathlib import Path
from socketserver import ThreadingMixIn
from wsgiref.simple_server import WSGIRequestHandler, WSGIServer, make_server

import psutil
import pytest

from dsh_adapters.base import Breakdown, Settings
from dsh_adapters.connect import connect
from dsh_adapters.http_server import WsgiApp
from dsh_conformance.target import open_link

HERE = Path(__file__).parent
PATIENT = 20
SHORT = 0.3
HELLO = {"id": 1, "hello": {"wire": 1}}
WRITE = {"agent": {"session": {"id": "s1"}}}
LAYER = {"track": "user", "scope": "user-global"}
OPEN, CLOSE, DESTROY, LIST = ({"op": op} for op in ("open", "close", "destroy", "listEntries"))
# Everything that misbehaves in this folder does so on a consolidate, and only then.
TRIGGER = {"op": "consolidate", "input": {**LAYER, "matches": ["a"], "text": "b"}, "write": WRITE}


def add(text, **more):
    return {"op": "add", "input": {**LAYER, "text": text}, "write": WRITE, **more}


def together(*calls, **more):
    return {"op": "together", "calls": list(calls), "waitMs": PATIENT * 1000, **more}


def message(*calls, store="s", id=2):
    return {"id": id, "stores": [{"name": store, "calls": list(calls)}]}


def ask(adapter, request, timeout=PATIENT):
    adapter.send(request, timeout)
    return adapter.receive()


def run(adapter, *calls, store="s", timeout=PATIENT):
    return ask(adapter, message(*calls, store=store), timeout)["replies"][0]


def breakdown(adapter, timeout=PATIENT):
    """Open a store in all the time it needs, and then set off the misbehaviour."""
    run(adapter, OPEN)
    with pytest.raises(Breakdown) as caught:
        run(adapter, TRIGGER, timeout=timeout)
    return caught.value


def assert_works_after_restart(adapter):
    adapter.restart()
    assert run(adapter, OPEN, LIST, DESTROY, store="next")[1] == {"result": []}


def connected(spec, **settings):
    return closing(connect(spec, Settings(**settings)))


@contextmanager
def masked(target, **settings):
    """The adapter as a run has it, with secrets masked."""
    with open_link(target, Settings(**settings)) as link:
        yield link.adapter


def python_command(*words):
    return shlex.join([Path(sys.executable).as_posix(), *map(str, words)])


def serve_command(spec, *words):
    return python_command("-m", "dsh_conformance", "serve", f"--impl={spec}", *words)


@contextmanager
def serving(server, scheme="http"):
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    try:
        yield f"{scheme}://127.0.0.1:{server.server_port}/"
    finally:
        server.shutdown()
        server.server_close()


class _Server(ThreadingMixIn, WSGIServer):
    daemon_threads = True


class _Quiet(WSGIRequestHandler):
    def log_message(self, *_):
        pass


@contextmanager
def served(factory, **options):
    """The URL of the bundled WSGI application, run in this process."""
    with (
        closing(WsgiApp(factory, **options)) as app,
        serving(make_server("127.0.0.1", 0, app, _Server, _Quiet)) as url,
    ):
        yield url


@contextmanager
def spec_through(transport, spec):
    """An `--impl` value that reaches the Python store `spec` in process, on stdio or on HTTP."""
    if transport == "http":
        with served(spec.removeprefix("python:")) as url:
            yield url
    else:
        yield spec if transport == "python" else f"cmd:{serve_command(spec)}"


@contextmanager
def process(command, **options):
    with subprocess.Popen(shlex.split(command), stdout=subprocess.PIPE, text=True, **options) as started:
        try:
            yield started
        finally:
            started.kill()


def eventually(condition):
    deadline = time.monotonic() + PATIENT
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.01)
    return condition()


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
