"""Makes the mutants of the reference store, in memory. The files on disk never change."""

import ast
import sys
from collections import Counter
from importlib.machinery import SourceFileLoader
from importlib.util import find_spec, spec_from_file_location
from pathlib import Path
from typing import NamedTuple

import parso
from cosmic_ray.ast import ast_nodes, get_ast
from cosmic_ray.ast.ast_query import ASTQuery
from cosmic_ray.operators.provider import OperatorProvider

PACKAGE = "dsh_conformance.reference"
FOLDER = Path(find_spec(PACKAGE).origin).parent


class Mutant(NamedTuple):
    key: str
    """The definition and the line before and after. It has no line number, so labels outlive other edits."""
    operator: str
    module: str
    source: str

    def install(self):
        """Make later imports of the reference store load this mutant."""
        for name in [name for name in sys.modules if name.startswith(PACKAGE)]:
            del sys.modules[name]
        sys.meta_path.insert(0, self)

    def find_spec(self, name, path, target=None):
        if name != f"{PACKAGE}.{self.module}":
            return None
        loader = SourceFileLoader(name, str(FOLDER / f"{self.module}.py"))
        loader.get_code = lambda _: compile(self.source, loader.path, "exec")
        return spec_from_file_location(name, loader.path, loader=loader)


class DeleteStatement:
    """Deletes a call or a `raise`, since no operator of cosmic-ray's can drop a check or a write."""

    def mutation_positions(self, node):
        if node.type == "simple_stmt" and node.children[0].type in ("atom_expr", "raise_stmt"):
            yield node.start_pos, node.end_pos

    def mutate(self, node, index):
        return parso.parse(f"{node.get_first_leaf().prefix}pass\n").children[-2]


def operators():
    provider = OperatorProvider()
    # Operators that take arguments are left out, since each needs a list of variables to work on.
    return [provider[name]() for name in provider if not provider[name].arguments()] + [DeleteStatement()]


def behaviour(source):
    """A dump of the source that ignores layout and annotations, or None if it does not parse."""
    try:
        tree = ast.parse(source)
    except SyntaxError:
        return None
    for node in ast.walk(tree):
        for field in ("annotation", "returns"):
            if hasattr(node, field):
                setattr(node, field, None)
    return ast.dump(tree)


def mutated(source, node, operator, index):
    """The source with one node changed. Operators edit in place, so they get a fresh tree."""
    tree = get_ast(source)
    twin = tree.get_leaf_for_position(node.get_last_leaf().end_pos)
    while (twin.type, twin.start_pos, twin.end_pos) != (node.type, node.start_pos, node.end_pos):
        twin = twin.parent
    siblings = twin.parent.children
    place = next(place for place, sibling in enumerate(siblings) if sibling is twin)
    siblings[place : place + 1] = filter(None, [operator.mutate(twin, index)])
    return tree.get_code()


def mutants_of(path):
    source = path.read_text(encoding="utf-8")
    seen, keys = {behaviour(source), None}, Counter()
    every_operator = operators()
    for node in ast_nodes(get_ast(source)):
        for operator in every_operator:
            for index, _ in enumerate(operator.mutation_positions(node)):
                changed = mutated(source, node, operator, index)
                if (effect := behaviour(changed)) in seen:
                    continue
                seen.add(effect)
                lines = zip(source.splitlines(), changed.splitlines(), strict=False)
                old, new = next(pair for pair in lines if pair[0] != pair[1])
                definition = ASTQuery(node).get_definition_name() or ""
                key = f"{path.stem}.{definition}: {old.strip()} => {new.strip()}"
                keys[key] += 1
                repeat = f" ({keys[key]})" if keys[key] > 1 else ""
                yield Mutant(key + repeat, type(operator).__name__, path.stem, changed)


def all_mutants():
    return [mutant for path in sorted(FOLDER.glob("[a-z]*.py")) for mutant in mutants_of(path)]
