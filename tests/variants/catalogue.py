"""Every variant by name: `pytest --impl=python:tests.variants.catalogue:cuts_long_text_on_add`."""

from importlib import import_module
from pathlib import Path

from tests.variants.kit import FAULTY, LEGAL, SNEAKY, combination

for path in sorted(Path(__file__).parent.glob("*/*.py")):
    import_module(f"tests.variants.{path.parent.name}.{path.stem}")

COMBINED = {"combined": combination(0), "combined_otherwise": combination(-1)}

globals().update({name: entry.make_provider for name, entry in (FAULTY | SNEAKY | LEGAL).items()}, **COMBINED)
