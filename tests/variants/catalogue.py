"""Every variant by name: `pytest --impl=python:tests.variants.catalogue:cuts_long_text_on_add`."""

from importlib import import_module
from pathlib import Path

from tests.variants.kit import FAULTY, LEGAL, SNEAKY, combination, factory

for path in sorted(Path(__file__).parent.glob("*/*.py")):
    import_module(f"tests.variants.{path.parent.name}.{path.stem}")

LEGAL["combined"] = factory(combination(0))
LEGAL["combined_otherwise"] = factory(combination(-1))

globals().update({name: faulty.make_provider for name, faulty in FAULTY.items()}, **SNEAKY, **LEGAL)
