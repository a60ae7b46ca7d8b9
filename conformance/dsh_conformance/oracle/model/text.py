"""How the protocol measures and searches text."""

import re
import string
import unicodedata
from functools import lru_cache

_ASCII_LOWER = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)
_SURROGATE = re.compile("[\ud800-\udfff]")
# Whatever the trim function of some language takes off.
PADDING = "".join(map(chr, range(0x21))) + "\x7f\x85\xa0\u1680\u180e\u2028\u2029\u202f\u205f\u3000\ufeff"
PADDING += "".join(map(chr, range(0x2000, 0x200C)))


def units(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode("utf-16-le", "surrogatepass")) // 2


def has_lone_surrogate(text: str) -> bool:
    return not text.isascii() and _SURROGATE.search(text) is not None


def may_be_refused(text: str) -> bool:
    return "\0" in text or not text.strip(PADDING)


def tidied(text: str) -> str:
    """The text after everything that entry.verbatim warns about."""
    return unicodedata.normalize("NFC", text.strip(PADDING).replace("\r\n", "\n").replace("\r", "\n"))


def size_range(text: str) -> tuple[int, int]:
    """The least and the most that a store may charge for a text, given that it may tidy it."""
    size = units(text)
    return min(size, units(tidied(text))), max(size, units(unicodedata.normalize("NFD", text)))


@lru_cache(maxsize=512)
def _foldings(text: str) -> tuple[str, ...]:
    # Turkish folding drops the dot of İ, and SQLite built with ICU drops a byte order mark as it folds.
    widest = unicodedata.normalize("NFC", text).upper().casefold().replace("\u0307", "").replace("\ufeff", "")
    return text.translate(_ASCII_LOWER), text.lower(), text.casefold(), widest


def hits(match: str, text: str) -> bool | None:
    """Whether a match finds a text. None when that depends on how the store folds what is not ASCII."""
    if match in text:
        return True
    if text.isascii() and match.isascii():
        return match.lower() in text.lower()
    found = [
        folded_match in folded for folded_match, folded in zip(_foldings(match), _foldings(text), strict=True)
    ]
    if all(found):
        return True
    return None if any(found) else False


def spelled_alike(first: str, second: str) -> bool:
    """Whether two names differ at most in letter case, padding and Unicode form."""
    return first == second or _foldings(first.strip(PADDING))[-1] == _foldings(second.strip(PADDING))[-1]
