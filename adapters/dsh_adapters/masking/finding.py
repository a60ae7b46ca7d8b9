"""Finds the secrets in an `--impl` value, a start command, HTTP headers and the environment."""

import os
import re
from base64 import b64encode
from collections.abc import Iterator
from itertools import pairwise
from urllib.parse import unquote, unquote_plus

from dsh_adapters.base import AdapterError, Settings
from dsh_adapters.process.commands import split_command

HIDDEN = "***"
_URL = re.compile(
    r"""(?<!\w)(?P<scheme>\w+://)
        (?P<login> [^\s/?#:\[]*:(?!\d+[/?#])\S*@ | [^\s/?#]*@ )?  # it may hold an unescaped / or ?
        (?P<place>[^\s?#]*) (?P<query>\?[^\s#]*?)? (?:\#\S*?)?
        (?=['"]?(?:\s|$))  # a command may have the URL in quotes
    """,
    re.VERBOSE,
)
_QUERY_VALUE = re.compile(r"([?&][^=&]*=|[?&])([^&]*)")
# The name of a variable, option or header that holds a secret, and not just the path to one.
_NAME = r"""(?<![\w.-]) (?!--no-)
    (?= [\w.-]*? (?: token(?!iz) | secret | passw | passphrase | credential | authorization | [_-]pwd
                   | (?:api|access|private)key | (?<![a-z]) (?:key|pass|auth|pat|cookie) (?![a-z]) ))
    [\w.-]+ (?<!file|path|.dir|sock)
"""
_FLAGS = re.VERBOSE | re.IGNORECASE | re.DOTALL
_SECRET_NAME = re.compile(_NAME, _FLAGS)
_NAMED_VALUE = re.compile(rf"{_NAME} (=|:[ ]) (.*)", _FLAGS)
_SECRET_ARGUMENT = re.compile(
    rf"""( {_NAME} = | (?=-) {_NAME} \s+ (?!-) ) (?! ['"]? \*\*\* (?:['"\s&]|$) )
         (?: "(?:\\.|[^"\\])*" | '[^']*' | \\. | [^\s"'] )+""",
    _FLAGS,
)


def redact(text: str) -> str:
    """The text without the login, query values or fragment of any URL in it."""
    return _URL.sub(
        lambda url: url["scheme"] + url["place"] + _QUERY_VALUE.sub(rf"\1{HIDDEN}", url["query"] or ""), text
    )


def redact_arguments(command: str) -> str:
    """The command without the values of secret-named options and variables, however they are quoted."""
    return _SECRET_ARGUMENT.sub(rf"\1{HIDDEN}", command)


def find_secrets(spec: str, settings: Settings) -> Iterator[str]:
    for value in settings.headers.values():
        yield from _in_header(value)
    for command in (spec, settings.start_command or ""):
        yield from _in_command(command)
        for url in _URL.finditer(command):
            yield from _in_login(url["login"] or "")
            for _, value in _QUERY_VALUE.findall(url["query"] or ""):
                yield from (value, unquote_plus(value))
    for name, value in os.environ.items():
        if _SECRET_NAME.fullmatch(name):
            yield from (value, *value.splitlines(), value.removeprefix("Bearer "))
        yield from _in_connection_string(value)


def _in_header(value: str) -> Iterator[str]:
    yield value
    # These are the token of "Bearer token", and the values of "a=1; b=2".
    yield from re.findall(r"[ =]([^\s;,]+)(?=[;,]|$)", value)


def _in_command(command: str) -> Iterator[str]:
    try:
        words = split_command(command)
    except AdapterError:
        words = command.split()
    for word, following in pairwise([*words, ""]):
        if named := _NAMED_VALUE.search(word):
            yield from [named[2]] if named[1] == "=" else _in_header(named[2])
        elif word.startswith("-") and _SECRET_NAME.fullmatch(word) and not following.startswith("-"):
            yield following
        # A word may be a command itself, as after `sh -c`.
        if " " in word and word != command:
            yield from _in_command(word)


def _in_connection_string(value: str) -> Iterator[str]:
    for url in _URL.finditer(value):
        if ":" in (url["login"] or ""):
            yield from _in_login(url["login"])
    yield from re.findall(r"""(?i)password='?([^\s;&'"]+)""", value)


def _in_login(login: str) -> Iterator[str]:
    if login:
        user, _, password = login.removesuffix("@").partition(":")
        basic = b64encode(unquote(f"{user}:{password}").encode("latin-1", "replace")).decode()
        yield from (password or user, unquote(password or user), basic)
