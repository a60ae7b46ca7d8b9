"""A harness on HTTP: one JSON request per POST. It is for tests, and listens on loopback only.

Judge it with:  pytest --impl=http://127.0.0.1:8765 --impl-start="python http_harness.py 8765"
"""

import argparse
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from dispatcher import respond


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"  # one connection serves the whole run
    disable_nagle_algorithm = True  # or each response waits about 40 ms for an acknowledgement

    def do_POST(self) -> None:
        body = respond(self.rfile.read(int(self.headers.get("Content-Length", 0))))
        sys.stdout.flush()  # so that the suite can show what the store printed
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_request(self, *_: object) -> None:
        """A line for each request would bury the store's own output."""


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("port", type=int)
    ThreadingHTTPServer(("127.0.0.1", parser.parse_args().port), Handler).serve_forever()
