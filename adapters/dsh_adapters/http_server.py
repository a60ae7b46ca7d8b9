"""Serves a Python provider on HTTP: a WSGI application, and waitress to run it."""

import io
import socket
import sys
from collections.abc import Callable
from contextlib import closing
from http import HTTPStatus
from typing import Any

lazy from waitress.server import create_server

from dsh_adapters.base import AdapterError, Breakdown, Message
from dsh_adapters.process.signals import cleanup_before_signals
from dsh_adapters.provider import Factory
from dsh_adapters.python.clients import Clients
from dsh_adapters.python.harness import fault
from dsh_adapters.python.supervised import load_on
from dsh_adapters.python.worker import Worker
from dsh_adapters.wire import SESSION_HEADER, TIMEOUT_HEADER, WireError, check, decode, encode

MAX_REQUEST_MIB = 16
_MAX_REQUEST_BYTES = MAX_REQUEST_MIB * 2**20
_DEFAULT_TIMEOUT = 60.0
_LONGEST_TIMEOUT = 3600.0
_REQUESTS_AT_ONCE = 64


class _Refused(Exception):
    def __init__(self, status: HTTPStatus, reason: str) -> None:
        super().__init__(reason)
        self.status = status


class WsgiApp:
    """Run it in one process, with threads. `close` removes its stores."""

    def __init__(self, factory: Factory | str, idle_seconds: float = 600.0) -> None:
        """`factory` may be what follows "python:". A client that is silent for `idle_seconds` is dropped."""
        worker = Worker()
        self._clients = Clients(load_on(worker, factory, _DEFAULT_TIMEOUT), worker, idle_seconds)

    def __call__(self, environ: dict[str, Any], start_response: Callable[..., object]) -> list[bytes]:
        try:
            status, response = HTTPStatus.OK, self._answer(environ)
        except _Refused as refusal:
            status, response = refusal.status, fault(None, str(refusal))
        body = encode(response)
        headers = [
            ("Content-Type", "application/json"),
            ("Content-Length", str(len(body))),
            ("Allow", "POST"),
        ]
        start_response(f"{status.value} {status.phrase}", headers)
        return [body]

    def close(self) -> None:
        self._clients.close()

    def _answer(self, environ: dict[str, Any]) -> Message:
        request = _read_request(environ)
        try:
            return self._clients.handle(_header(environ, SESSION_HEADER), request, _timeout(environ))
        except AdapterError as error:
            return fault(request, str(error))
        except Breakdown as error:
            blame = {"party": error.party, "timedOut": error.timed_out, "stderr": error.stderr}
            return fault(request, str(error)) | blame


@cleanup_before_signals()
def serve_http(factory: Factory | str, host: str = "127.0.0.1", port: int = 0) -> None:
    """Print the URL, and serve until interrupted."""
    # On a pipe, what a store prints would otherwise come out long after its call.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(line_buffering=True)
    is_ipv6 = ":" in host
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if is_ipv6 else socket.AF_INET)
    except (OSError, TypeError) as error:
        raise AdapterError(f"cannot listen on {host}:{port}: {error}") from None
    with listener, closing(WsgiApp(factory)) as app:
        server = create_server(
            app,
            sockets=[listener],
            threads=_REQUESTS_AT_ONCE,
            max_request_body_size=_MAX_REQUEST_BYTES + 1,
            # Messages are large, and by default waitress spools them to disk and moves them 8 KB at a time.
            inbuf_overflow=_MAX_REQUEST_BYTES,
            outbuf_overflow=_MAX_REQUEST_BYTES,
            recv_bytes=2**18,
        )
        print(f"http://{f'[{host}]' if is_ipv6 else host}:{listener.getsockname()[1]}/", flush=True)
        server.run()


def _read_request(environ: dict[str, Any]) -> Message:
    if environ["REQUEST_METHOD"] != "POST":
        raise _Refused(HTTPStatus.METHOD_NOT_ALLOWED, "send each wire message as a POST")
    # A page cannot send this type to another site unasked. One that rebinds its own name still sends Origin.
    if environ.get("CONTENT_TYPE", "").partition(";")[0].strip().lower() != "application/json":
        raise _Refused(HTTPStatus.UNSUPPORTED_MEDIA_TYPE, "the content type must be application/json")
    if _header(environ, "Origin"):
        raise _Refused(HTTPStatus.FORBIDDEN, "requests from web pages are not served")
    length = environ.get("CONTENT_LENGTH", "")
    if not length.isdecimal():
        raise _Refused(HTTPStatus.LENGTH_REQUIRED, "the request must state its length")
    if int(length) > _MAX_REQUEST_BYTES:
        raise _Refused(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, f"a request may be {MAX_REQUEST_MIB} MiB at most")
    try:
        request: Message = decode(environ["wsgi.input"].read(int(length)))
        check(request, "request")
    except WireError as error:
        raise _Refused(HTTPStatus.BAD_REQUEST, f"the request {error}") from None
    return request


def _timeout(environ: dict[str, Any]) -> float:
    try:
        seconds = float(_header(environ, TIMEOUT_HEADER) or _DEFAULT_TIMEOUT)
    except ValueError:
        seconds = 0
    if not seconds > 0:
        raise _Refused(HTTPStatus.BAD_REQUEST, f"{TIMEOUT_HEADER} must be a positive number of seconds")
    return min(seconds, _LONGEST_TIMEOUT)


def _header(environ: dict[str, Any], name: str) -> str:
    return str(environ.get(f"HTTP_{name.upper().replace('-', '_')}", ""))
