"""Slips in a whole statement."""

import ast
import textwrap
from collections.abc import Iterator

from checks.edits.code import Code, Node, Splice, called

BLOCKS = (ast.For, ast.While, ast.If)


def leftover_raise(code: Code, node: Node) -> Iterator[Splice]:
    if isinstance(node, ast.Raise) and "NotImplemented" in code.text(node):
        yield code.removal(node)


def missing_return(code: Code, node: Node) -> Iterator[Splice]:
    if not isinstance(node, ast.FunctionDef):
        return
    match last := node.body[-1]:
        case ast.Expr(ast.Call(args=[*_, shown])) if called(last.value) == "print":
            yield code.put(last, f"return {code.text(shown)}")
        case ast.Expr():
            yield code.put(last, f"return {code.text(last)}")
    for name in reversed(code.variables(node)):
        if isinstance(last, ast.Raise | ast.Pass) or code.text(last) == "return":
            yield code.put(last, f"return {name}")
        elif not isinstance(last, ast.Return):
            end = code.line_span(last).end
            yield Splice(end, end, f"\n{code.margin(last)}return {name}")


def update(code: Code, node: Node) -> Iterator[Splice]:
    match node:
        case ast.AugAssign(target, op, value):
            whole = ast.BinOp(ast.Name(code.text(target)), op, value)
            yield code.put(node, f"{code.text(target)} = {ast.unparse(whole)}")
            yield code.put(node, f"{code.text(target)} = {code.text(value)}")
        case ast.Assign([ast.Name() | ast.Subscript() | ast.Attribute() as target]):
            equals = code.source.index("=", code.span(target).end)
            yield from (Splice(equals, equals + 1, symbol) for symbol in ("+=", "-="))
        case ast.Expr(ast.Call() | ast.BinOp() as value):  # a result that was thrown away
            mentioned = [getattr(part, "id", "") for part in code.walk([value])]
            own = [name for name in mentioned if name in code.variables(node)]
            if own and called(value) != "print":
                yield code.put(node, f"{own[0]} = {code.text(node)}")


def update_backwards(code: Code, node: Node) -> Iterator[Splice]:
    """Turn round an update that is written backwards, such as `=+` for `+=`."""
    if isinstance(node, ast.Assign):
        equals = code.source.index("=", code.span(node.targets[0]).end)
        if (symbol := code.source[equals : equals + 2]) in ("=+", "=-"):
            yield Splice(equals, equals + 2, symbol[::-1])


def indent(code: Code, node: Node) -> Iterator[Splice]:
    """Move a statement into the block above it, or out of the one that it ends."""
    block = code.block(node)
    above, parent = block[: block.index(node)] if block else [], code.parent[node]
    margins = []
    while above and isinstance(above[-1], BLOCKS):
        above = above[-1].orelse or above[-1].body
        margins.append(code.margin(above[-1]))
    if block[1:] and node is block[-1] and isinstance(parent, BLOCKS):
        margins.append(code.margin(parent))
    for margin in margins:
        start, end = code.line_span(node)
        yield Splice(start, end, textwrap.indent(textwrap.dedent(code.source[start:end]), margin))


def dropped(code: Code, node: Node) -> Iterator[Splice]:
    if code.is_step(node):
        yield code.removal(node)


def swapped(code: Code, node: Node) -> Iterator[Splice]:
    if code.is_step(node) and node is not (block := code.block(node))[-1]:
        yield code.swap(node, block[block.index(node) + 1], code.text)
