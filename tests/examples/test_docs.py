"""The traffic that the docs show is what the example harness really sends."""

import json
import re
import sys

import pytest

from tests.node.wire import EXAMPLES, converse

DOCS = EXAMPLES.parents[1] / "docs"


@pytest.mark.parametrize("page", ["wire-format.md", "tutorial.md"])
def test_documented_exchanges_are_real(page):
    exchanges = re.findall(r"^→ (.*)\n← (.*)$", (DOCS / page).read_text(encoding="utf-8"), re.MULTILINE)
    requests = [json.loads(sent) for sent, _ in exchanges]
    _hello, *responses = converse([sys.executable, str(EXAMPLES / "stdio_harness.py")], *requests)
    assert len(responses) >= 2
    for (_, shown), response in zip(exchanges[1:], responses, strict=True):
        assert re.fullmatch(re.escape(shown).replace("…", ".*"), json.dumps(response))
