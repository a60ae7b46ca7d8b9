"""`dsh-conformance run`: the pytest run, for those who have no pytest on their PATH."""

import argparse

import pytest

from dsh_conformance.plugin import FLAGS, IMPL, LISTS, VALUES

PASSES_OPTIONS_ON = True


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s --impl=STORE [OPTION ...]"
    parser.epilog = "Every other option goes to pytest, such as -k CLAUSE, --lf, -s, -x and --junitxml=FILE."
    parser.allow_abbrev = False
    # Without it, pytest would run whatever tests it finds and could report success.
    parser.add_argument("--impl", required=True, metavar="STORE", help=IMPL)
    for name, (metavar, summary) in (VALUES | LISTS).items():
        parser.add_argument(f"--impl-{name}", metavar=metavar, help=summary)
    for name, summary in FLAGS.items():
        parser.add_argument(f"--impl-{name}", action="store_true", help=summary)


def run(args: argparse.Namespace) -> int:
    # The plugin is named, in case PYTEST_DISABLE_PLUGIN_AUTOLOAD is set.
    return int(pytest.main(["-p", "dsh_conformance", *args.words]))
