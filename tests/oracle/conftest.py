import pytest

from dsh_adapters.base import Settings
from dsh_conformance.runner.script import Script
from dsh_conformance.target import open_link


@pytest.fixture(scope="package")
def transcript():
    """Run a case on the reference store, and return its script with the replies in."""
    with open_link("reference", Settings()) as link:

        def record(case):
            script, store = Script(case), link.new_store()
            for segment in script.segments():
                segment.record(link.exchange(store + "-b" * segment.is_for_another_store, segment.calls))
            return script

        yield record
