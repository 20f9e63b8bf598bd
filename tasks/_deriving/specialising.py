"""Rewrites a family's solver, or one of its mistakes, as the one function `solve` that a student would have written.

A family's solver has switches for its mistakes, and a mistake is written as a change to the solver: it sets a switch,
replaces an input, or overwrites a result. Shown so, a wrong program would give itself away. Here each change is carried
into the formulas, and whatever is then unused goes, on the right side as on the wrong one.
"""

import ast
from collections import Counter
from collections.abc import Callable, Collection, Iterator

from ..parsing import parse
from .folding import Folding, number_in, substituted

SOLVER = "solve"
#: Calls that only decide whether a draw makes a fair task.
_SCREENS = ("require", "require_margin")


def specialised(source: str, entry: str, results: Collection[str], keep: Collection[str]) -> ast.Module:
    """The program in which `solve(case)` returns the `results` of `entry(case)`. The names in `keep` stay defined."""
    module: ast.Module = _Unscreened().visit(parse(source))
    function = _functions(module)[entry]
    _carry_replaced_inputs(module, function)
    for name in _functions(module).keys() & keep:
        substituted(_functions(module)[name], {SOLVER: ast.Name(entry, ast.Load())})
    before = ""
    while before != (before := ast.dump(module)):
        _drop_unused(module, {entry, *keep})
        for each in _functions(module).values():
            _bind_fixed_parameters(module, each, called_plainly=each.name in (entry, *keep))
        Folding().visit(module)
        _inline_result(module, function, keep)
        _keep_results(function, results)
        for each in [node for node in ast.walk(module) if isinstance(node, ast.FunctionDef)]:
            _tidy_locals(each)
    if entry != SOLVER and SOLVER in _functions(module):
        raise ValueError(f"{entry} uses {SOLVER} in a way that cannot be written as one program")
    function.name = SOLVER
    substituted(module, {entry: ast.Name(SOLVER, ast.Load())})
    module.body.sort(key=lambda statement: statement is function)
    return module


class _Unscreened(ast.NodeTransformer):
    def visit_Expr(self, node: ast.Expr) -> ast.Expr | None:
        return None if isinstance(node.value, ast.Call) and ast.unparse(node.value.func) in _SCREENS else node

    def visit_For(self, node: ast.For) -> ast.For | None:
        self.generic_visit(node)
        return node if node.body else None

    def visit_Name(self, node: ast.Name) -> ast.Name:
        return ast.Name("RuntimeError", node.ctx) if node.id == "Redraw" else node


def _functions(module: ast.Module) -> dict[str, ast.FunctionDef]:
    return {node.name: node for node in module.body if isinstance(node, ast.FunctionDef)}


def _reads(*trees: ast.AST) -> Counter[str]:
    names = (node for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Name))
    return Counter(node.id for node in names if isinstance(node.ctx, ast.Load))


def _bindings(*trees: ast.AST) -> Counter[str]:
    def bound(node: ast.AST) -> Iterator[str]:
        match node:
            case ast.Name(name, ast.Store()) | ast.arg(name) | ast.FunctionDef(name) | ast.ClassDef(name):
                yield name
            case ast.alias(name, alias):
                yield alias or name.partition(".")[0]

    return Counter(name for tree in trees for node in ast.walk(tree) for name in bound(node))


def _calls(tree: ast.AST, name: str) -> list[ast.Call]:
    return [node for node in ast.walk(tree) if isinstance(node, ast.Call) and getattr(node.func, "id", "") == name]


def _carry_replaced_inputs(module: ast.Module, function: ast.FunctionDef) -> None:
    """`solve(replace(case, rho=0))` becomes `solve(case)`, with 0 wherever the solver reads `case.rho`."""
    for call in _calls(function, SOLVER):
        match call.args[0]:
            case ast.Call(ast.Name("replace"), [case], changes):
                call.args[0] = case
                values = {f"case.{change.arg}": change.value for change in changes}
                # A function that a new value is computed with still sees the true inputs.
                for other in module.body:
                    if other is not function and getattr(other, "name", "") not in _reads(*values.values()):
                        substituted(other, values)


def _arguments(function: ast.FunctionDef, call: ast.Call) -> dict[str, ast.expr]:
    positional = [parameter.arg for parameter in function.args.args]
    named = {item.arg or "": item.value for item in call.keywords}
    return _defaults(function) | dict(zip(positional, call.args, strict=False)) | named


def _defaults(function: ast.FunctionDef) -> dict[str, ast.expr]:
    signature = function.args
    pairs = [*zip(signature.args[::-1], signature.defaults[::-1], strict=False)]
    keywords = zip(signature.kwonlyargs, signature.kw_defaults, strict=True)
    return {parameter.arg: value for parameter, value in (*pairs, *keywords) if value}


def _bind_fixed_parameters(module: ast.Module, function: ast.FunctionDef, called_plainly: bool) -> None:
    """A parameter that has one value in every call goes. A switch is folded away, and a number keeps its name."""
    calls = _calls(module, function.name)
    unpacks = any(isinstance(argument, ast.Starred) for call in calls for argument in call.args)
    if unpacks or len(calls) != _reads(module)[function.name]:
        return
    if called_plainly:
        calls.append(ast.Call(ast.Name(function.name), [ast.Name("case", ast.Load())], []))
    definitions = {node.name: node for node in module.body if isinstance(node, ast.FunctionDef | ast.ClassDef)}
    signature, local = function.args, _bindings(*definitions.values()).keys() - definitions.keys()
    for parameter in [*signature.args, *signature.kwonlyargs][::-1]:
        name, defaults = parameter.arg, _defaults(function)
        values = [_arguments(function, call)[name] for call in calls]
        if len({ast.dump(value) for value in values}) != 1 or _bindings(function)[name] > 1:
            continue
        value = values[0]
        free = _reads(value).keys() - _bindings(value).keys()
        if free & local - ({"case"} if isinstance(value, ast.Lambda) and "case" in _bindings(signature) else set()):
            continue
        if _is_plain(value):
            substituted(function, {name: value})
        elif name in defaults:
            function.body.insert(0, _assignment(name, value))
        else:
            continue
        _remove_parameter(function, parameter, calls)


def _is_plain(value: ast.expr) -> bool:
    """Whether a formula reads better with the value in it than with a name for it."""
    is_none = isinstance(value, ast.Constant) and value.value is None
    return is_none or isinstance(value, ast.Name | ast.Attribute | ast.Lambda) or number_in(value) in (0, 1)


def _remove_parameter(function: ast.FunctionDef, parameter: ast.arg, calls: list[ast.Call]) -> None:
    signature, defaults = function.args, _defaults(function)
    for call in calls:
        call.keywords = [item for item in call.keywords if item.arg != parameter.arg]
        if parameter in signature.args:
            del call.args[signature.args.index(parameter) : signature.args.index(parameter) + 1]
    signature.args = [each for each in signature.args if each is not parameter]
    signature.kwonlyargs = [each for each in signature.kwonlyargs if each is not parameter]
    signature.defaults = [defaults[each.arg] for each in signature.args if each.arg in defaults]
    signature.kw_defaults = [defaults.get(each.arg) for each in signature.kwonlyargs]


def _assignment(name: str, value: ast.expr) -> ast.Assign:
    return ast.Assign([ast.Name(name, ast.Store())], value, lineno=0)


def _inline_result(module: ast.Module, function: ast.FunctionDef, keep: Collection[str]) -> None:
    """Takes in the body of the function whose results this one returns, whole or with some of them overwritten."""
    *steps, last = function.body
    assert isinstance(last, ast.Return)
    alias, call, place = "", last.value, len(steps)
    if isinstance(call, ast.Dict) and call.keys[0] is None:
        call, place = call.values[0], 0
        for index, step in enumerate(steps):
            if isinstance(step, ast.Assign) and ast.unparse(step.targets[0]) == ast.unparse(call):
                alias, call, place = ast.unparse(call), step.value, index
                del steps[index]
                break
    if not isinstance(call, ast.Call) or (inner := _functions(module).get(ast.unparse(call.func))) is None:
        return
    if inner.name in keep or _reads(module)[inner.name] > 1:
        return
    if call is not last.value:
        _inline_result(module, inner, keep)
    *body, returned = inner.body
    assert isinstance(returned, ast.Return)
    given = [_assignment(*pair) for pair in _arguments(inner, call).items() if ast.unparse(pair[1]) != pair[0]]
    known = {ast.dump(step) for step in body}
    later = [step for step in steps[place:] if ast.dump(step) not in known]
    if call is not last.value:
        if not isinstance(returned.value, ast.Dict):
            return
        assert isinstance(last.value, ast.Dict)
        results = _entries(returned.value)
        for tree in (*later, last):
            substituted(tree, {f"{alias}[{key}]": value for key, (_, value) in results.items()})
        results |= list(_entries(last.value).items())[1:]
        returned.value = ast.Dict([key for key, _ in results.values()], [value for _, value in results.values()])
    function.body = [*steps[:place], *given, *body, *later, returned]
    module.body.remove(inner)


def _entries(mapping: ast.Dict) -> dict[str, tuple[ast.expr | None, ast.expr]]:
    """By the source of each key. What is unpacked with `**` goes by the name of the function that gives it."""
    pairs = zip(mapping.keys, mapping.values, strict=True)
    return {ast.unparse(key or getattr(value, "func", value)): (key, value) for key, value in pairs}


def _keep_results(function: ast.FunctionDef, results: Collection[str]) -> None:
    match function.body[-1]:
        case ast.Return(ast.Dict(keys, values) as mapping):
            kept = [
                pair for pair in zip(keys, values, strict=True) if not pair[0] or ast.literal_eval(pair[0]) in results
            ]
            mapping.keys, mapping.values = [key for key, _ in kept], [value for _, value in kept]


def _tidy_locals(function: ast.FunctionDef) -> None:
    """Drops the steps whose results are never read, and folds in those that have come down to 0 or 1."""
    for step in list(function.body):
        if isinstance(step, ast.FunctionDef) and not _reads(function)[step.name]:
            function.body.remove(step)
        elif isinstance(step, ast.Assign):
            later = function.body[function.body.index(step) + 1 :]

            def is_needed(target: ast.expr, value: ast.expr, later: list[ast.stmt] = later) -> bool:
                if not isinstance(target, ast.Name):
                    return _is_read(target, _reads(function))
                if _bindings(function)[target.id] == 1 and number_in(value) in (0, 1):
                    substituted(function, {target.id: value})
                return bool(_reads(function)[target.id]) and not _is_overwritten(target.id, later)

            if not _keep_parts(step, is_needed):
                function.body.remove(step)


def _is_overwritten(name: str, later: list[ast.stmt]) -> bool:
    for step in later:
        if _reads(step)[name] or isinstance(step, ast.AugAssign):
            return False
        if isinstance(step, ast.Assign) and _bindings(*step.targets)[name]:
            return True
    return False


def _is_read(target: ast.expr, reads: Collection[str]) -> bool:
    """An assignment to an item or an attribute always counts."""
    return bool(_reads(target)) or any(name in reads for name in _bindings(target))


def _keep_parts(step: ast.Assign, is_needed: Callable[[ast.expr, ast.expr], bool]) -> bool:
    """Leaves the needed parts of `a, b = x, y`, and says whether any part of the assignment is needed."""
    target, value = step.targets[0], step.value
    if not (isinstance(target, ast.Tuple) and isinstance(value, ast.Tuple) and len(target.elts) == len(value.elts)):
        return bool(is_needed(target, value))
    kept = [pair for pair in zip(target.elts, value.elts, strict=True) if is_needed(*pair)]
    target.elts, value.elts = [part for part, _ in kept], [part for _, part in kept]
    if len(kept) == 1:
        step.targets, step.value = [target.elts[0]], value.elts[0]
    return bool(kept)


def _drop_unused(module: ast.Module, roots: Collection[str]) -> None:
    """Each statement comes after those that it uses, so one pass from the end finds all that the roots need."""
    needed = set(roots)
    for step in module.body[::-1]:
        if isinstance(step, ast.Assign):
            is_needed = _keep_parts(step, lambda target, value: _is_read(target, needed))
        else:
            is_needed = not needed.isdisjoint([step.name] if hasattr(step, "name") else _bindings(step))
        if is_needed:
            needed.update(_reads(step).keys() - (_bindings(step).keys() if isinstance(step, ast.FunctionDef) else ()))
        else:
            module.body.remove(step)
