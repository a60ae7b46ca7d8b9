"""What one sequence draws from: its writers, layers, words and tags, and a model of its store."""

from random import Random

from dsh_conformance.calls import session
from dsh_conformance.generate.sequences import words
from dsh_conformance.oracle.model.store import Model, layer_of, writer_of
from dsh_conformance.oracle.model.text import units
from dsh_conformance.vocabulary import LAYERS, ROOMY_LIMIT, Entry, Json, Layer


class State:
    """Each sequence uses only a few of each, so that its calls meet the same entries."""

    def __init__(self, random: Random, *, tight: bool) -> None:
        self.random = random
        self.layers = random.sample(LAYERS, random.choice((1, 1, 2, 2, 4)))
        self.writers = self._draw_writers()
        pools = random.choice(words.POOLS)
        self._words = random.sample(words.PLAIN, 3)
        self._words += [word for pool in pools for word in random.sample(pool, 4)]
        self._tags = random.sample(words.TAGS, 5)
        self._is_untidy = random.random() < 0.35
        self.tag_chance = random.choice((0.1, 0.5, 0.9))
        """How likely an input is to have tags."""
        self._serial = 0
        self.tight = tight
        """Whether the limits are small enough to be reached."""
        limits = random.sample(range(50, 260), len(LAYERS)) if tight else [ROOMY_LIMIT] * len(LAYERS)
        self.model = Model(limits=dict(zip(LAYERS, limits, strict=True)))
        self.former_texts: list[str] = []
        """The texts that writes have tried to replace or remove."""

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def weighted[T](self, weights: dict[T, float]) -> T:
        return self.random.choices(list(weights), list(weights.values()))[0]

    def _draw_writers(self) -> list[Json]:
        random = self.random
        presets = [*random.choice(words.PRESETS)[: random.choice((1, 2, 2, 3))], None]
        directories: list[str | None] = [*random.choice(words.DIRECTORIES)[: random.choice((1, 1, 2, 3))]]
        directories += [None] if self.chance(0.15) else []
        writers = []
        for number in range(random.choice((1, 2, 3, 3, 4, 5))):
            cwd, preset = random.choice(directories), random.choice(presets)
            name = random.choice(("s-{}", "s-{}", "会话 {}", "0{}")).format(number)
            writers.append(session(name, cwd, preset))
        return writers

    def preset(self) -> str:
        return writer_of(self.random.choice(self.writers)).preset

    def word(self) -> str:
        return self.random.choice(self._words)

    def tag(self) -> str:
        return self.random.choice(self._tags)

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
        start, end = (random.choice(each) if self.chance(0.5) else "" for each in (words.STARTS, words.ENDS))
        separator = random.choice((" ", *words.SEPARATORS) if self.chance(0.6) else " ")
        return start + separator.join(parts) + end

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
        """Give each layer a limit a little above what it holds. Earlier calls must fit that limit too."""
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
