"""Turns real functions into self-contained programs for the sandbox.

A solution is a module of small steps. A mistake swaps one step for a variant, which takes the step's name. Docstrings
and comments are dropped from both, so that nothing but the work itself tells a right program from a wrong one.
"""

import ast
import inspect
import re
import sys
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

Function = Callable[..., Any]


@dataclass(frozen=True)
class _Definition:
    source: str
    uses: tuple[str, ...]
    is_import: bool = False
    is_function: bool = False
    imported_from: tuple[str, str] | None = None  # the module and name behind a relative import


def assemble(
    entry: Function,
    *,
    constants: Mapping[str, object] | None = None,
    swap: Mapping[Function, Function] | None = None,
    last_line: str = "",
) -> str:
    """The source of `entry`, with the imports, constants and functions that it uses, and then `last_line`.

    `constants` gives module-level constants other values, as literals. `swap` maps a function to its replacement.
    Relative imports of functions and constants are followed; annotations are dropped.
    """
    constants = constants or {}
    replacements = {(old.__module__, old.__name__): new for old, new in (swap or {}).items()}
    found: dict[str, _Definition] = {}
    visiting: set[str] = set()

    def visit(module: str, name: str) -> None:
        definition = _definitions(module).get(name)
        if definition is None or name in visiting:
            return
        if definition.imported_from:
            visit(*definition.imported_from)
            return
        visiting.add(name)
        if variant := replacements.pop((module, name), None):
            module = variant.__module__
            definition = _definitions(module)[variant.__name__]
            renamed = definition.source.replace(f"def {variant.__name__}(", f"def {name}(", 1)
            if name in definition.uses:
                raise ValueError(f"{variant.__name__} takes the name of {name}, so it cannot call it")
            definition = _Definition(renamed, definition.uses, is_function=True)
        elif name in constants:
            definition = _Definition(f"{name} = {constants[name]!r}", ())
        for used in definition.uses:
            visit(module, used)
        found[name] = definition

    visit(entry.__module__, entry.__name__)
    if replacements:
        raise ValueError(f"{entry.__name__} never uses {', '.join(name for _, name in replacements)}")

    imports = sorted(item.source for item in found.values() if item.is_import)
    values = [item.source for item in found.values() if not item.is_import and not item.is_function]
    functions = [item.source for item in found.values() if item.is_function]
    head = "\n\n".join(filter(None, ["\n".join(imports), "\n".join(values)]))
    return "\n\n\n".join(filter(None, [head, *functions, last_line])) + "\n"


@cache  # bounded by the package's own source
def _definitions(module_name: str) -> dict[str, _Definition]:
    module = sys.modules[module_name]
    definitions = {}
    for node in _statements(ast.parse(inspect.getsource(module))):
        if isinstance(node, ast.Import | ast.ImportFrom):
            for alias in node.names:
                name = alias.asname or alias.name.partition(".")[0]
                definitions[name] = _import(node, alias, module.__package__ or "")
        elif isinstance(node, ast.FunctionDef):
            definitions[node.name] = _Definition(_plain_source(node), _free_names(node), is_function=True)
        elif isinstance(node, ast.Assign | ast.AnnAssign) and node.value:
            target = ast.unparse(node.targets[0] if isinstance(node, ast.Assign) else node.target)
            definitions[target] = _Definition(f"{target} = {ast.unparse(node.value)}", _free_names(node.value))
    return definitions


def _statements(module: ast.Module) -> Iterator[ast.stmt]:
    """A library that only the sandbox needs is imported under `if TYPE_CHECKING`, which counts as top level."""
    for node in module.body:
        yield from node.body if isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING" else [node]


def _import(node: ast.Import | ast.ImportFrom, alias: ast.alias, package: str) -> _Definition:
    if isinstance(node, ast.Import):
        return _Definition(f"import {ast.unparse(alias)}", (), is_import=True)
    if node.level == 0:
        return _Definition(f"from {node.module} import {ast.unparse(alias)}", (), is_import=True)
    parent = package.rsplit(".", node.level - 1)[0]
    return _Definition("", (), imported_from=(f"{parent}.{node.module}" if node.module else parent, alias.name))


def _plain_source(function: ast.FunctionDef) -> str:
    """Strips docstrings, decorators and annotations from the node, and spells what is left."""
    for node in ast.walk(function):
        if isinstance(node, ast.FunctionDef):
            node.body = node.body[1:] if ast.get_docstring(node) is not None else node.body
            node.decorator_list, node.returns = [], None
        elif isinstance(node, ast.arg):
            node.annotation = None
    return re.sub(r"\n\n+", "\n", ast.unparse(_WithoutAnnotations().visit(function)))


class _WithoutAnnotations(ast.NodeTransformer):
    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST | None:
        return ast.Assign([node.target], node.value, lineno=node.lineno) if node.value else None


def _free_names(tree: ast.AST) -> tuple[str, ...]:
    names = [node for node in ast.walk(tree) if isinstance(node, ast.Name)]
    local = {node.id for node in names if isinstance(node.ctx, ast.Store)}
    local |= {node.arg for node in ast.walk(tree) if isinstance(node, ast.arg)}
    return tuple(dict.fromkeys(node.id for node in names if node.id not in local))
