"""One POST to a store's server: no redirects, no retries, and a bounded body."""

import ipaddress
import os
import ssl
from contextlib import suppress
from urllib.parse import urlsplit

import requests
from urllib3.exceptions import HTTPError, ProtocolError

from dsh_adapters.base import AdapterError, Breakdown, Settings
from dsh_adapters.masking.finding import redact
from dsh_adapters.python.values import summarize
from dsh_adapters.transports.headers import HEADERS_VARIABLE
from dsh_adapters.wire import MAX_MESSAGE_BYTES, SESSION_HEADER, TIMEOUT_HEADER, TOO_LONG, quote, shorten

GRACE_SECONDS = 0.5
"""Added to a time-out, so that a server that keeps time itself can say where its store was stuck."""

_CHUNK_BYTES = 2**20
_ERROR_BYTES = 2**14


class Unreachable(Breakdown):
    """Nothing is serving yet, or any more."""


class _Session(requests.Session):
    def get_redirect_target(self, resp: requests.Response) -> None:
        """Even with `allow_redirects` off, requests would read a redirect's body, however long."""


class Endpoint:
    def __init__(self, url: str, settings: Settings, after: Endpoint | None = None) -> None:
        """`after` is the endpoint that this one replaces, and whose stores the server should let it reach."""
        self._url = url
        self._token: str = after._token if after else os.urandom(8).hex()
        self._session = _Session()
        self._reading: requests.Response | None = None
        try:
            self._session.headers.update({"Content-Type": "application/json", "Accept-Encoding": "identity"})
            self._session.headers.update(settings.headers)
            self._session.prepare_request(requests.Request("POST", url))
        except requests.exceptions.InvalidHeader:
            raise AdapterError("a header's name or value has a character that HTTP does not allow") from None
        except requests.RequestException, ValueError:
            raise AdapterError(f"{redact(url)} is not a valid URL") from None
        # The environment is read once, and ~/.netrc not at all.
        found = self._session.merge_environment_settings(url, {}, None, _trusted(settings), None)
        self._session.verify = found["verify"]
        self._session.proxies = {} if _is_loopback(url) else dict(found["proxies"])
        self._session.trust_env = False

    def post(self, body: bytes, timeout: float) -> bytes:
        """The body of a successful response. `timeout` bounds each wait, not their sum."""
        headers = {SESSION_HEADER: self._token, TIMEOUT_HEADER: str(timeout)}
        try:
            with self._session.post(
                self._url, body, headers=headers, timeout=(timeout, timeout + 2 * GRACE_SECONDS), stream=True
            ) as response:
                self._reading = response
                if not 200 <= response.status_code < 300:
                    raise self._refusal(response)
                return _read_body(response)
        except (HTTPError, OSError, ValueError) as error:
            raise self._failure(error) from None
        finally:
            self._reading = None

    @property
    def is_reading(self) -> bool:
        """Whether a response has begun and not ended."""
        return self._reading is not None

    def hang_up(self) -> None:
        """Close the connections. It may be called while another thread is in `post`."""
        if (response := self._reading) is not None:
            with suppress(RuntimeError, ValueError, OSError):
                response.raw.shutdown()
        self._session.close()

    def _refusal(self, response: requests.Response) -> Breakdown:
        status = response.status_code
        message = f"the server answered with HTTP status {status}"
        if 300 <= status < 400:
            target = redact(response.headers.get("Location", ""))
            message += f", a redirect to {quote(target)}. Redirects are not followed: give the final URL"
        else:
            message += f": {quote(response.raw.read(_ERROR_BYTES))}"
        if status in (401, 403):
            message += f". Credentials go in headers, for instance through {HEADERS_VARIABLE}"
        return (Unreachable if status in (502, 503) else Breakdown)(message, party="harness")

    def _failure(self, error: Exception) -> Breakdown:
        # The outer exceptions of requests and urllib3 quote the URL, secrets and all.
        cause: BaseException = error
        while inner := cause.__cause__ or cause.__context__:
            cause = inner
        why = shorten(summarize(cause), 300)
        if self.is_reading:
            return Breakdown(f"the server broke off in the middle of its response ({why})", party="harness")
        if isinstance(error, requests.ReadTimeout):
            return Breakdown("the server did not answer in time", party="store", timed_out=True)
        if isinstance(cause, ssl.SSLError):
            advice = ". Give the file of its CA" if isinstance(cause, ssl.SSLCertVerificationError) else ""
            return Breakdown(f"no secure connection to {redact(self._url)} ({why}){advice}", party="harness")
        if not (error.args and isinstance(error.args[0], ProtocolError)):
            return Unreachable(f"cannot connect to {redact(self._url)} ({why})", party="harness")
        if isinstance(cause, ConnectionError):
            return Unreachable(f"the server dropped the connection without answering ({why})", party="store")
        return Breakdown(f"the server's answer is not HTTP ({why})", party="harness")


def _read_body(response: requests.Response) -> bytes:
    # Read raw: nothing compressed was asked for, and unpacking it would lift the limit on size.
    chunks, size = [], 0
    while chunk := response.raw.read(_CHUNK_BYTES):
        chunks.append(chunk)
        size += len(chunk)
        if size > MAX_MESSAGE_BYTES:
            raise Breakdown(f"the harness's response {TOO_LONG}", party="harness")
    return b"".join(chunks)


def _trusted(settings: Settings) -> str | bool:
    if settings.ca_file is None:
        return True
    try:
        ssl.create_default_context(cafile=settings.ca_file)
    except OSError as error:
        raise AdapterError(f"cannot read a CA certificate (PEM) from {settings.ca_file}: {error}") from None
    return str(settings.ca_file.absolute())


def _is_loopback(url: str) -> bool:
    host = (urlsplit(url).hostname or "").rstrip(".")
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")
    return address.is_loopback or address.is_unspecified
