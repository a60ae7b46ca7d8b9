"""Usage: python delayed_server.py PORT SECONDS. Serves the reference store, with a delay on every request."""

import sys
import time

import waitress

from dsh_adapters.http_server import WsgiApp
from dsh_conformance.reference import make_provider

app = WsgiApp(make_provider)


def delayed(environ, start_response):
    time.sleep(float(sys.argv[2]))
    return app(environ, start_response)


waitress.serve(delayed, host="127.0.0.1", port=int(sys.argv[1]))
