"""Copies of the example plugin, on the host packages in the folder that DSH_HOST_PACKAGES names."""

import os
import shutil
from functools import cache
from pathlib import Path

import pytest

from dsh_adapters.base import Settings
from dsh_conformance.cli.init import FILES
from dsh_conformance.runner.single_case import run_case
from dsh_conformance.suite import written_cases
from dsh_conformance.target import open_link
from tests.node.wire import EXAMPLES

needs_host = pytest.mark.skipif(
    not (os.environ.get("DSH_HOST_PACKAGES") and shutil.which("node")),
    reason="DSH_HOST_PACKAGES names no node_modules folder with the DSH host",
)
every_case = cache(written_cases)
# Further code for apply() goes before this line of the example.
IN_APPLY = "  ctx.provide('memory', store)\n"


def plugin_in(folder, *edits, settings=None):
    """Write the example, with each (old, new) edit made to its plugin.mjs, and give the --impl value."""
    folder.mkdir(exist_ok=True)
    for name in FILES["dsh"]:
        shutil.copy(EXAMPLES / name, folder)
    (folder / "node_modules").symlink_to(Path(os.environ["DSH_HOST_PACKAGES"]).resolve())
    source = (folder / "plugin.mjs").read_text(encoding="utf-8")
    for old, new in edits:
        assert source.count(old) == 1, old
        source = source.replace(old, new)
    (folder / "plugin.mjs").write_text(source, encoding="utf-8")
    if settings:
        (folder / "dsh-conformance.mjs").write_text(settings, encoding="utf-8")
    return f"dsh:{folder}"


def adding(code):
    return IN_APPLY, f"{code}\n{IN_APPLY}"


def aimed_at(*clauses):
    return [case for case in every_case() if set(clauses) & set(case.get("clauses", ()))]


def results_of(impl, cases):
    with open_link(impl, Settings()) as link:
        link.hello()
        return [run_case(link, case, javascript=False) for case in cases]


def broken_by(impl, cases):
    return {clause for result in results_of(impl, cases) for clause in result.violations}
