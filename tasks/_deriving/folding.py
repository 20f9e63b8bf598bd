"""Writes expressions as a person would once a value is known: `x * 1` as `x`, and `a if True else b` as `a`."""

import ast
import copy
import math
from collections.abc import Iterator, Mapping
from typing import Any, TypeVar

Node = TypeVar("Node", bound=ast.AST)

_OWN_CASE = ast.parse("self.case", mode="eval").body
#: Each operation with its inverse, and the value that changes nothing.
_CHAINS = ((ast.Add, ast.Sub, 0), (ast.Mult, ast.Div, 1))
#: Functions that give 0 or 1 for an argument of 0.
_AT_ZERO = {"math.radians": 0, "math.sin": 0, "math.sqrt": 0, "math.cos": 1, "math.exp": 1}


def substituted(tree: Node, values: Mapping[str, ast.expr]) -> Node:
    """The tree with each name, attribute or item that is read, such as `case.rho`, replaced by its value."""

    class Substitution(ast.NodeTransformer):
        def visit(self, node: ast.AST) -> Any:
            is_read = isinstance(getattr(node, "ctx", None), ast.Load)
            if is_read and (value := values.get(ast.unparse(node).removeprefix("self."))):
                in_method = ast.unparse(node).startswith("self.")
                return substituted(copy.deepcopy(value), {"case": _OWN_CASE}) if in_method else copy.deepcopy(value)
            return self.generic_visit(node)

    result: Node = Substitution().visit(tree)
    return result


def number_in(node: ast.AST) -> float | None:
    if isinstance(node, ast.Constant) and isinstance(node.value, int | float):
        return node.value
    return math.inf if isinstance(node, ast.Attribute) and ast.unparse(node) == "math.inf" else None


def _cancelled(node: ast.BinOp) -> ast.expr:
    """A sum or a product without the terms that undo each other, as in `a - b + b`."""
    for direct, inverse, neutral in _CHAINS:
        terms = list(_terms(node, direct, inverse, True))
        kept: list[tuple[bool, ast.expr]] = []
        for is_direct, term in terms:
            opposite = [item for item in kept if item[0] != is_direct and ast.dump(item[1]) == ast.dump(term)]
            if opposite:
                kept.remove(opposite[0])
            else:
                kept.append((is_direct, term))
        if len(kept) < len(terms):
            result = kept.pop(0)[1] if kept and kept[0][0] else ast.Constant(neutral)
            for is_direct, term in kept:
                result = ast.BinOp(result, direct() if is_direct else inverse(), term)
            return result
    return node


def _terms(node: ast.expr, direct: type, inverse: type, is_direct: bool) -> Iterator[tuple[bool, ast.expr]]:
    if isinstance(node, ast.BinOp) and type(node.op) in (direct, inverse):
        yield from _terms(node.left, direct, inverse, is_direct)
        yield from _terms(node.right, direct, inverse, is_direct == isinstance(node.op, direct))
    else:
        yield is_direct, node


class Folding(ast.NodeTransformer):
    """Other arithmetic stays as it is written, since `5 / 3` says more than its value does."""

    def visit_BinOp(self, node: ast.BinOp) -> ast.expr:
        self.generic_visit(node)
        left, right = number_in(node.left), number_in(node.right)
        match node.op:
            case ast.Add() | ast.Sub() if right == 0:
                return node.left
            case ast.Add() if left == 0:
                return node.right
            case ast.Sub() if isinstance(left, int) and isinstance(right, int) and left >= right:
                return ast.Constant(left - right)
            case ast.Sub() if left == 0:
                return ast.UnaryOp(ast.USub(), node.right)
            case ast.Mult() | ast.Div() | ast.Pow() if right == 1:
                return node.left
            case ast.Mult() if left == 1:
                return node.right
            case ast.Mult() if 0 in (left, right):
                return ast.Constant(0)
            case ast.Mult() if math.inf in (left, right):
                return node.left if left == math.inf else node.right
            case ast.Div() if left == 0 or right == math.inf:
                return ast.Constant(0)
            case ast.Pow() if right == 0 or left == 1:
                return ast.Constant(1)
            case ast.Pow() if left == 0 and right:
                return ast.Constant(0)
            case ast.Mult() if ast.unparse(node.left) == "-1":
                return ast.UnaryOp(ast.USub(), node.right)
        return _cancelled(node)

    def visit_UnaryOp(self, node: ast.UnaryOp) -> ast.expr:
        self.generic_visit(node)
        match node:
            case ast.UnaryOp(ast.Not(), ast.Constant(value)):
                return ast.Constant(not value)
            case ast.UnaryOp(ast.USub(), ast.Constant(0)):
                return ast.Constant(0)
        return node

    def visit_BoolOp(self, node: ast.BoolOp) -> ast.expr:
        self.generic_visit(node)
        decisive = isinstance(node.op, ast.Or)
        known = [item.value for item in node.values if isinstance(item, ast.Constant) and isinstance(item.value, bool)]
        if decisive in known:
            return ast.Constant(decisive)
        node.values = [item for item in node.values if getattr(item, "value", None) is not (not decisive)]
        return node if len(node.values) > 1 else next(iter(node.values), ast.Constant(not decisive))

    def visit_If(self, node: ast.If | ast.IfExp) -> Any:
        self.generic_visit(node)
        if not isinstance(node.test, ast.Constant):
            return node
        return node.body if node.test.value else node.orelse

    visit_IfExp = visit_If

    def visit_For(self, node: ast.For) -> ast.For | None:
        self.generic_visit(node)
        return None if ast.unparse(node.iter) == "range(0)" else node

    def visit_comprehension(self, node: ast.comprehension) -> ast.comprehension:
        self.generic_visit(node)
        node.ifs = [condition for condition in node.ifs if ast.unparse(condition) != "True"]
        return node

    def visit_Subscript(self, node: ast.Subscript) -> ast.expr:
        self.generic_visit(node)
        match node:
            case ast.Subscript(ast.Tuple(items), ast.Constant(int(index))):
                return items[index]
        return node

    def visit_Call(self, node: ast.Call) -> ast.expr:
        self.generic_visit(node)
        match node:
            case ast.Call(ast.Lambda(parameters, body), given, []) if len(given) == len(parameters.args):
                return substituted(body, {each.arg: value for each, value in zip(parameters.args, given, strict=True)})
            case ast.Call(function, [ast.Constant(0)]) if ast.unparse(function) in _AT_ZERO:
                return ast.Constant(_AT_ZERO[ast.unparse(function)])
        return node

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.FunctionDef:
        self.generic_visit(node)
        returns = [index for index, statement in enumerate(node.body) if isinstance(statement, ast.Return)]
        node.body = node.body[: returns[0] + 1] if returns else node.body
        return node
