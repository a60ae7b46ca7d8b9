"""Cases that kill the store's process in the middle of a stream of writes."""

from itertools import count
from random import Random

from dsh_conformance import calls
from dsh_conformance.vocabulary import CORE_WRITES, LAYERS
from dsh_fixtures.cases import Call, Case, CoreWrite

_WRITE = calls.session("s-kill", "/work/kill", "a")
_ROUNDS_IN_A_STREAM = 10


def kill_case(seed: int, number: int) -> Case:
    """Acknowledged writes, a kill during further ones, and a write to show that the store works again."""
    random = Random(f"kill {seed} {number}")
    layer = random.choice(LAYERS)
    # No text is part of another, so each state that a kill can leave differs from all the others.
    unused = (f"entry {serial:05d}." for serial in count())
    stored: list[str] = []

    def write(op: CoreWrite, batch: int) -> Call:
        targets = {"replace": 1, "remove": 1, "consolidate": min(batch, 12)}.get(op, 0)
        matches = [stored.pop() for _ in range(targets)]
        texts = [next(unused) for _ in range({"seed": batch, "remove": 0}.get(op, 1))]
        stored[:0] = texts
        return calls.core_write(op, layer, matches, texts, _WRITE)

    before = [write("seed", 30), calls.unwatched(write(CORE_WRITES[number % len(CORE_WRITES)], 3))]
    # One case in four kills an idle store, right after it has acknowledged a write.
    kill: Call = {"op": "kill", "afterMs": 0}
    if number % 4:
        ops: list[CoreWrite] = []
        for _ in range(_ROUNDS_IN_A_STREAM):
            ops += ("seed", "consolidate", "seed", random.choice(CORE_WRITES[:3]))
        kill["afterMs"] = round(random.uniform(1, 15), 1)
        kill["during"] = [write(op, 25) for op in ops]
    return {"id": f"kill/{seed}-{number}", "calls": [*before, kill, write("add", 1)]}
