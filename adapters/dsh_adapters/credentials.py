"""Reads a user's credentials, and keeps them out of every message."""

from __future__ import annotations

import json
import os
import re
from base64 import b64encode
from collections.abc import Iterator, Mapping
from typing import Any
from urllib.parse import quote, unquote, unquote_plus, urlsplit

from dsh_adapters.base import AdapterError

HEADERS_VARIABLE = "DSH_CONFORMANCE_HEADERS"
HIDDEN = "***"
_HEADER = re.compile(r"([\w!#$%&'*+.^`|~-]+)[ \t]*:[ \t]*([\t -~]*)", re.ASCII)
_URL = re.compile(
    r"""(\w+://)
        (?: [^\s/?#:\[]*:(?!\d+[/?#])\S*@ | [^\s/?#]*@ )?  # a login, even one with an unescaped / or ? in it
        ([^\s?#]*) (\?[^\s#]*?)? (?:\#\S*?)?
        (?=['"]?(?:\s|$))  # a command may have it in quotes
    """,
    re.VERBOSE,
)
_QUERY_VALUE = re.compile(r"([?&][^=&]*=|[?&])([^&]*)")
_SHORTEST_SECRET = 4
_SHORTEST_UNMISTAKABLE = 8


def read_headers(lines: list[str]) -> dict[str, str]:
    """Parse "Name: value" lines: those in the environment, then these, which win."""
    headers: dict[str, tuple[str, str]] = {}
    sources = {HEADERS_VARIABLE: os.environ.get(HEADERS_VARIABLE, "").split("\n"), "the headers given": lines}
    for source, source_lines in sources.items():
        for number, line in enumerate(source_lines, 1):
            if not (line := line.removeprefix("\ufeff").strip()):
                continue
            if not (match := _HEADER.fullmatch(line)):
                # The line itself is not quoted: it is likely to be a secret.
                raise AdapterError(f'line {number} of {source} is not "Name: value" in printable ASCII')
            headers[match[1].lower()] = (match[1], match[2])
    return dict(headers.values())


def redact(spec: str) -> str:
    """The spec without the credentials, query values or fragment of any URL in it."""
    return _URL.sub(lambda url: url[1] + url[2] + _QUERY_VALUE.sub(rf"\1{HIDDEN}", url[3] or ""), spec)


class Secrets:
    """Every header value and URL credential, in the spellings in which a server may echo them."""

    def __init__(self, url: str, headers: Mapping[str, str]) -> None:
        spellings = {
            spelling
            for secret in _secrets_in(url, headers)
            if len(secret) >= _SHORTEST_SECRET
            for escaped in [json.dumps(secret)[1:-1]]
            for spelling in (secret, escaped, escaped.replace("/", "\\/"), quote(secret, safe=""))
        }
        self._all = sorted(spellings, key=len, reverse=True)
        self._unmistakable = [secret for secret in self._all if len(secret) >= _SHORTEST_UNMISTAKABLE]

    def note_request(self, body: bytes) -> None:
        """A word that the suite itself sends must come back unchanged, or a sound store would fail."""
        self._unmistakable = [secret for secret in self._unmistakable if secret.encode() not in body]

    def hide(self, text: str) -> str:
        return _hide(text, self._all)

    def hide_bytes(self, raw: bytes) -> bytes:
        for secret in self._all:
            raw = raw.replace(secret.encode(), HIDDEN.encode())
        return raw

    def hide_in_response(self, value: Any, member: str = "") -> Any:
        """A response is judged, so a short secret, which may be an ordinary word, goes only from messages."""
        if isinstance(value, str):
            return _hide(value, self._all if member == "message" else self._unmistakable)
        if isinstance(value, list):
            return [self.hide_in_response(item) for item in value]
        if isinstance(value, dict):
            return {key: self.hide_in_response(item, key) for key, item in value.items()}
        return value


def _hide(text: str, secrets: list[str]) -> str:
    for secret in secrets:
        text = text.replace(secret, HIDDEN)
    return text


def _secrets_in(url: str, headers: Mapping[str, str]) -> Iterator[str]:
    for value in headers.values():
        yield value
        # The token of "Bearer token", and the values of "a=1; b=2".
        yield from re.findall(r"[ =]([^\s;,]+)(?=[;,]|$)", value)
    parts = urlsplit(url)
    for _, value in _QUERY_VALUE.findall(f"?{parts.query}"):
        yield from (value, unquote_plus(value))
    if parts.username or parts.password:
        secret = parts.password or parts.username or ""
        login = unquote(f"{parts.username}:{parts.password or ''}")
        yield from (secret, unquote(secret), b64encode(login.encode("latin-1", "replace")).decode())
