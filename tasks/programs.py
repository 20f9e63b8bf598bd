"""Turns real functions into self-contained programs for the sandbox.

A solution is a module of small steps. A mistake swaps one step for a variant, which takes the step's name. Docstrings
and comments are dropped from both, so that nothing but the work itself tells a right program from a wrong one.
"""

import ast
import builtins
import inspect
import re
import symtable
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from importlib.util import resolve_name
from typing import Any, Literal

from .parsing import parse

Function = Callable[..., Any]


@dataclass(frozen=True)
class _Definition:
    """What a name stands for. A "relative" one is the name `source` in the module `origin`."""

    kind: Literal["import", "value", "code", "relative", "builtin", "unsupported"]
    source: str = ""
    uses: tuple[str, ...] = ()
    origin: str = ""


def assemble(
    entry: Function,
    *,
    constants: Mapping[str, object] | None = None,
    swap: Mapping[Function, Function] | None = None,
    also: Sequence[Function] = (),
    last_line: str = "",
) -> str:
    """Returns a program made of `entry`, everything that it uses, and then `last_line`.

    `constants` gives new values to module-level constants, and `swap` maps a function to its replacement. Relative
    imports of names are followed, and annotations are dropped.

    The program has only one namespace. So a ValueError is raised for two different things of the same name, and for
    anything else that cannot be carried over as it is.
    """
    program = _Assembly(constants or {}, swap or {})
    for root in (*also, entry):
        program.add(root.__module__, root.__qualname__)
    if unused := [name for module, name in program.variants if (module, name) not in program.visited]:
        raise ValueError(f"{entry.__name__} never uses {', '.join(unused)}")
    modules = {module for module, _ in program.visited}
    if unknown := [name for name in program.constants if not any(name in _definitions(each) for each in modules)]:
        raise ValueError(f"the modules of {entry.__name__} define no constant {', '.join(unknown)}")
    head = "\n\n".join(filter(None, ["\n".join(sorted(program.imports)), "\n".join(program.values)]))
    return "\n\n\n".join(filter(None, [head, *program.code, last_line])) + "\n"


def method_of(solver: Function) -> str:
    """The first paragraph of a solver's docstring, which says how the problem is solved."""
    return " ".join((inspect.getdoc(solver) or "").partition("\n\n")[0].split())


class _Assembly:
    """Collects a program's statements in an order in which they can run, each after those that it uses."""

    def __init__(self, constants: Mapping[str, object], swap: Mapping[Function, Function]) -> None:
        self.constants = constants
        self.variants = {(old.__module__, old.__qualname__): new for old, new in swap.items()}
        self.visited: set[tuple[str, str]] = set()
        self.imports: set[str] = set()
        self.values: dict[str, None] = {}  # those that need none of the program's functions and classes
        self.code: dict[str, None] = {}
        self._meanings: dict[str, tuple[str, str]] = {}
        self._code_names: set[str] = set()

    def add(self, module: str, name: str) -> None:
        if (module, name) in self.visited:
            return
        self.visited.add((module, name))
        module, definition = self._look_up(module, name)
        if definition.kind == "relative":
            self.add(definition.origin, definition.source)
            if definition.source == name:
                return
            module = definition.origin
            definition = _Definition("value", f"{name} = {definition.source}", (definition.source,))
        self._claim(module, name, definition)
        if definition.kind == "code":
            self._code_names.add(name)
        for used in definition.uses:
            self.add(module, used)
        if definition.kind == "import":
            self.imports.update(definition.source.splitlines())
        elif definition.kind == "code" or self._code_names.intersection(definition.uses):
            self._code_names.add(name)
            self.code[definition.source] = None
        elif definition.kind == "value":
            self.values[definition.source] = None

    def _look_up(self, module: str, name: str) -> tuple[str, _Definition]:
        """The definition, and the module in which its own names are to be looked up."""
        if variant := self.variants.get((module, name)):
            definition = _definition(variant.__module__, variant.__qualname__)
            if name in definition.uses:
                raise ValueError(f"{variant.__name__} takes the name of {name}, so it cannot call it")
            renamed = definition.source.replace(f"def {variant.__name__}(", f"def {name}(", 1)
            return variant.__module__, replace(definition, source=renamed)
        definition = _definition(module, name)
        if name in self.constants and definition.kind != "relative":
            definition = _carried("value", parse(f"{name} = {self.constants[name]!r}"))
        return module, definition

    def _claim(self, module: str, name: str, definition: _Definition) -> None:
        # `import scipy.linalg` and `import scipy.optimize` give the name `scipy` one meaning.
        meaning = re.sub(r"\A(import \w+)(\.[\w.]+)?(\n.*)*\Z", r"\1", definition.source)
        first_module, first_meaning = self._meanings.setdefault(name, (module, meaning))
        if meaning != first_meaning:
            raise ValueError(f"`{name}` means one thing in {first_module} and another in {module}; rename one of them")


def _definition(module: str, name: str) -> _Definition:
    definition = _definitions(module).get(name)
    if definition is None and (hasattr(builtins, name) or name == "__name__"):
        return _Definition("builtin")
    if definition is None or definition.kind == "unsupported":
        raise ValueError(
            f"`{name}` of {module} cannot go into a program. Define it once, at the top of the module, by a plain def, "
            "class, assignment or import; from a module of the package, import the names and not the module"
        )
    return definition


@cache  # bounded by the package's own source
def _definitions(module_name: str) -> dict[str, _Definition]:
    module = sys.modules[module_name]
    definitions: dict[str, _Definition] = {}
    for node in _statements(parse(inspect.getsource(module))):
        if isinstance(node, ast.FunctionDef) and not callable(vars(module).get(node.name)):
            node.decorator_list = []  # `@mistake` marks a function for us, and is no part of its work
        for name, definition in _defined_by(node, module.__package__ or ""):
            earlier = definitions.setdefault(name, definition)
            if earlier == definition:
                continue
            if all(re.match(rf"import {name}\b(?! as )", each.source) for each in (earlier, definition)):
                definitions[name] = _Definition("import", f"{earlier.source}\n{definition.source}")
            else:
                definitions[name] = _Definition("unsupported")
    return definitions


def _statements(module: ast.Module) -> Iterator[ast.stmt]:
    """A library that only the sandbox needs is imported under `if TYPE_CHECKING`, which counts as top level."""
    for node in module.body:
        condition = ast.unparse(node.test) if isinstance(node, ast.If) else ""
        if isinstance(node, ast.If) and condition == "TYPE_CHECKING":
            yield from node.body
        elif condition != "__name__ == '__main__'":
            yield node


def _defined_by(node: ast.stmt, package: str) -> Iterator[tuple[str, _Definition]]:
    if isinstance(node, ast.Import | ast.ImportFrom):
        for alias in node.names:
            yield alias.asname or alias.name.partition(".")[0], _import(node, alias, package)
    elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
        yield node.name, _carried("code", _Plain().visit(node))
    elif isinstance(node, ast.Assign | ast.AnnAssign):
        if plain := _Plain().visit(node):
            definition = _carried("value", plain)
            for target in plain.targets:
                is_plain = not any(isinstance(part, ast.Subscript | ast.Attribute) for part in ast.walk(target))
                yield from ((name, definition if is_plain else _Definition("unsupported")) for name in _set_by(target))
    else:
        yield from ((name, _Definition("unsupported")) for name in _set_by(node))


def _set_by(tree: ast.AST) -> Iterator[str]:
    """The names that are bound or visibly changed: `name = ...`, `name[key] = ...` or `name.update(...)` on its own."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
            changed = node.value.func if isinstance(node.value.func, ast.Attribute) else None
        else:
            changed = node if isinstance(getattr(node, "ctx", None), ast.Store | ast.Del) else None  # type: ignore[assignment]
        while isinstance(changed, ast.Attribute | ast.Subscript):
            changed = changed.value  # type: ignore[assignment]
        if isinstance(changed, ast.Name):
            yield changed.id


def _import(node: ast.Import | ast.ImportFrom, alias: ast.alias, package: str) -> _Definition:
    if isinstance(node, ast.Import):
        return _Definition("import", f"import {ast.unparse(alias)}")
    if node.level == 0:
        return _Definition("import", f"from {node.module} import {ast.unparse(alias)}")
    origin = resolve_name("." * node.level + (node.module or ""), package)
    if f"{origin}.{alias.name}" in sys.modules and inspect.ismodule(getattr(sys.modules[origin], alias.name, None)):
        return _Definition("unsupported")
    return _Definition("relative", alias.name, origin=origin)


def _carried(kind: Literal["value", "code"], tree: ast.AST) -> _Definition:
    """A statement's source, and the module-level names that it reads, in the order of their first use."""
    source = re.sub(r"\n\n+", "\n", ast.unparse(tree))
    scopes, outer = [symtable.symtable(source, "<program>", "exec")], set()
    for scope in scopes:
        scopes += scope.get_children()
        outer |= {symbol.get_name() for symbol in scope.get_symbols() if symbol.is_global() and symbol.is_referenced()}
        outer |= {symbol.get_name() for symbol in scope.get_symbols() if symbol.is_declared_global()}
    names = (node.id for node in ast.walk(tree) if isinstance(node, ast.Name) and node.id in outer)
    return _Definition(kind, source, tuple(dict.fromkeys(names)))


class _Plain(ast.NodeTransformer):
    """Strips docstrings and annotations. A class keeps its fields, which dataclasses and named tuples are made from."""

    def visit_FunctionDef(self, node: ast.FunctionDef | ast.AsyncFunctionDef) -> ast.AST:
        node.body, node.returns = node.body[ast.get_docstring(node) is not None :], None
        self.generic_visit(node)
        node.body = node.body or [ast.Pass()]
        return node

    visit_AsyncFunctionDef = visit_FunctionDef

    def visit_ClassDef(self, node: ast.ClassDef) -> ast.AST:
        body = node.body[ast.get_docstring(node) is not None :]
        node.body = [self._field(each) if isinstance(each, ast.AnnAssign) else self.visit(each) for each in body]
        node.body = node.body or [ast.Pass()]
        return node

    def visit_arg(self, node: ast.arg) -> ast.AST:
        return ast.arg(node.arg)

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST | None:
        return ast.Assign([node.target], node.value, lineno=node.lineno) if node.value else None

    def _field(self, node: ast.AnnAssign) -> ast.AnnAssign:
        kind = node.annotation.value if isinstance(node.annotation, ast.Subscript) else node.annotation
        is_marker = ast.unparse(kind).endswith(("ClassVar", "InitVar", "KW_ONLY"))
        node.annotation = kind if is_marker else ast.Name("object", ast.Load())
        return node
