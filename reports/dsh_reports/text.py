"""Keeps text from a store or a user as plain text."""


def printable(text: str) -> str:
    """Spell out what a terminal or a file would act on or choke on: controls, line ends, lone surrogates."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)
