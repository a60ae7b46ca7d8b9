"""Compares the results of runs with 1, 2 and 16 jobs. See docs/jobs.md."""

import argparse
import os
import random
import sys
from pathlib import Path
from unittest import mock

from dsh_conformance import api
from dsh_conformance.jobs.growth import Growth
from dsh_fixtures.ledger import CLAUSES
from tests.variants.catalogue import FAULTY, LEGAL

JOBS = (1, 2, 16)


def outcome(impl, jobs, profile):
    """What must be the same. Where timing decides, only the clauses have to be."""
    # A cap is not always reached, so the crowd is made to have that size.
    with mock.patch.object(Growth, "wanted", lambda growth, *_: growth.most):
        report = api.run(impl, jobs=jobs, profile=profile)
    steady = [each for each in report["findings"] if not CLAUSES[each["clause"]].by_chance]
    return {
        "verdict": report["verdict"],
        "clauses": [(row["id"], row["status"]) for row in report["clauses"]],
        "findings": [(each["clause"], each["case"]) for each in steady],
        "cases": [case for case in report["cases"] if not case.get("byChance")],
        "notes": report["notes"],
    }


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.jobs", description=__doc__)
    parser.add_argument("--variants", type=int, default=8, help="how many to draw, for quick runs")
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    serve = f"cmd:{sys.executable} -m dsh_conformance serve --impl=python:tests.variants.catalogue:"
    names = random.Random(args.seed).sample(sorted(FAULTY | LEGAL), args.variants)
    stores = {name: (serve + name, "quick") for name in names}
    if checkout := os.environ.get("DSH_MEMENTO"):
        stores["dsh-memento"] = f"node:{Path(checkout, 'test/protocol-conformance/golden.mjs')}", "standard"
    differing = 0
    for name, (impl, profile) in stores.items():
        alone, *others = (outcome(impl, jobs, profile) for jobs in JOBS)
        parts = sorted({part for other in others for part in alone if other[part] != alone[part]})
        differing += bool(parts)
        print(
            f"{name}: {len(alone['findings'])} findings, {f'differing in {parts}' if parts else 'the same'}",
            flush=True,
        )
    return bool(differing)


if __name__ == "__main__":
    sys.exit(main())
