"""The fuzzer's child: writes FAMILY.json for each family, and prints the name when the file is whole."""

import gc
import json
import sys
from pathlib import Path


def main(seed: str, scale: str, *families: str) -> None:
    # Loading Hypothesis makes many objects and no garbage, and the store needs the processor.
    gc.disable()
    from dsh_conformance.generate.fuzz.cases import family_cases

    gc.freeze()
    gc.enable()
    for family in families:
        cases = family_cases(family, int(seed), int(scale))
        Path(f"{family}.json").write_text(json.dumps(cases), encoding="utf-8")
        print(family, flush=True)


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except Exception as error:
        # Hypothesis ends a traceback with pages about its strategies, which would hide the cause.
        sys.exit(f"{type(error).__name__}: {str(error)[:500]}")
