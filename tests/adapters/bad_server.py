"""An HTTP harness that misbehaves on every message with a consolidate in it.

with bad_server("drips") as (url, requests_seen): ...
"""

import json
import threading
from contextlib import closing, contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from dsh_adapters.python.supervised import SupervisedHarness
from dsh_adapters.python.worker import Worker
from dsh_adapters.wire import encode
from dsh_conformance.reference import make_provider
from tests.adapters.bad_harness import SPOILED, TRIGGER
from tests.adapters.kit import PATIENT, serving


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.seen.append((self.path, self.headers, body))
        with self.server.turn:
            response = self.server.harness.handle(json.loads(body), PATIENT)
        mode = self.server.mode
        if TRIGGER not in body:
            self.answer(encode(response))
        elif mode in SPOILED:
            self.answer(SPOILED[mode][0](response))
        else:
            self.close_connection = True
            with suppress(OSError):
                (ACTS[mode] if isinstance(mode, str) else mode)(self, response)

    def answer(self, body, status=200, length=None, **headers):
        self.send_response(status)
        if self.close_connection:
            headers["Connection"] = "close"
        for name, value in {"Content-Length": length or len(body), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def repeat(self, data, pause=0):
        while not self.server.over.wait(pause):
            self.wfile.write(data)

    def log_message(self, *_):
        pass


def _endless(status, data, pause=0, **headers):
    def act(handler, _):
        handler.answer(b"", status, 10**12, **headers)
        handler.repeat(data, pause)

    return act


def _drip_headers(handler, _):
    handler.wfile.write(b"HTTP/1.1 200 OK\r\nX-Slow: ")
    handler.repeat(b"x", 0.02)


ACTS = {
    "silent": lambda handler, _: handler.server.over.wait(),
    "drops": lambda *_: None,
    "cut-short": lambda handler, response: handler.answer(encode(response)[:20], length=500),
    "500": lambda handler, _: handler.answer(b"Traceback: boom", 500),
    "401": lambda handler, _: handler.answer(b"who?", 401),
    "html": lambda handler, _: handler.answer(b"<html>Sign in</html>"),
    "empty": lambda handler, _: handler.answer(b""),
    "not-http": lambda handler, _: handler.wfile.write(b"+OK ready\r\n"),
    "redirect": _endless(307, b"x" * 2**16, Location="/elsewhere"),
    "endless-body": _endless(200, b" " * 2**20),
    "endless-error": _endless(500, b"x" * 2**16),
    "drips": _endless(200, b" ", 0.02),
    "drips-headers": _drip_headers,
}


@contextmanager
def bad_server(mode, tls=None):
    """`mode` is a name in ACTS or SPOILED, or a function like those in ACTS."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
    server.mode, server.seen, server.turn, server.over = mode, [], threading.Lock(), threading.Event()
    server.harness = SupervisedHarness(make_provider, Worker())
    if tls:
        server.socket = tls.wrap_socket(server.socket, server_side=True)
    with closing(server.harness), serving(server, "https" if tls else "http") as url:
        try:
            yield url, server.seen
        finally:
            server.over.set()
