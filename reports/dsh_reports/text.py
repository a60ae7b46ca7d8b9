"""Keeps text from a store or a user as plain text."""

import json
import re


def printable(text: str) -> str:
    """Spell out what a terminal or a file would act on or choke on: controls, line ends, lone surrogates."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def without_surrogates[T](value: T) -> T:
    """Spell out lone surrogates, which strict JSON readers and validators refuse even when escaped."""
    text = json.dumps(value, ensure_ascii=False)
    spelled = re.sub("[\ud800-\udfff]", lambda found: f"\\\\u{ord(found[0]):x}", text)
    return value if spelled == text else json.loads(spelled)


def clipped(text: str, width: int) -> str:
    """Printable text of about `width` characters at most, saying how much was left out."""
    shown = printable(text[:width])
    if len(text) <= width and len(shown) <= 2 * width:
        return shown
    return f"{shown[:width]}... ({len(text):,} characters in all)"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" + ("" if number == 1 else "s")


def first_few(lines: list[str], most: int) -> list[str]:
    if len(lines) <= most:
        return lines
    return [*lines[: most - 1], f"... and {len(lines) - most + 1:,} more"]
