"""Makes whole runs on the stores in tests/variants. See docs/detection.md."""

import argparse
import sys
from fnmatch import fnmatch
from functools import partial

from dsh_conformance import api
from tests.variants.catalogue import COMBINED, LEGAL, SNEAKY

# A child process can load a variant only by its name. Without one, no crash or full disk is tried.
BY_NAME = "python:tests.variants.catalogue:{}"
SEEDED = {
    "reference": "reference",
    "example": "node:adapters/examples/store.mjs",
    "combined": BY_NAME.format("combined"),
}
SEEDS = 20
DEEP_SECONDS = 5
# With the default seed, a deep run would begin by repeating the sequences of a standard run.
DEEP_SEED = 101


def false_alarm(impl, **options):
    report = api.run(impl, strict=True, **options)
    lines = [problem["message"] for problem in report["problems"]] + report["gaps"]
    for finding in report["findings"]:
        lines += [f"{finding['clause']} in {finding['caseId']}", *finding["steps"]]
        lines += [f"expected {finding['expected']}", f"got {finding['actual']}"]
    return "\n  ".join(lines)


def miss(impl):
    report = api.run(impl, strict=True, shrink=False, stop_at_first=True)
    return "" if report["findings"] else "not caught"


def trials(group):
    """The name of each run, and a function that makes it and says what was wrong."""
    if group == "sneaky":
        return {name: partial(miss, variant.make_provider) for name, variant in SNEAKY.items()}
    if group == "seeds":
        return {
            f"{name}/{seed}": partial(false_alarm, impl, seed=seed)
            for seed in range(1, SEEDS + 1)
            for name, impl in SEEDED.items()
        }
    deep = {"profile": "deep", "seed": DEEP_SEED, "seconds": DEEP_SECONDS} if group == "deep" else {}
    return {name: partial(false_alarm, BY_NAME.format(name), **deep) for name in (*LEGAL, *COMBINED)}


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.variants", description=__doc__)
    parser.add_argument("group", choices=["sneaky", "legal", "deep", "seeds"])
    parser.add_argument("patterns", nargs="*", default=["*"], help="run only names that fit one of these")
    args = parser.parse_args()
    right = []
    for name, trial in trials(args.group).items():
        if any(fnmatch(name, pattern) for pattern in args.patterns):
            wrong = trial()
            right.append(not wrong)
            print(f"{name}: {wrong or 'ok'}", flush=True)
    print(f"{sum(right)} of {len(right)} runs gave the right verdict")
    return not (right and all(right))


if __name__ == "__main__":
    sys.exit(main())
