"""`dsh-conformance serve`: offer a Python provider on stdio or HTTP."""

import argparse
import signal

from dsh_conformance.target import resolve
lazy from dsh_adapters.http_server import serve_http
lazy from dsh_adapters.stdio import serve_stdio
lazy from dsh_conformance.errors import CannotRun


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--impl", default="reference", help="reference (the default), or python:module:factory"
    )
    parser.add_argument(
        "--http",
        metavar="[HOST:]PORT",
        type=_address,
        help="serve on HTTP instead of stdio; HOST is 127.0.0.1 unless given, and port 0 takes a free one",
    )


def run(args: argparse.Namespace) -> int:
    scheme, _, target = resolve(args.impl).partition(":")
    if scheme != "python":
        raise CannotRun("serve offers Python providers only: write --impl=reference or python:module:factory")
    # Unwinding removes the stores' folders.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if args.http:
        serve_http(target, *args.http)
    else:
        serve_stdio(target)
    return 0


def _address(text: str) -> tuple[str, int]:
    host, _, port = text.rpartition(":")
    if not (port.isascii() and port.isdigit() and len(port) <= 5 and int(port) <= 65535):
        raise argparse.ArgumentTypeError(f"expected [HOST:]PORT with a port from 0 to 65535, got {text!r}")
    return host.strip("[]") or "127.0.0.1", int(port)
