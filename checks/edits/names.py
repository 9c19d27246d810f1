"""Slips in a name. Only Python's, NumPy's and the notebook's own names are ever put in."""

import ast
import builtins
import math
import re
import sys
from collections.abc import Iterator
from difflib import get_close_matches
from functools import cache
from itertools import combinations, permutations

import numpy as np

from checks.edits.code import Change, Code, Node, Splice, names_in
from checks.edits.expressions import is_own_attribute, is_result, is_value

# For each function, those that do something else, which a test should notice.
UNLIKE = {
    **{"sum": "mean max", "mean": "sum max median", "average": "sum", "median": "mean"},
    **{"std": "var", "var": "std", "max": "min", "min": "max", "amax": "amin", "amin": "amax"},
    **{"argmax": "argmin", "argmin": "argmax", "idxmax": "idxmin", "idxmin": "idxmax"},
    **{"maximum": "minimum", "minimum": "maximum", "sort": "argsort", "argsort": "sort"},
    **{"ones": "zeros", "zeros": "ones", "ones_like": "zeros_like", "zeros_like": "ones_like"},
    **{"hstack": "vstack", "vstack": "hstack", "cumsum": "cumprod", "exp": "exp2", "log": "log2"},
    **{"log2": "log", "log10": "log", "log1p": "log", "sqrt": "abs", "square": "abs"},
    **{"abs": "square", "multiply": "dot", "dot": "multiply", "outer": "dot", "any": "all"},
    **{"all": "any", "floor": "ceil", "ceil": "floor", "head": "tail", "tail": "head"},
    **{"reversed": "list", "sorted": "list"},
}
# Those that are often confused with it, and may well do the same.
ALIKE = {
    **{"max": "argmax maximum", "min": "argmin minimum", "argmax": "max", "argmin": "min"},
    **{"empty": "zeros", "hstack": "column_stack", "concatenate": "hstack", "log": "log1p"},
    **{"append": "extend", "extend": "append", "asarray": "array", "int": "float", "dot": "outer"},
    **{"count": "sum size nunique", "size": "count", "nunique": "count", "loc": "iloc"},
    **{"iloc": "loc", "nlargest": "nsmallest", "nsmallest": "nlargest", "idxmax": "max"},
}
HEADING = re.compile(r"(?:def|class)[\s\\]+([^\s(:\[\\]+)")
KEYWORDS = ["axis", "keepdims", "dtype", "key", "reverse", "ascending"]


@cache
def _attributes() -> list[str]:
    owners: list[object] = [np, np.ndarray, np.linalg, math, list, dict, str]
    if pandas := sys.modules.get("pandas"):
        owners += [pandas, pandas.DataFrame, pandas.Series]
    return sorted({name for owner in owners for name in dir(owner)})


def renamed(code: Code, wanted: str) -> Iterator[Change]:
    """Give the name that was asked for to another function, or to a variable spelt like it."""
    declared = {s.name: s for s in code.tree.body if isinstance(s, ast.FunctionDef | ast.ClassDef)}
    for name in [*declared, *get_close_matches(wanted, code.variables(code.tree))]:
        uses = [node for node in code.walk(code.tree.body) if getattr(node, "id", "") == name]
        change = [code.put(use, wanted) for use in uses]
        if name in declared:
            # Python stores a name such as `µ` under another spelling than was typed.
            heading = HEADING.search(code.source, code.span(declared[name]).start)
            assert heading
            change.append(Splice(*heading.span(1), wanted))
        yield change


def misspelt(code: Code, node: Node) -> Iterator[Splice]:
    match node:
        case ast.Name(name, ast.Load()) if not hasattr(builtins, name):
            own = code.variables(node)
            if name not in own and name not in code.known:
                others = get_close_matches(name, [*own, *code.known, *dir(builtins)], 4, 0.5)
                others += [f"{code.numpy}.{name}"] if code.numpy and name in dir(np) else []
                others += [code.numpy] if code.numpy and name == "math" else []
                yield from (code.put(node, other) for other in [*others, *own])
        case ast.Attribute(attr=name) if name not in _attributes():
            others = ["T"] if name == "t" else get_close_matches(name, _attributes(), 3)
            yield from (_last_word(code, node, name, other) for other in others)
        case ast.keyword(str(name)) if name not in KEYWORDS:
            start = code.span(node).start
            others = ["axis"] if name == "dim" else get_close_matches(name, KEYWORDS, 1)
            yield from (Splice(start, start + len(name), other) for other in others)


def twin(code: Code, node: Node) -> Iterator[Splice]:
    """Give one spelling to a variable that is assigned under two."""
    if isinstance(node, ast.Name) and node.id in (own := code.variables(node)):
        others = get_close_matches(node.id, own, 3, 0.8)
        yield from (code.put(node, other) for other in others if other != node.id)


def unread_parameters(code: Code, name: str) -> Iterator[Change]:
    """Respell a parameter that is misspelt wherever it is meant, as `list` for `lst`."""
    if function := code.functions.get(name):
        used = [node for node in code.walk(function.body) if isinstance(node, ast.Name)]
        strangers = sorted({node.id for node in used} - set(code.variables(function)))
        for parameter in code.parameters(function):
            for near in get_close_matches(parameter, strangers, 1, 0.8):
                yield [code.put(node, parameter) for node in used if node.id == near]


def unlike(code: Code, node: Node) -> Iterator[Splice]:
    return _functions(code, node, UNLIKE)


def sibling(code: Code, node: Node) -> Iterator[Splice]:
    yield from (*_functions(code, node, UNLIKE), *_functions(code, node, ALIKE))
    # NumPy's functions work on whole arrays, where Python's own do not.
    name = getattr(node, "id", "") if code.numpy and not is_value(code, node) else ""
    if name == "math":
        yield code.put(node, code.numpy)
    elif name in ("sum", "max", "min"):
        others = [name, *UNLIKE[name].split(), *ALIKE.get(name, "").split()]
        yield from (code.put(node, f"{code.numpy}.{other}") for other in others)


def _functions(code: Code, node: Node, table: dict[str, str]) -> Iterator[Splice]:
    match node:
        case ast.Attribute(attr=name):
            yield from (_last_word(code, node, name, new) for new in table.get(name, "").split())
        case ast.Name(name, ast.Load()) if name not in code.variables(node):
            others = [other for other in table.get(name, "").split() if hasattr(builtins, other)]
            yield from (code.put(node, other) for other in others)


def _last_word(code: Code, node: Node, word: str, other: str) -> Splice:
    end = code.span(node).end
    return Splice(end - len(word), end, other)


def size(code: Code, node: Node) -> Iterator[Splice]:
    """Put a size of an argument in place of a number, or of another size."""
    match node:
        case ast.Constant(int(number) | float(number)) if number > 1:
            pass
        case ast.Call(ast.Name("len")) | ast.Call(args=[ast.Attribute(attr="shape")]):
            pass
        case ast.Attribute(attr="size") | ast.Subscript(ast.Attribute(attr="shape")):
            pass
        case _:
            return
    for name in code.parameters(node):
        sizes = [f"len({name})", f"{name}.shape[1]", name, f"{name}.size"]
        yield from (code.put(node, other) for other in sizes)
        for other in (f"{name}.shape[1] + 1", f"{name}.max() + 1"):
            yield code.put(node, other, loose=True)


def wrong_size(code: Code, node: Node) -> Iterator[Splice]:
    """Put the number of rows in place of a factor, a divisor or a count given by keyword."""
    parent = code.parent[node]
    is_factor = isinstance(getattr(parent, "op", None), ast.Mult | ast.Div)
    is_count = isinstance(parent, ast.keyword) and type(getattr(node, "value", None)) is int
    if is_count or (
        is_factor and isinstance(node, ast.Name | ast.Subscript) and is_value(code, node)
    ):
        yield from (code.put(node, f"len({name})") for name in code.parameters(node)[:2])


def variable(code: Code, node: Node) -> Iterator[Splice]:
    own, parent = code.variables(node), code.parent[node]
    if isinstance(node, ast.Name):
        is_global = node.id in code.known and node.id != code.numpy
        if node.id in own or (is_global and getattr(parent, "func", None) is not node):
            taken = names_in(parent) if isinstance(parent, ast.Compare) else ()
            yield from (code.put(node, other) for other in own if other not in taken)
    elif isinstance(node, ast.Constant | ast.UnaryOp) and isinstance(parent, ast.Subscript):
        yield from (code.put(node, other) for other in own)


def confused(code: Code, node: Node) -> Iterator[Change]:
    """Swap two variables in a line, or put one counter for another all along it."""
    if isinstance(node, ast.Assign | ast.AugAssign | ast.Return) and node.value:
        uses = [n for n in code.walk([node.value]) if isinstance(n, ast.Name) and is_value(code, n)]
        for one, other in combinations(list(dict.fromkeys(use.id for use in uses))[:5], 2):
            swapped = {one: other, other: one}
            yield [code.put(use, swapped[use.id]) for use in uses if use.id in swapped]
        for one, other in permutations(code.counters(node)[:4], 2):
            if change := [code.put(use, other) for use in uses if use.id == one]:
                yield change


def attribute(code: Code, node: Node) -> Iterator[Splice]:
    """Use another of an object's own attributes, or add a `self.` that was left out."""
    if (is_own_attribute(node) or isinstance(node, ast.Name)) and "self" in code.variables(node):
        own = sorted({n.attr for n in code.parent if is_own_attribute(n)})
        for name in own:
            if is_own_attribute(node) or node.id == name:
                yield code.put(node, f"self.{name}")


def call_added(code: Code, node: Node) -> Iterator[Splice]:
    """Wrap a value in a call of one of the notebook's functions."""
    if is_result(code, node) or (isinstance(node, ast.Name | ast.BinOp) and is_value(code, node)):
        for other in [*code.parameters(node), *code.known]:
            if other not in (getattr(code.scope[node], "name", ""), code.numpy):
                yield code.put(node, f"{other}({code.text(node)})")
