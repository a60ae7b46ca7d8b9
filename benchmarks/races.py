"""Runs the cases about races and callers many times, on faulty and legal stores. See docs/concurrency.md."""

import argparse
import sys
from fnmatch import fnmatch

from dsh_conformance import api
from dsh_conformance.runner.needs import condition_in
from dsh_fixtures.ledger import CLAUSES
from tests.variants.catalogue import FAULTY, LEGAL

FAULTS = {
    **{
        name: (variant.make_provider, variant.clause)
        for name, variant in FAULTY.items()
        if CLAUSES[variant.clause].area in ("Concurrency", "Callers")
        or name == "checks_outside_its_transaction"
    },
    "follows_the_clock_back": ("node:tests/races/follows-the-clock-back.mjs", "caller.clock"),
    "one_slot": ("node:tests/races/one-slot.mjs", "contract.answers"),
}
DESIGNS = {
    name: (variant.make_provider, None) for name, variant in LEGAL.items() if "queue" in variant.choice
}


def is_right(store, clause, seed):
    # One store hangs, and a short time limit keeps its twenty runs short.
    timeout = 1 if clause == "contract.answers" else 10
    report = api.run(
        store,
        seed=seed,
        sequences=0,
        select=condition_in,
        strict=True,
        stop_at_first=True,
        shrink=False,
        timeout=timeout,
    )
    found = {finding["clause"] for finding in report["findings"]}
    return clause in found if clause else not found and report["run"]["finished"]


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.races", description=__doc__)
    parser.add_argument(
        "patterns", nargs="*", default=["*"], help="run only stores whose names fit one of these"
    )
    parser.add_argument("--runs", type=int, default=20, help="how many runs, each with its own seed")
    args = parser.parse_args()
    wrong = 0
    for name, (store, clause) in (FAULTS | DESIGNS).items():
        if any(fnmatch(name, pattern) for pattern in args.patterns):
            right = sum(is_right(store, clause, seed) for seed in range(1, args.runs + 1))
            wrong += args.runs - right
            print(f"{name}: {'caught' if clause else 'passed'} in {right} of {args.runs} runs", flush=True)
    return bool(wrong)


if __name__ == "__main__":
    sys.exit(main())
