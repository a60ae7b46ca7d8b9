"""The `dsh-conformance` command."""

import argparse
import io
import sys
from collections.abc import Sequence
from importlib import import_module

lazy from dsh_conformance import errors

# Each command is a module here with `add_arguments(parser)` and `run(args) -> exit status`. One that
# sets PASSES_OPTIONS_ON may get options that it does not know. `args.words` has all that were typed.
COMMANDS = {
    "init": "write a working provider or harness to start from",
    "check": "try the first few calls on a store, and say what is wrong",
    "run": "judge a store; this is the pytest run, and takes its options",
    "explain": "show a clause, what it leaves open and an example",
    "replay": "run saved cases on a store",
    "serve": "offer a Python provider on stdio or HTTP",
    "validate": "check exports, entries or audit rows against the protocol",
    "report": "redraw every report from a report.json",
    "compare": "list the regressions and fixes between two reports",
    "matrix": "set many reports side by side on one page",
}
CANNOT_RUN = 2


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    parser = argparse.ArgumentParser(prog="dsh-conformance", description=__doc__)
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")
    passes_options_on = False
    for name, summary in COMMANDS.items():
        subparser = subparsers.add_parser(name, help=summary, description=summary)
        # Only the chosen command is imported, so each starts quickly.
        if words[:1] == [name]:
            command = import_module(f"{__name__}.{name}")
            command.add_arguments(subparser)
            subparser.set_defaults(run=command.run, words=words[1:])
            passes_options_on = getattr(command, "PASSES_OPTIONS_ON", False)
    args = parser.parse_known_args(words)[0] if passes_options_on else parser.parse_args(words)
    try:
        status: int = args.run(args)
    except KeyboardInterrupt:
        return CANNOT_RUN
    except Exception as error:
        if not isinstance(error, errors.EXPLAINED):
            raise
        print(f"dsh-conformance: {errors.explain(error)}", file=sys.stderr)
        return CANNOT_RUN
    return status
