"""`dsh-conformance init`: copy a working example to start from."""

import argparse
import filecmp
import os
import shlex
import sys
from pathlib import Path

import dsh_adapters
from dsh_conformance.cli import typescript
from dsh_conformance.errors import CannotRun
from dsh_reports.commands import command, run_command
from dsh_reports.text import printable

# The file that the suite is pointed at comes first.
FILES = {
    "python": ("provider.py",),
    "node": ("store.mjs", "provider.d.ts"),
    "dsh": ("dsh/plugin.mjs", "dsh/package.json", "store.mjs"),
    "postgres": ("postgres_provider.py", "provider.py"),
    "stdio": ("stdio_harness.py", "dispatcher.py", "provider.py"),
    "http": ("http_harness.py", "dispatcher.py", "provider.py"),
}
_TYPESCRIPT = (".ts", ".mts")
_PREPARATION = {
    "dsh": "Install the DSH host, with `npm install` in the folder of package.json.",
    "postgres": "Run `pip install asyncpg`, and set MEMORY_DATABASE_URL to a database for tests.",
}
HTTP_PORT = "8765"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "kind",
        choices=FILES,
        help="a Python provider, a Node module, a DSH plugin, a provider on PostgreSQL, "
        "or a stdio or HTTP harness to port to any language",
    )
    parser.add_argument(
        "path",
        nargs="?",
        type=Path,
        default=Path(),
        metavar="PATH",
        help="the folder to write into (default: this one), or the main file, such as store.ts",
    )


def run(args: argparse.Namespace) -> int:
    names = FILES[args.kind]
    targets = _targets([Path(name).name for name in names], args.path)
    # An earlier init may have left a companion, such as provider.d.ts.
    files = [
        (name, target)
        for name, target in zip(names, targets, strict=True)
        if target == targets[0] or not (target.is_file() and filecmp.cmp(target, _examples() / name, False))
    ]
    taken = [str(target) for _, target in files if os.path.lexists(target)]
    if taken:
        raise CannotRun(f"nothing was written, to keep {', '.join(taken)}; give another PATH")
    targets[0].parent.mkdir(parents=True, exist_ok=True)
    for name, target in files:
        content = (_examples() / name).read_bytes()
        if target == targets[0] and target.suffix in _TYPESCRIPT:
            content = typescript.from_javascript(
                (_examples() / name).read_text("utf-8"), target.name
            ).encode()
        with target.open("xb") as file:
            file.write(content)
        print(printable(f"wrote {target}"))
    options = _impl_options(args.kind, targets[0].as_posix())
    if args.kind in _PREPARATION:
        print(f"\n{_PREPARATION[args.kind]}")
    print("\nTry a few calls, then run the suite:")
    print(f"  {command('check', *options)}")
    print(f"  {run_command(*options)}")
    return 0


def _targets(names: list[str], path: Path) -> list[Path]:
    if path.is_dir() or path.suffix not in (".py", ".js", ".mjs", ".cjs", ".cts", *_TYPESCRIPT):
        return [path / name for name in names]
    main, *companions = names
    suffixes = [".mjs", *_TYPESCRIPT] if main == "store.mjs" else [Path(main).suffix]
    if path.suffix not in suffixes:
        raise CannotRun(f"the name of the main file must end in {' or '.join(suffixes)}, unlike {path}")
    if path.suffix == ".ts" and typescript.is_commonjs(path):
        raise CannotRun(
            f'package.json has "type": "commonjs", so Node could not load {path}; end its name in .mts'
        )
    # TypeScript would take a provider.ts for the source of provider.d.ts.
    if path.name in companions or f"{path.stem}.d{path.suffix}" in companions:
        raise CannotRun(f"{path.name} is the name of another of the files to write; give another PATH")
    return [path, *(path.with_name(name) for name in companions)]


def _examples() -> Path:
    """The wheel has the examples inside the package, and a checkout has them beside it."""
    package = Path(dsh_adapters.__file__).parent
    return package / "examples" if (package / "examples").is_dir() else package.with_name("examples")


def _impl_options(kind: str, main: str) -> list[str]:
    # The suite itself splits these inner commands, and reads single quotes on every system.
    return {
        "python": [f"--impl=python:{main}:make_provider"],
        "node": [f"--impl=node:{main}"],
        "dsh": [f"--impl=dsh:{main}"],
        "postgres": [f"--impl=python:{main}:make_provider"],
        "stdio": [f"--impl=cmd:{shlex.join([sys.executable, main])}"],
        "http": [
            f"--impl=http://127.0.0.1:{HTTP_PORT}",
            f"--impl-start={shlex.join([sys.executable, main, HTTP_PORT])}",
        ],
    }[kind]
