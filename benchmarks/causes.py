"""Counts the causes that quick runs give for stores with one fault, and with two. See docs/reports.md."""

import argparse
import random

from dsh_conformance import api
from dsh_fixtures.ledger import CLAUSES
from tests.variants.catalogue import FAULTY
from tests.variants.kit import Variant, with_faults

# A quick run kills no process and fills no disk.
NAMES = sorted(
    name for name, faulty in FAULTY.items() if not {"restart", "file-limit"} & {*CLAUSES[faulty.clause].needs}
)


def steps_of(variant):
    """The steps of the store that a variant overrides."""
    own = [each for each in variant.__mro__ if each not in Variant.__mro__]
    return {name for each in own for name in vars(each) if not name.startswith("__")}


def are_unrelated(first, second):
    """Two overrides of one step would hide each other."""
    is_one_area = CLAUSES[first.clause].area == CLAUSES[second.clause].area
    return not is_one_area and not steps_of(first.variant) & steps_of(second.variant)


def samples(seed, singles, pairs):
    """The factories by name, for each number of faults."""
    draw, chosen = random.Random(seed), {}
    ones = {name: FAULTY[name].make_provider for name in draw.sample(NAMES, min(singles, len(NAMES)))}
    while len(chosen) < pairs:
        first, second = draw.sample(NAMES, 2)
        if are_unrelated(FAULTY[first], FAULTY[second]):
            chosen[f"{first} + {second}"] = with_faults(FAULTY[first], FAULTY[second])
    return {1: ones, 2: chosen}


def shows_each(names, report):
    failed = {row["id"] for row in report["clauses"] if row["status"] == "failed"}
    return report["run"]["finished"] and all(FAULTY[name].clause in failed for name in names)


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.causes", description=__doc__)
    parser.add_argument("--seed", type=int, default=2)
    parser.add_argument("--singles", type=int, default=40, help=f"how many of the {len(NAMES)} variants")
    parser.add_argument("--pairs", type=int, default=20)
    args = parser.parse_args()
    for faults, stores in samples(args.seed, args.singles, args.pairs).items():
        right = counted = 0
        for name, make_provider in stores.items():
            report = api.run(make_provider, profile="quick")
            causes = report["causes"]
            if faults > 1 and not shows_each(name.split(" + "), report):
                print(f"{name}: one fault keeps the other from showing", flush=True)
                continue
            counted += 1
            right += len(causes) == faults
            if len(causes) != faults:
                print(f"{name}: {[cause['clauses'] for cause in causes]}", flush=True)
        print(f"{right} of {counted} stores with {faults} fault(s) got as many causes", flush=True)


if __name__ == "__main__":
    main()
