"""Cases that kill the store's process in the middle of a stream of writes."""

from __future__ import annotations

from itertools import count
from random import Random

from dsh_conformance.vocabulary import CORE_WRITES, LAYERS, Json, named
from dsh_fixtures.cases import Call, Case

_WRITE = {"agent": {"session": {"id": "s-kill", "header": {"cwd": "/work/kill", "agentPreset": "a"}}}}
_STREAM = 40


def kill_case(seed: int, number: int) -> Case:
    """Acknowledged writes, a kill during further ones, and a write to show that the store works again."""
    random = Random(f"kill {seed} {number}")
    layer = named(random.choice(LAYERS))
    # No text is part of another, so each state that a kill can leave is told apart from the rest.
    texts = (f"entry {serial:05d}." for serial in count())
    stored: list[str] = []

    def write(op: str, batch: int) -> Call:
        taken = [
            stored.pop() for _ in range({"replace": 1, "remove": 1, "consolidate": min(batch, 12)}.get(op, 0))
        ]
        made = [next(texts) for _ in range({"seed": batch, "remove": 0}.get(op, 1))]
        stored[:0] = made
        given: Json = {**layer, **({"text": made[0]} if made else {})}
        given |= {"matches": taken} if op == "consolidate" else {"match": taken[0]} if taken else {}
        return {
            "op": op,
            "input": [{**layer, "text": text} for text in made] if op == "seed" else given,
            "write": _WRITE,
        }

    calls = [write("seed", 30), {**write(CORE_WRITES[number % len(CORE_WRITES)], 3), "watch": False}]
    kill: Call = {"op": "kill", "afterMs": 0}
    if number % 4:
        ops = [
            op
            for _ in range(_STREAM // 4)
            for op in ("seed", "consolidate", "seed", random.choice(CORE_WRITES[:3]))
        ]
        kill = {
            "op": "kill",
            "afterMs": round(random.uniform(1, 15), 1),
            "during": [write(op, 25) for op in ops],
        }
    return {"id": f"kill/{seed}-{number}", "calls": [*calls, kill, write("add", 1)]}
