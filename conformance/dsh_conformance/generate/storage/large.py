"""Cases that take a store past the round numbers at which logs are compacted and lists are capped."""

from collections.abc import Collection

from dsh_conformance import calls
from dsh_conformance.vocabulary import LAYERS, Json, Layer, budgets_of
from dsh_fixtures.cases import Call, Case

_WRITE = calls.session("s-large", "/work/large", "a")
_SMALL, _LARGE = LAYERS[0], LAYERS[3]
# The characters take 1 to 4 bytes in UTF-8, and all but a few take several, so chunks end inside them.
_SCRIPTS = ("记忆の保存", "память", "😀𝒳🧠", "ذاكرة é स्मृति 기억")


def churn(layer: Layer, write: Json) -> list[Call]:
    """One round of a `repeat`: three writes that leave the entries as they were."""
    return [
        calls.add(layer, "draft {n}.", write),
        calls.replace(layer, "draft {n}.", "final {n}.", write),
        calls.remove(layer, "final {n}.", write),
    ]


def large_cases(capabilities: Collection[str]) -> list[Case]:
    batch = [calls.entry_input(_LARGE, f"{{n}}-{number}.") for number in range(500)]
    texts = [calls.entry_input(_LARGE, f"{{n}} {words * (6000 // len(words))}") for words in _SCRIPTS]
    reopening: list[Call] = [{"op": "reopen"}] if "persistence" in capabilities else []
    middles: dict[str, list[Call]] = {
        "1050-writes": [
            {"op": "repeat", "times": 350, "calls": churn(_SMALL, _WRITE)},
            calls.remove(_SMALL, "late", _WRITE),
            *reopening,
        ],
        "10000-audit-rows": [_seeding(20, batch)],
        "megabytes-of-text": [_seeding(32, texts)],
    }
    start = [
        calls.seed([calls.entry_input(_SMALL, text) for text in ("kept", "early", "late")], _WRITE),
        calls.remove(_SMALL, "early", _WRITE),
    ]
    budgets = budgets_of(dict.fromkeys(LAYERS, 2_000_000))
    return [
        {"id": f"large/{name}", "budgets": budgets, "calls": [*start, *middle, *reopening]}
        for name, middle in middles.items()
    ]


def _seeding(times: int, inputs: list[Json]) -> Call:
    """The entry that each round removes has a layer to itself, where it is quick to find."""
    seed = calls.seed([*inputs, calls.entry_input(_SMALL, "draft {n}.")], _WRITE)
    return {"op": "repeat", "times": times, "calls": [seed, calls.remove(_SMALL, "draft {n}.", _WRITE)]}
