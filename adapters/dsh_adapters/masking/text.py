"""Replaces secrets in text."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import takewhile
from urllib.parse import quote

from dsh_adapters.masking.finding import HIDDEN

_SHORTEST = 4
# A switch or a word of the protocol is no secret, whatever the name of its variable.
_ORDINARY = frozenset({"true", "false", "none", "null", "user", "agent", "workspace", "reference"})
# These are known by their form: the login of a URL, and a password in a connection string.
CREDENTIAL = re.compile(
    r"""(?<=://) (?: [^\s/?#:\["]{0,256} : (?!\d+[/?#]) [^\s"]{0,256} | [^\s/?#"]{1,256} ) (?=@)
      | (?<=password=) (?: '[^']{0,256}' | [^\s;&"']+ )
    """,
    re.VERBOSE | re.IGNORECASE,
)
_CUT_LOGIN = re.compile(
    r"""(?<=://) [^\s/?#:\["]{0,256} : (?!\d+\b) [^\s/@]{1,256}? (?=['"]?(?:\.\.\.|…))
      | (?<=\.\.\.) [^\s@]{1,256} (?=@)
    """,
    re.VERBOSE,
)
_CUT = re.compile(r"""['"\ufffd]*(?:\.\.|…)|\Z""")


class Masker:
    def __init__(self, secrets: Iterable[str]) -> None:
        found = {secret.strip() for secret in secrets}
        kept = [secret for secret in found if len(secret) >= _SHORTEST and secret.lower() not in _ORDINARY]
        # The longest come first, so that one secret inside another leaves nothing of the longer one.
        self.secrets = sorted({each for secret in kept for each in _spellings(secret)}, key=len, reverse=True)
        ends = {end for secret in self.secrets for end in (secret[:_SHORTEST], secret[-_SHORTEST:])}
        self.signs = [*ends, "://", "@", "="]
        """A text that holds none of these has nothing to mask."""

    def mask_whole(self, text: str) -> str:
        for secret in self.secrets:
            text = text.replace(secret, HIDDEN)
        return text

    def mask(self, text: str) -> str:
        """Mask a message or a log, including a secret of which only one end is left after a cut."""
        text = CREDENTIAL.sub(HIDDEN, self.mask_whole(text))
        for secret in self.secrets:
            text = _mask_start(text, secret)
            text = _mask_start(text[::-1], secret[::-1])[::-1]
        return _CUT_LOGIN.sub(HIDDEN, text)


def _spellings(secret: str) -> Iterator[str]:
    """The ways in which a program may print the secret, and the suite may quote what it printed."""
    in_json = json.dumps(secret)[1:-1]
    in_url = quote(secret, safe="", errors="replace")
    for spelling in (secret, in_json, in_json.replace("/", "\\/"), repr(secret)[1:-1], in_url):
        yield spelling
        as_bytes = repr(spelling.encode(errors="replace"))[2:-1]
        yield from (as_bytes, as_bytes.replace("'", "\\'"))


def _mask_start(text: str, secret: str) -> str:
    """Mask the start of the secret wherever the text was cut in the middle of it."""
    start = text.find(secret[:_SHORTEST])
    while start >= 0:
        pairs = zip(secret, text[start : start + len(secret)], strict=False)
        end = start + sum(takewhile(bool, (one == other for one, other in pairs)))
        if _CUT.match(text, end):
            text = text[:start] + HIDDEN + text[end:]
        start = text.find(secret[:_SHORTEST], start + 1)
    return text
