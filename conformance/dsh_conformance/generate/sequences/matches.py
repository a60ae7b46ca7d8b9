"""Draws matches and query texts that hit one entry, hit several, or nearly hit."""

from dsh_conformance.generate.sequences import words
from dsh_conformance.generate.sequences.state import State
from dsh_conformance.oracle.model.store import layer_of, writer_of
from dsh_conformance.vocabulary import Entry, Json


def piece_of(state: State, text: str) -> str:
    random, draw = state.random, state.random.random()
    if draw < 0.15:
        return text
    if draw < 0.55 and text.split():
        return random.choice(text.split())
    size = random.choice((1, 2, 3, 5, 8, 13))
    starts = (0, max(0, len(text) - size), random.randrange(len(text)), random.randrange(len(text)))
    start = random.choice(starts)
    return text[start : start + size]


def in_any_case(state: State, match: str) -> str:
    if not state.chance(0.2):
        return match
    return "".join(char.swapcase() if char.isascii() else char for char in match)


def unique_match(state: State, write: Json, entry: Entry) -> str:
    """A match that hits this entry alone, or "" if none turns up."""
    pieces = (piece_of(state, entry["text"]) if attempt < 3 else entry["text"] for attempt in range(4))
    unique = (piece for piece in pieces if _hits(state, write, entry, piece) == 1)
    return in_any_case(state, next(unique, ""))


def ambiguous_match(state: State, write: Json, entry: Entry) -> str:
    """A match that hits this entry and, if there is such a match, another one too."""
    pieces = [entry["text"], *entry["text"].split()[:5], *entry["text"][:5]]
    ambiguous = (piece for piece in pieces if _hits(state, write, entry, piece) > 1)
    return in_any_case(state, next(ambiguous, pieces[-1]))


def _hits(state: State, write: Json, entry: Entry, match: str) -> int:
    return len(state.model.search(writer_of(write), layer_of(entry), match).possible)


def near_miss(state: State) -> str:
    """A match that a looser search would take for a hit, or that hits what is hidden or gone."""
    random = state.random
    recent = [entry["text"] for entry in list(state.model.entries.values())[-12:]] + state.former_texts[-3:]
    text: str = random.choice(recent or ["missing"])[:60]
    cut = random.randrange(len(text))
    swaps = [(old, new) for pair in words.LOOKALIKES for old, new in (pair, pair[::-1]) if old in text]
    return random.choice(
        (
            *(piece_of(state, text), piece_of(state, text), text, state.word(), state.tag()),
            text[:cut] + random.choice("_.?%*") + text[cut + 1 :],
            text[:cut] + text[cut + 1 :] or "?",
            *(text.replace(*swap) for swap in random.sample(swaps, min(3, len(swaps)))),
            " ".join(reversed(text.split())) or "?",
            " ".join(text.split()) or "?",
            random.choice((f" {text}", f"{text} ", f"{text} more", f"^{text}", f"{text}$")),
        )
    )
