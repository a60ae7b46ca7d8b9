"""Long sequences, which find counters that wrap, and caches and pages that fill up."""

from dsh_conformance import calls
from dsh_conformance.generate.sequences import operations
from dsh_conformance.generate.sequences.builder import Builder
from dsh_conformance.vocabulary import Json


def many_versions(builder: Builder) -> None:
    write, layer, _ = builder.random_aim()
    builder.append(calls.add(layer, "draft 0", write, tags=["kept"]))
    builder.watch_chance = 0.01
    for version in range(1, builder.random.choice((130, 270, 270))):
        builder.append(calls.replace(layer, "draft", f"draft {version}", write))
    _finish(builder, watch_chance=0.2)


def many_queries(builder: Builder) -> None:
    write, layer, _ = builder.random_aim()
    inputs = [calls.entry_input(layer, f"{name} recalled") for name in ("often", "seldom", "never")]
    builder.append(calls.seed(inputs, write))
    builder.watch_chance = 0
    for count in range(builder.random.choice((140, 300, 300))):
        one: Json = {"text": "often" if count % 13 else "seldom"}
        wanted = one if count % 35 else {"text": "recalled", "limit": 2}
        builder.append(calls.query(wanted, {"sessionId": "s-0"}))
    _finish(builder, watch_chance=0.2)


def many_entries(builder: Builder) -> None:
    builder.watch_chance = 0
    for batch in range(builder.random.choice((1, 3))):
        write, layer, _ = builder.random_aim()
        size = builder.random.choice((70, 110, 130)) * (1 if batch else 2)
        texts = (f"{builder.state.word()} n{batch}{number:03d}x" for number in range(size))
        builder.append(calls.seed([calls.entry_input(layer, text, tags=["crowd"]) for text in texts], write))
    _finish(builder, watch_chance=0.1)


def many_calls(builder: Builder) -> None:
    builder.watch_chance = 0.05
    builder.append_random(160)


def _finish(builder: Builder, watch_chance: float) -> None:
    """Check that the rules still hold: overflow the fullest layer, make random calls, and then fill it."""
    state, aim = builder.state, builder.random_aim()
    state.tighten()
    builder.watch_chance = watch_chance
    fullest = max(state.layers, key=state.model.used)
    builder.append(operations.add(state, aim._replace(layer=fullest, intent="overflow")))
    builder.append_random(24)
    builder.append(calls.add(fullest, state.text_of_size(max(1, state.room(fullest))), aim.write))
