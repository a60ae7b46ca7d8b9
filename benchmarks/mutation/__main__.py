"""Scores a standard run on mutants of the reference store. See docs/detection.md."""

import argparse
import gc
import json
import os
import sys
import warnings
from collections import Counter
from pathlib import Path

from benchmarks.mutation.mutants import Mutant, all_mutants
from benchmarks.mutation.trial import standard_cases, try_mutant
from dsh_adapters.process.folders import FOLDER_VARIABLE, make_folder, remove_folder

LABELS = Path(__file__).with_name("labels.json")
HARMLESS = ("equivalent", "open choice", "message text")


def read_labels():
    """The label of each surviving mutant, by key."""
    groups = json.loads(LABELS.read_text(encoding="utf-8"))["groups"]
    return {key: group["label"] for group in groups for key in group["mutants"]}


def bring_forward(cases, case_id):
    """Cases are independent, so the one that caught a mutant can go first for its neighbours."""
    cases.sort(key=lambda pair: pair[0]["id"] != case_id)


def run_all(mutants, results):
    outcomes = json.loads(results.read_text(encoding="utf-8")) if results.exists() else {}
    cases = standard_cases()
    # Without this, the garbage collector would make every fork copy all of this memory.
    gc.freeze()
    # A mutant that did nothing must pass, or the suite would seem to catch everything.
    unchanged = try_mutant(Mutant("unchanged", "none", "", ""), cases)
    if unchanged["status"] != "survived":
        sys.exit(f"The reference store itself does not pass: {unchanged}")
    for number, mutant in enumerate(mutants, start=1):
        if mutant.key not in outcomes:
            outcomes[mutant.key] = try_mutant(mutant, cases)
            results.write_text(json.dumps(outcomes, indent=1), encoding="utf-8")
            print(f"{number}/{len(mutants)} {outcomes[mutant.key]['status']}", file=sys.stderr)
        bring_forward(cases, outcomes[mutant.key].get("case"))
    return {mutant.key: outcomes[mutant.key] for mutant in mutants}


def score(outcomes, labels):
    """Print the figures, and return whether the labels account for every outcome."""
    kinds = {
        key: labels.get(key, "unlabelled") if outcome["status"] == "survived" else outcome["status"]
        for key, outcome in outcomes.items()
    }
    counts = Counter(kinds.values())
    mislabelled = [key for key, kind in kinds.items() if labels.get(key) in HARMLESS and kind not in HARMLESS]
    for key, kind in kinds.items():
        if kind in ("unlabelled", "breaks the protocol"):
            print(f"missed ({kind}): {key}")
        elif key in mislabelled:
            print(f"a false alarm or a wrong label ({outcomes[key]}): {key}")
    for kind, count in sorted(counts.items()):
        print(f"{count:5}  {kind}")
    failed = counts["MUST"] + counts["stopped"]
    caught = failed + counts["SHOULD"]
    breaking = caught + counts["unlabelled"] + counts["breaks the protocol"]
    print(f"{caught} of {breaking} protocol-breaking mutants fail a strict run ({caught / breaking:.1%})")
    print(f"{failed} of them fail without --impl-strict")
    return not (mislabelled or counts["unlabelled"])


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.mutation", description=__doc__)
    parser.add_argument(
        "results", type=Path, help="a JSON file for the outcomes; those in it are not run again"
    )
    results = parser.parse_args().results
    # Many mutants compare with a literal by identity.
    warnings.simplefilter("ignore", SyntaxWarning)
    # A killed child cannot remove its stores, so they all go under one folder.
    stores = make_folder()
    os.environ[FOLDER_VARIABLE] = str(stores)
    try:
        outcomes = run_all(all_mutants(), results)
    finally:
        remove_folder(stores)
    return 0 if score(outcomes, read_labels()) else 1


if __name__ == "__main__":
    sys.exit(main())
