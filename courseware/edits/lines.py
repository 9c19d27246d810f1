"""Slips in a whole statement."""

import ast
import textwrap
from collections.abc import Iterator

from courseware.edits.code import Code, Node, Splice, called

BLOCKS = (ast.For, ast.While, ast.If)


def leftover_raise(code: Code, node: Node) -> Iterator[Splice]:
    if isinstance(node, ast.Raise) and "NotImplemented" in code.text(node):
        yield _dropped(code, node)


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
            end = _lines(code, last)[1]
            yield Splice(end, end, f"\n{_margin(code, last)}return {name}")


def update(code: Code, node: Node) -> Iterator[Splice]:
    match node:
        case ast.AugAssign(target, op, value):
            whole = ast.BinOp(ast.Name(code.text(target)), op, value)
            yield code.put(node, f"{code.text(target)} = {ast.unparse(whole)}")
            yield code.put(node, f"{code.text(target)} = {code.text(value)}")
        case ast.Assign([ast.Name() | ast.Subscript() as target], value):
            for symbol in ("+=", "-="):
                yield code.put(node, f"{code.text(target)} {symbol} {code.atom(value)}")
        case ast.Expr(ast.Call() | ast.BinOp() as value):  # a result that was thrown away
            mentioned = [getattr(part, "id", "") for part in code.walk([value])]
            own = [name for name in mentioned if name in code.variables(node)]
            if own and called(value) != "print":
                yield code.put(node, f"{own[0]} = {code.text(node)}")


def indent(code: Code, node: Node) -> Iterator[Splice]:
    """Move a statement into the block above it, or out of the one that it ends."""
    block = _block(code, node)
    above, parent = block[: block.index(node)] if block else [], code.parent[node]
    margins = []
    while above and isinstance(above[-1], BLOCKS):
        above = above[-1].orelse or above[-1].body
        margins.append(_margin(code, above[-1]))
    if block[1:] and node is block[-1] and isinstance(parent, BLOCKS):
        margins.append(_margin(code, parent))
    for margin in margins:
        start, end = _lines(code, node)
        yield Splice(start, end, textwrap.indent(textwrap.dedent(code.source[start:end]), margin))


def dropped(code: Code, node: Node) -> Iterator[Splice]:
    if _is_step(code, node):
        yield _dropped(code, node)


def swapped(code: Code, node: Node) -> Iterator[Splice]:
    if _is_step(code, node) and node is not (block := _block(code, node))[-1]:
        yield code.swap(node, block[block.index(node) + 1], code.text)


def _is_step(code: Code, node: Node) -> bool:
    is_docstring = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    return bool(_block(code, node)) and node is not code.top[node] and not is_docstring


def _block(code: Code, node: Node) -> list[Node]:
    """The statements among which this one stands."""
    parent = code.parent[node]
    blocks = (getattr(parent, field, None) for field in ("body", "orelse"))
    return next((block for block in blocks if isinstance(block, list) and node in block), [])


def _lines(code: Code, node: Node) -> tuple[int, int]:
    return code.starts[node.lineno - 1], code.starts[node.end_lineno] - 1


def _margin(code: Code, node: Node) -> str:
    line = code.lines[node.lineno - 1]
    return line[: len(line) - len(line.lstrip())]


def _dropped(code: Code, node: Node) -> Splice:
    start, end = _lines(code, node)
    if len(_block(code, node)) < 2 or code.source[start : code.span(node)[0]].strip():
        return code.put(node, "pass")
    return Splice(max(start - 1, 0), end, "")
