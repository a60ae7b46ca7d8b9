"""The source stays filed so that a newcomer can find a rule."""

import ast
import re
from functools import cache
from graphlib import TopologicalSorter
from pathlib import Path

from dsh_fixtures.ledger import CLAUSES

ROOT = Path(__file__).parents[1]
RULES = "dsh_conformance.oracle.rules"
MODULE_BY_AREA = {
    "Shapes": "shapes",
    "Entries and tags": "entries",
    "Input": "input",
    "Matching": "match",
    "Writes": "writes",
    "Visibility": "visibility",
    "Approval": "gate",
    "Budgets": "budgets",
    "Queries": "queries",
    "Audit": "audit",
    "Concurrency": "concurrency",
    "Callers": "callers",
    "Persistence": "storage",
    "Versioning": "storage",
    "Export and import": "envelope",
    "Validator": "documents",
    "Formats": "formats",
    "Proposals": "proposals",
    "Host": "host",
}


@cache
def nodes_by_module():
    return {
        ".".join(path.with_suffix("").relative_to(package.parent).parts).removesuffix(".__init__"): list(
            ast.walk(ast.parse(path.read_bytes()))
        )
        for package in ROOT.glob("*/dsh_*/")
        for path in package.rglob("*.py")
    }


@cache
def modules_by_clause():
    naming = {clause: set() for clause in CLAUSES}
    for module, nodes in nodes_by_module().items():
        for node in nodes:
            if (
                isinstance(node, ast.Constant)
                and node.value in naming
                and module != "dsh_fixtures.clause_ids"
            ):
                naming[node.value].add(module)
    return naming


def test_each_clause_is_judged_in_the_module_of_its_area():
    elsewhere = [
        clause
        for clause, modules in modules_by_clause().items()
        if not any(module.startswith(f"{RULES}.{MODULE_BY_AREA[CLAUSES[clause].area]}") for module in modules)
    ]
    assert elsewhere == []


def test_only_the_rules_name_clauses():
    assert {
        module for modules in modules_by_clause().values() for module in modules if RULES not in module
    } == set()


def test_at_most_ten_clauses_are_named_outside_one_module():
    spread = {clause: modules for clause, modules in modules_by_clause().items() if len(modules) > 1}
    assert len(spread) <= 10, spread


def imports_of(nodes):
    for node in nodes:
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            submodules = (f"{node.module}.{alias.name}" for alias in node.names)
            yield from (name if name in nodes_by_module() else node.module for name in submodules)


def test_there_is_no_import_cycle():
    graph = {module: set(imports_of(nodes)) for module, nodes in nodes_by_module().items()}
    assert f"{RULES}.shapes" in graph[f"{RULES}.gate"]
    TopologicalSorter(graph).prepare()


def test_no_file_has_a_name_that_windows_reserves():
    paths = [path for package in ROOT.glob("*/dsh_*/") for path in package.rglob("*")]
    assert paths
    assert [
        path for path in paths if re.fullmatch(r"(?i)(nul|con|prn|aux|com\d|lpt\d)(\..*)?", path.name)
    ] == []
