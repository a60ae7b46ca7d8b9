import pytest

from tests.node.wire import EXAMPLES, bridge


@pytest.fixture
def module(tmp_path):
    """Write a module, and give the command that serves it. `example` in it is the example's factory."""

    def make(source, name="store.mjs"):
        if "example(" in source:
            source = (
                f"import {{ makeProvider as example }} from '{(EXAMPLES / 'store.mjs').as_uri()}'\n{source}"
            )
        (tmp_path / name).write_text(source, encoding="utf-8")
        return bridge(tmp_path / name)

    return make
