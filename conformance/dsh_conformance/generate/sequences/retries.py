"""Sequences that retry one call, while other writes change what its outcome should be.

They find whatever a store remembers from the last try: a miss, a target, a full layer or an approval.
"""

from itertools import count

from dsh_conformance import calls
from dsh_conformance.generate.sequences import failures
from dsh_conformance.generate.sequences.builder import Builder
from dsh_conformance.oracle.simulation import would_be_asked
from dsh_fixtures.cases import Call, CoreWrite

_WANTED, _OTHER = "wanted", "others"
_INSERTS: tuple[CoreWrite, ...] = ("add", "seed")
_REWRITES: tuple[CoreWrite, ...] = ("replace", "consolidate")
_TARGETED: tuple[CoreWrite, ...] = ("remove", *_REWRITES)
_RETRIED_FOR_HITS: tuple[CoreWrite, ...] = ("replace", "replace", "remove", "consolidate")
_RETRIED_FOR_ROOM: tuple[CoreWrite, ...] = ("add", *_INSERTS, *_REWRITES)


class _Writer:
    """One writer in one layer. Its texts are all of one size, so a change can leave the usage as it was."""

    def __init__(self, builder: Builder) -> None:
        self._builder, self._state = builder, builder.state
        self._write, self.layer, _ = builder.random_aim()
        self._serials = count(10)

    def call(self, op: CoreWrite, match: str, word: str, size: int = 0) -> Call:
        """A write whose new text holds the word, and is padded to the size."""
        return calls.core_write(op, self.layer, [match], [self._text(word).ljust(size, ".")], self._write)

    def texts_with(self, word: str) -> list[str]:
        visible = self._state.visible(self._write, self.layer)
        return [entry["text"] for entry in visible if word in entry["text"]]

    def seed_others(self) -> None:
        inputs = [calls.entry_input(self.layer, self._text(_OTHER)) for _ in range(4)]
        self._builder.append(calls.seed(inputs, self._write))

    def append_change(self, change: Call, retried: Call) -> None:
        """Make the change, sometimes while the retried write waits for approval."""
        both = calls.gated(retried, during=[change])
        can_wait = "interleaving" in self._builder.capabilities and would_be_asked(self._state.model, both)
        self._builder.append(both if can_wait and self._state.chance(0.55) else change)

    def _text(self, word: str) -> str:
        return f"{word} f{next(self._serials)}x"


def changing_hits(builder: Builder) -> None:
    """The number of hits for one match goes up and down."""
    writer, random, state = _Writer(builder), builder.random, builder.state
    writer.seed_others()
    retried = writer.call(random.choice(_RETRIED_FOR_HITS), _WANTED, _WANTED)
    limit = random.choice((1, 9))
    query = calls.query({"text": _WANTED, "limit": limit})
    for _ in range(5):
        builder.append(query)
        if state.chance(0.25):
            longer = random.choice([*writer.texts_with(_WANTED), f"{_WANTED} f"])
            builder.append(calls.query({"text": longer, "limit": limit}))
        if state.chance(0.25):
            builder.append({**retried, "write": random.choice(state.writers)})
        builder.append(failures.denied(state, retried) if state.chance(0.25) else retried)
        hits, others = writer.texts_with(_WANTED), writer.texts_with(_OTHER)
        if len(hits) > 1 or (hits and state.chance(0.3)):
            change = writer.call(random.choice(_TARGETED), hits[0], _OTHER)
        elif others and state.chance(0.55):
            change = writer.call(random.choice(_REWRITES), others[0], _WANTED)
        else:
            change = writer.call(random.choice(_INSERTS), "", _WANTED)
        writer.append_change(change, retried)
    builder.append(query)
    builder.append(retried)


def changing_room(builder: Builder) -> None:
    """The room for one write comes and goes."""
    writer, random, state = _Writer(builder), builder.random, builder.state
    state.model.limits[writer.layer] = 160
    writer.seed_others()
    builder.append(writer.call("add", "", _WANTED))
    op, size = random.choice(_RETRIED_FOR_ROOM), random.randrange(20, 40)
    retried = writer.call(op, _WANTED, _WANTED, size)
    for _ in range(5):
        needed = size - (len(writer.texts_with(_WANTED)[0]) if op in _REWRITES else 0)
        spare, others = state.room(writer.layer) - needed, writer.texts_with(_OTHER)
        if not others or needed <= 0:
            break
        if spare >= 0:
            filling = random.choice(_INSERTS + _REWRITES)
            target = others[0] if filling in _REWRITES else ""
            writer.append_change(writer.call(filling, target, _OTHER, len(target) + spare + 1), retried)
        else:
            builder.append(writer.call(random.choice(_TARGETED), max(others, key=len), _OTHER))
        fits = state.room(writer.layer) >= needed
        builder.append(failures.denied(state, retried) if fits and state.chance(0.4) else retried)
