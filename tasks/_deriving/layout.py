"""Sets a program out for reading. `ast.unparse` puts each statement on one line, and writes 1e6 as 1000000.0."""

import ast
import re
import textwrap
from collections.abc import Iterator
from itertools import pairwise

from ..parsing import parse

WIDTH = 110
_STRING = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""


def laid_out(source: str) -> str:
    """The same program, with its imports merged, blank lines around its definitions, and its long lines broken."""
    statements = parse(source).body
    text, previous = "\n".join(_imports(statements)), "import"
    for statement in statements:
        if not isinstance(statement, ast.Import | ast.ImportFrom):
            kind = "code" if isinstance(statement, ast.FunctionDef | ast.ClassDef) else "step"
            gap = "\n\n\n" if "code" in (kind, previous) else "\n\n" if previous == "import" else "\n"
            lines = [piece for line in _lines(statement) for piece in _broken(_as_typed(line))]
            text, previous = text + gap + "\n".join(lines), kind
    return re.sub(r":\n\n", ":\n", text).lstrip() + "\n"


def as_comment(text: str) -> str:
    return textwrap.fill(text, WIDTH, initial_indent="# ", subsequent_indent="# ") + "\n"


def _imports(statements: list[ast.stmt]) -> list[str]:
    names: dict[str, set[str]] = {}
    for statement in statements:
        if isinstance(statement, ast.ImportFrom):
            names.setdefault(statement.module or "", set()).update(map(ast.unparse, statement.names))
    plain = sorted({ast.unparse(statement) for statement in statements if isinstance(statement, ast.Import)})
    return plain + [f"from {module} import {', '.join(sorted(names[module]))}" for module in sorted(names)]


def _lines(statement: ast.stmt) -> list[str]:
    """A generator that is a call's only argument loses its own brackets, and an inner function gains a blank line."""
    source = ast.unparse(statement)
    for node in ast.walk(statement):
        if isinstance(node, ast.GeneratorExp):
            source = source.replace(f"({ast.unparse(node)})", ast.unparse(node))
    return re.sub(r"(?m)^( +)def .*\n(?:\1 .*\n|\n)+(?<!\n\n)(?=\1\S)", "\\g<0>\n", source).splitlines()


def _as_typed(line: str) -> str:
    def number(match: re.Match[str]) -> str:
        if not match["large"]:
            return match[0]
        mantissa, exponent = f"{float(match[0]):.14e}".split("e")
        short = f"{mantissa.rstrip('0').rstrip('.')}e{int(exponent)}"
        return short if float(short) == float(match[0]) and len(short) < len(match[0]) else match[0]

    line = re.sub(rf"{_STRING}|(?<![\w.])(?P<large>\d+000\.0|[\d.]+e[+-]\d+)(?![\w.])", number, line)
    bare = re.fullmatch(r"( *(?:return|[\w, ]+ =) )\((.*)\)", line)
    is_tuple = bare and len(line) <= WIDTH and _groups(line)[-1][0] == bare.end(1) and _groups(line)[-1][2]
    return bare[1] + bare[2] if bare and is_tuple and " for " not in line else line


def _groups(line: str) -> list[tuple[int, int, list[int]]]:
    """Where each outermost pair of brackets opens and closes, and where a line may break within it."""
    commas: list[int] = []
    groups, depth, start, in_header = [], 0, 0, False
    for token in re.finditer(rf"{_STRING}|[][(){{}},:]|\b(?:lambda|for|in)\b", line):
        if token[0] in ("(", "[", "{"):
            depth += 1
            if depth == 1:
                start, commas = token.start(), []
        elif token[0] in (")", "]", "}"):
            depth -= 1
            if depth == 0:
                groups.append((start, token.start(), commas))
        elif depth == 1 and token[0] in ("lambda", "for", ":", "in"):
            in_header = token[0] in ("lambda", "for")
            if token[0] == "for":
                commas.append(token.start() - 1)
        elif depth == 1 and token[0] == "," and not in_header:
            commas.append(token.start())
    return groups


def _broken(line: str) -> Iterator[str]:
    """A long line opens at its widest brackets, with an item a line, or a run of items if they are short."""
    start, end, commas = max(_groups(line), key=lambda group: group[1] - group[0], default=(0, 0, []))
    if len(line) <= WIDTH or end - start < WIDTH // 3:
        yield line
        return
    margin = " " * (len(line) - len(line.lstrip()))
    cuts = [start, *commas, end - 1]
    items = [line[before + 1 : after + 1].strip() for before, after in pairwise(cuts)]
    rows: list[str] = []
    for item in filter(None, items):
        if rows and max(map(len, items)) < 20 and len(rows[-1]) + len(item) < WIDTH:
            rows[-1] += f" {item}"
        else:
            rows.append(f"{margin}    {item}")
    yield line[: start + 1]
    for row in rows:
        yield from _broken(row)
    yield margin + line[end:]
