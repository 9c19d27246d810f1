"""Turn a table of `before -> after` patterns into a rule.

On the left, A to D match any expression, and `_[...]` matches a slice wherever it stands. On the
right, V is each variable of the function in turn, P each parameter and I each loop variable.
"""

import ast
import re
from collections.abc import Callable, Iterator
from itertools import product

from checks.edits.code import ATOMS, Code, Node, Rule, Splice

LETTER = re.compile(r"\b[ABCDVPI]\b")
OPENS, CLOSES = re.compile(r"(^|[(\[,:]|[^=]=|return|if|in) ?$"), re.compile(r"$|[)\],:\n]")
Place = Callable[[Code, Node], bool]


def rewriting(table: str, where: Place = lambda code, node: True) -> Rule:
    """Make a rule of a table.

    Each line is a pattern, `->`, and its replacements with `|` between, in which `;` starts a line.
    """
    rows = [line.strip().split(" -> ") for line in table.strip().split("\n")]
    patterns = [(_parsed(before), after.split(" | ")) for before, after in rows]

    def rule(code: Code, node: Node) -> Iterator[Splice]:
        for pattern, replacements in patterns if where(code, node) else ():
            if _matches(pattern, node, bound := dict[str, Node]()):
                for replacement in replacements:
                    yield from _replaced(code, node, replacement, bound)

    return rule


def _parsed(pattern: str) -> Node:
    match ast.parse(pattern).body[0]:
        case ast.Expr(ast.Subscript(ast.Name("_"), part) | part):
            return part
        case statement:
            return statement


def _matches(pattern: Node, node: Node, bound: dict[str, Node]) -> bool:
    if isinstance(pattern, ast.Name) and LETTER.fullmatch(pattern.id):
        if not isinstance(node, ast.expr) or isinstance(node, ast.Slice | ast.Starred):
            return False
        first = bound.setdefault(pattern.id, node)
        return first is node or ast.unparse(first) == ast.unparse(node)
    if type(pattern) is not type(node):
        return False
    if isinstance(pattern, list):
        pairs = zip(pattern, node)
        return len(pattern) == len(node) and all(_matches(*pair, bound) for pair in pairs)
    if isinstance(pattern, ast.AST):
        fields = (field for field in pattern._fields if field != "ctx")
        return all(_matches(getattr(pattern, f), getattr(node, f), bound) for f in fields)
    return bool(pattern == node)


def _replaced(code: Code, node: Node, replacement: str, bound: dict[str, Node]) -> Iterator[Splice]:
    if "np." in replacement and not code.numpy:
        return
    template = replacement[2:-1] if replacement.startswith("_[") else replacement
    template = template.replace("np.", f"{code.numpy}.").replace("; ", f"\n{code.margin(node)}")
    choices = {"V": code.variables(node), "P": code.parameters(node), "I": code.counters(node)}
    free = [letter for letter in choices if letter in LETTER.findall(template)]
    is_loose = isinstance(node, ast.expr) and not isinstance(_parsed(replacement), ATOMS)
    for names in product(*(choices[letter] for letter in free)):
        text = _filled(code, template, bound, dict(zip(free, names)))
        yield code.put(node, text, is_loose and not isinstance(node, ast.Slice))


def _filled(code: Code, template: str, bound: dict[str, Node], names: dict[str, str]) -> str:
    def text_for(letter: re.Match[str]) -> str:
        if letter[0] in names:
            return names[letter[0]]
        node, (start, end) = bound[letter[0]], letter.span()
        stands_alone = OPENS.search(template[:start]) and CLOSES.match(template, end)
        return code.text(node) if stands_alone else code.atom(node)

    return LETTER.sub(text_for, template)
