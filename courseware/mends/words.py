"""Code as a list of the words that carry its meaning, by which changes are sized and compared.

Operands come before their operation, so `x.sum()` and `np.sum(x)` have the same words.
"""

import ast
import math
from collections import Counter
from collections.abc import Iterable, Iterator
from difflib import SequenceMatcher
from functools import lru_cache

from checks.edits.code import UNPARSABLE, Node, called
from courseware.sandbox.trial_runs import FUNCTION_START

VARIABLE = "$"  # starts a variable's word
EDIT = 5  # the most words that one borrowed edit may write
SIZES = {"0", "len", "shape", "size", "Subscript"}
MODULES = {"np", "numpy", "math", "linalg", "pd"}
STATEMENTS = (ast.For, ast.While, ast.If, ast.IfExp, ast.comprehension, ast.Break)
SAME = {"MatMult": "dot", "matmul": "dot", "multiply": "Mult", "amax": "max", "amin": "min"}
SAME |= {"average": "mean", "transpose": "T", "comprehension": "For", "IfExp": "If"}


def of(source: str) -> list[str]:
    """The words of a program, function by function, since an edit leaves most as they were."""
    return [word for part in FUNCTION_START.split(source) for word in _of_part(part)]


@lru_cache(256)
def _of_part(source: str) -> list[str]:
    try:
        return words(ast.parse(source))
    except UNPARSABLE:
        return []


def words(*nodes: Node) -> list[str]:
    return [SAME.get(word, word) for node in nodes for word in _words(node)]


def _words(node: Node) -> Iterator[str]:
    match node:
        case _ if called(node) == "print":
            return
        case ast.Expr(ast.Constant()) | ast.arguments() | ast.Raise() | ast.Assert():
            return
        case ast.Call(function, arguments, keywords):
            own = called(node)
            parts = [
                *(ast.iter_child_nodes(function) if own else [function]),
                *arguments,
                *keywords,
            ]
        case ast.Name(name, context):
            is_read = isinstance(context, ast.Load) and name not in MODULES
            parts, own = [], f"{VARIABLE}{name}" if is_read else ""
        case ast.Constant(value):
            parts, own = [], repr(value) if not isinstance(value, int) or value < 10**9 else "many"
        case ast.Attribute(owner, name):
            parts, own = [owner], "" if name in MODULES else name
        case _:
            parts = list(ast.iter_child_nodes(node))
            parts.sort(key=lambda part: not isinstance(part, ast.expr | ast.stmt))
            kinds = (*STATEMENTS, ast.operator, ast.cmpop, ast.unaryop, ast.boolop, ast.Subscript)
            own = type(node).__name__ if isinstance(node, kinds) else ""
    for part in parts:
        yield from _words(part)
    if own:
        yield own


def added(old: Iterable[str], new: Iterable[str]) -> int:
    return (Counter(new) - Counter(old)).total()


def without(some: Iterable[str], others: Iterable[str]) -> list[str]:
    return list((Counter(some) - Counter(others)).elements())


def edits_between(old: list[str], new: list[str]) -> int:
    """Count edits: one for each place that differs, and more where much is written or replaced."""
    edits = 0
    for tag, start, end, first, last in SequenceMatcher(None, old, new, False).get_opcodes():
        if tag != "equal":
            replaced = [w for w in old[start:end] if not w.startswith(VARIABLE) and w not in SIZES]
            least = 2 if tag == "replace" and len(replaced) > 2 else 1
            edits += max(math.ceil((last - first) / EDIT), least)
    return edits or 1


def distance(one: list[str], other: list[str]) -> int:
    """How many words, and pairs of words, only one of them has, whatever the variables' names."""

    def phrases(found: list[str]) -> Counter[object]:
        plain = [VARIABLE if word.startswith(VARIABLE) else word for word in found]
        return Counter([*plain, *zip(plain, plain[1:])])

    first, second = phrases(one), phrases(other)
    return (first - second).total() + (second - first).total()
