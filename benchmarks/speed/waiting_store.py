"""Stores that wait WAIT_MS in every call, as those do that ask a server."""

import os

_SECONDS = float(os.environ["WAIT_MS"]) / 1000
