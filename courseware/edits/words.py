"""Code as a list of the words that carry its meaning, by which changes are sized and compared.

Operands come before their operation, so `x.sum()` and `np.sum(x)` have the same words.
"""

import ast
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from difflib import SequenceMatcher

from courseware.edits.code import Node, called

VARIABLE = "$"  # starts a variable's word
SMALL_EDIT = 3  # words put in and taken out
MODULES = {"np", "numpy", "math", "linalg"}
STATEMENTS = (ast.For, ast.While, ast.If, ast.IfExp, ast.comprehension, ast.Break)
SAME = {"MatMult": "dot", "matmul": "dot", "multiply": "Mult", "amax": "max", "amin": "min"}
SAME |= {"average": "mean", "transpose": "T", "comprehension": "For", "IfExp": "If"}


def words(*nodes: Node, skipping: Collection[Node] = ()) -> list[str]:
    return [SAME.get(word, word) for node in nodes for word in _words(node, skipping)]


def _words(node: Node, skipping: Collection[Node]) -> Iterator[str]:
    match node:
        case _ if node in skipping or called(node) == "print":
            return
        case ast.Expr(ast.Constant()) | ast.arguments() | ast.Raise() | ast.Assert():
            return
        case ast.Call(function, arguments, keywords):
            parts = [*ast.iter_child_nodes(function), *arguments, *keywords]
            own = called(node)
            parts = parts if own else [function, *parts]
        case ast.Name(name, context):
            is_read = isinstance(context, ast.Load) and name not in MODULES
            parts, own = [], f"{VARIABLE}{name}" * is_read
        case ast.Constant(value):
            parts, own = [], repr(value) if not isinstance(value, int) or value < 10**9 else "many"
        case ast.Attribute(owner, name):
            parts, own = [owner], name * (name not in MODULES)
        case _:
            parts = list(ast.iter_child_nodes(node))
            parts.sort(key=lambda part: not isinstance(part, ast.expr | ast.stmt))
            kinds = (*STATEMENTS, ast.operator, ast.cmpop, ast.unaryop, ast.boolop, ast.Subscript)
            own = type(node).__name__ * isinstance(node, kinds)
    for part in parts:
        yield from _words(part, skipping)
    if own:
        yield own


def added(old: Iterable[str], new: Iterable[str]) -> int:
    return (Counter(new) - Counter(old)).total()


def without(some: Iterable[str], others: Iterable[str]) -> list[str]:
    return list((Counter(some) - Counter(others)).elements())


def edits_between(old: list[str], new: list[str]) -> int:
    """One for each place that differs, and at least two for a change of more than a few words."""
    changes = SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
    places = sum(tag != "equal" for tag, *_ in changes)
    return max(places, 1 + (added(old, new) + added(new, old) > SMALL_EDIT))


def distance(one: list[str], other: list[str]) -> int:
    """How many words, and pairs of words, only one of them has, whatever the variables' names."""

    def phrases(found: list[str]) -> Counter[object]:
        plain = [VARIABLE if word.startswith(VARIABLE) else word for word in found]
        return Counter([*plain, *zip(plain, plain[1:])])

    first, second = phrases(one), phrases(other)
    return (first - second).total() + (second - first).total()
