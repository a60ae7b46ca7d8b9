"""The cast and the material of one generated sequence, and the model that steers it."""

from __future__ import annotations

from random import Random

from dsh_conformance.generate import words
from dsh_conformance.oracle.model.store import Model, layer_of, writer_of
from dsh_conformance.oracle.model.text import units
from dsh_conformance.vocabulary import LAYERS, ROOMY_LIMIT, Entry, Json, Layer


class World:
    """Each sequence draws on a few of everything, so that its calls collide."""

    def __init__(self, random: Random, *, tight: bool) -> None:
        self.random = random
        self.layers = random.sample(LAYERS, random.choice((1, 1, 2, 2, 4)))
        self.writers = self._cast()
        pools = random.choice(
            ((words.PLAIN,), (words.AWKWARD,), (words.SCRIPTS,), (words.AWKWARD, words.SCRIPTS))
        )
        self._words = random.sample(words.PLAIN, 3) + [
            word for pool in pools for word in random.sample(pool, 4)
        ]
        self._tags = random.sample(words.TAGS, 5)
        self._is_untidy = random.random() < 0.35
        self.labelling = random.choice((0.1, 0.5, 0.9))
        """How likely an input is to have tags."""
        self._serial = 0
        self.tight = tight
        limits = random.sample(range(50, 260), len(LAYERS)) if tight else [ROOMY_LIMIT] * len(LAYERS)
        self.model = Model(limits=dict(zip(LAYERS, limits, strict=True)))
        self.former_texts: list[str] = []

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def _cast(self) -> list[Json]:
        random = self.random
        presets = [*random.choice(words.PRESETS)[: random.choice((1, 2, 2, 3))], None]
        directories: list[str | None] = [*random.choice(words.DIRECTORIES)[: random.choice((1, 1, 2, 3))]]
        directories += [None] if self.chance(0.15) else []
        writers = []
        for number in range(random.choice((1, 2, 3, 3, 4, 5))):
            given = {"cwd": random.choice(directories), "agentPreset": random.choice(presets)}
            header = {name: value for name, value in given.items() if value}
            session = {"id": random.choice(("s-{}", "s-{}", "会话 {}", "0{}")).format(number)}
            writers.append({"agent": {"session": {**session, "header": header} if header else session}})
        return writers

    def word(self) -> str:
        return self.random.choice(self._words)

    def text(self) -> str:
        random = self.random
        parts = [self.word() for _ in range(random.choice((1, 2, 2, 3)))]
        if self.chance(0.8):
            self._serial += 1
            parts.insert(random.randint(0, len(parts)), f"k{self._serial:02d}x")
        if not self.tight and self.chance(0.04):
            parts.insert(1, " ".join(random.choices(words.PLAIN, k=random.choice((30, 48, 60, 200, 900)))))
        if not self._is_untidy:
            return " ".join(parts)
        lead, tail = (random.choice(ends) if self.chance(0.5) else "" for ends in (words.LEADS, words.TAILS))
        return lead + random.choice((" ", *words.SEPARATORS) if self.chance(0.6) else " ").join(parts) + tail

    def text_of_size(self, size: int) -> str:
        text, filler = self.text().strip(), self.random.choice(("x", "x", "中", "😀", "é"))
        while units(text) > size:
            text = text[:-1]
        text += filler * ((size - units(text)) // units(filler))
        return text + "." * (size - units(text))

    def tags(self) -> list[str]:
        tags = self.random.sample(self._tags, self.random.choice((0, 1, 1, 2, 3, 5)))
        if tags and len(tags[0]) < 20 and self.chance(0.2):
            tags.insert(self.random.randint(0, len(tags)), f" {tags[0]} ")
        return tags

    def tighten(self) -> None:
        """Give each layer a limit a little above what it holds. It has held no more than that so far."""
        self.tight = True
        self.model.limits = {
            layer: self.model.used(layer) + self.random.randrange(30, 120) for layer in LAYERS
        }

    def room(self, layer: Layer) -> int:
        return self.model.limits[layer] - self.model.used(layer)

    def visible(self, write: Json, layer: Layer) -> list[Entry]:
        writer = writer_of(write)
        entries = self.model.entries.values()
        return [entry for entry in entries if layer_of(entry) == layer and self.model.sees(writer, entry)]

    def piece_of(self, text: str) -> str:
        random, draw = self.random, self.random.random()
        if draw < 0.15:
            return text
        if draw < 0.55 and text.split():
            return random.choice(text.split())
        size = random.choice((1, 2, 3, 5, 8, 13))
        start = random.choice(
            (0, max(0, len(text) - size), random.randrange(len(text)), random.randrange(len(text)))
        )
        return text[start : start + size]

    def in_any_case(self, match: str) -> str:
        return (
            "".join(char.swapcase() if char.isascii() else char for char in match)
            if self.chance(0.2)
            else match
        )

    def unique_match(self, write: Json, entry: Entry) -> str:
        """A match that hits this entry alone, or "" if none turns up."""
        pieces = (self.piece_of(entry["text"]) if attempt < 3 else entry["text"] for attempt in range(4))
        return self.in_any_case(
            next((piece for piece in pieces if self._count(write, entry, piece) == 1), "")
        )

    def common_match(self, write: Json, entry: Entry) -> str:
        """A match that hits this entry and, if there is such a match, another one too."""
        pieces = [entry["text"], *entry["text"].split()[:5], *entry["text"][:5]]
        return self.in_any_case(
            next((piece for piece in pieces if self._count(write, entry, piece) > 1), pieces[-1])
        )

    def _count(self, write: Json, entry: Entry, match: str) -> int:
        return len(self.model.search(writer_of(write), layer_of(entry), match).possible)

    def near_miss(self) -> str:
        """A match that a sloppier search would take for a hit, or that hits what is hidden or gone."""
        random = self.random
        entries = list(self.model.entries.values())
        text = random.choice(
            [entry["text"] for entry in entries[-12:]] + self.former_texts[-3:] or ["missing"]
        )[:60]
        cut = random.randrange(len(text))
        swaps = [(old, new) for pair in words.LOOKALIKES for old, new in (pair, pair[::-1]) if old in text]
        return random.choice(
            (
                *(self.piece_of(text), self.piece_of(text), text, self.word(), random.choice(self._tags)),
                text[:cut] + random.choice("_.?%*") + text[cut + 1 :],
                text[:cut] + text[cut + 1 :] or "?",
                *(text.replace(*swap) for swap in random.sample(swaps, min(3, len(swaps)))),
                " ".join(reversed(text.split())) or "?",
                " ".join(text.split()) or "?",
                random.choice((f" {text}", f"{text} ", f"{text} more", f"^{text}", f"{text}$")),
            )
        )
