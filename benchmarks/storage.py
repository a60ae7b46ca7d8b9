"""Makes the storage cases of a standard run on the stores in tests/storage. See docs/storage.md."""

import argparse
import contextlib
import io
import sys
import tempfile
from fnmatch import fnmatch
from pathlib import Path

from dsh_conformance import cli
from dsh_fixtures.corpus import case_file
from tests.storage.stores import FAULTY, SOUND
from tests.unfuzzed import run_unfuzzed

PYTHON = "python:tests.storage.stores:{}".format
NODE = "node:tests/storage/javascript/{}.mjs".format
STORAGE = ("crash/", "disk-full/", "kill/", "large/", "invalid/damage/")
SOUND_STORES = {"reference": "reference", "renames": NODE("renames")} | {name: PYTHON(name) for name in SOUND}
FAULTY_STORES = {name: (PYTHON(name), *aim) for name, aim in FAULTY.items()} | {
    name: (NODE(name), "store.crash", "crash/1-0")
    for name in ("saves-in-place", "saves-in-place-on-another-thread")
}
# These cases are the same for every seed, so the first seed stands for all.
UNSEEDED = ("large/", "crash/long-run", "invalid/")


def run(impl, **options):
    """Sequences that are not selected would still be generated."""
    return run_unfuzzed(impl, sequences=0, **options)


def passes(impl, seed):
    def is_wanted(case):
        return case["id"].startswith(STORAGE) and (seed == 1 or not case["id"].startswith(UNSEEDED))

    report = run(impl, seed=seed, select=is_wanted)
    passed = {row["id"] for row in report["clauses"] if row["status"] == "passed"}
    for wrong in report["findings"] + report["problems"] + report["notes"]:
        print(f"  seed {seed}: {str(wrong)[:1000]}")
    return not (report["findings"] or report["problems"]) and {"store.crash", "store.disk-full"} <= passed


def finding(impl, clause, case_id, seed):
    """Only the case that is known to show the fault is run, so a whole run can only find it more often."""
    wanted = case_id.replace("/1-", f"/{seed}-")
    report = run(impl, seed=seed, select=lambda case: case["id"] == wanted, shrink=seed == 1)
    return next((each for each in report["findings"] if each["clause"] == clause), None)


def fails_again(impl, case):
    with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stdout(io.StringIO()) as output:
        path = Path(folder, "case.json")
        path.write_text(case_file([case]), encoding="utf-8")
        status = cli.main(["replay", f"--impl={impl}", "--tries=1", str(path)])
    return status == 1 and case["clauses"][0] in output.getvalue()


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.storage", description=__doc__)
    parser.add_argument("patterns", nargs="*", default=["*"], help="run only stores that fit one of these")
    parser.add_argument("--runs", type=int, default=20)
    args = parser.parse_args()
    seeds, counts = range(1, args.runs + 1), []

    def chosen(stores):
        return [item for item in stores.items() if any(fnmatch(item[0], each) for each in args.patterns)]

    for name, (impl, clause, case_id) in chosen(FAULTY_STORES):
        found = [each for seed in seeds if (each := finding(impl, clause, case_id, seed))]
        counts += [len(found), sum(fails_again(impl, found[0]["case"]) for _ in seeds) if found else 0]
        print(f"{name}: {clause} in {counts[-2]} runs and {counts[-1]} replays of {args.runs}", flush=True)
    for name, impl in chosen(SOUND_STORES):
        counts.append(sum(passes(impl, seed) for seed in seeds))
        print(f"{name}: passed with {counts[-1]} seeds of {args.runs}", flush=True)
    return set(counts) != {args.runs}


if __name__ == "__main__":
    sys.exit(main())
