from unittest import mock

from dsh_conformance import api
from dsh_conformance.generate.fuzz import FAMILIES


def run_unfuzzed(impl, **options):
    """`api.run` for a `select` that takes no fuzzed case. They would be made all the same, which is slow."""
    with mock.patch.dict(FAMILIES, clear=True):
        return api.run(impl, **options)
