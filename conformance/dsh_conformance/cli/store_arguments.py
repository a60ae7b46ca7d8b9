"""The arguments of the commands that call a store."""

import argparse
from pathlib import Path

from dsh_adapters.base import Settings
from dsh_adapters.connect import read_headers
from dsh_conformance.options import seconds_from


def add_store_arguments(parser: argparse.ArgumentParser, timeout: float = Settings.timeout) -> None:
    parser.add_argument("--impl", required=True, metavar="STORE", help="the store, as for pytest --impl")
    parser.add_argument(
        "--impl-timeout", default=timeout, metavar="SECONDS", help="the longest wait for one call"
    )
    parser.add_argument("--impl-start", metavar="COMMAND", help="start the HTTP store with this command")
    parser.add_argument(
        "--impl-header", action="append", default=[], metavar="'NAME: VALUE'", help="send this header"
    )
    parser.add_argument(
        "--impl-ca", type=Path, metavar="FILE", help="certificates to trust for an https:// store"
    )


def settings_from(args: argparse.Namespace) -> Settings:
    timeout = seconds_from("--impl-timeout", args.impl_timeout)
    return Settings(timeout, read_headers(args.impl_header), args.impl_ca, args.impl_start)
