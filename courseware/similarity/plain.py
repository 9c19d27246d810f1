"""Rewrite statements that have several spellings in one of them, and drop those that are idle."""

import ast
from collections.abc import Iterator

LEAVING = (ast.Return, ast.Continue, ast.Break, ast.Raise)
OPPOSITES: dict[type, type[ast.cmpop]] = {ast.NotEq: ast.Eq, ast.NotIn: ast.In, ast.IsNot: ast.Is}
OPPOSITES |= {ast.LtE: ast.Gt, ast.GtE: ast.Lt}


def plain(body: list[ast.stmt]) -> Iterator[ast.stmt]:
    """Only this block: the blocks within it are left for their own turn."""
    for node in body:
        match node:
            case ast.Pass() | ast.Assert() | ast.Expr(ast.Name() | ast.Constant()):
                pass
            case ast.Expr(ast.Call(ast.Name("print" | "len" | "type" | "str" | "int"))):
                pass
            case ast.Assign([ast.Name(name)], ast.Name(same)) if name == same:
                pass
            case ast.If(ast.Constant(value), inner, other):
                yield from plain(inner if value else other)
            case ast.For(_, _, inner, []) | ast.While(_, inner, []) if all(
                isinstance(one, ast.Pass) for one in inner
            ):
                pass
            case ast.Try(inner, _, other, last):
                yield from plain(inner + other + last)
            case ast.AugAssign(target, operator, value):
                written_out = ast.Assign([target], ast.BinOp(target, operator, value))
                yield ast.copy_location(written_out, node)
            case ast.AnnAssign(target, _, ast.expr() as value):
                yield ast.copy_location(ast.Assign([target], value), node)
            case ast.If(test, inner, other):
                yield from _choice(node, test, list(plain(inner)), list(plain(other)))
            case _:
                yield node


def _choice(
    node: ast.If, test: ast.expr, body: list[ast.stmt], other: list[ast.stmt]
) -> Iterator[ast.stmt]:
    while other and (opposite := without_not(test)):
        test, body, other = opposite, other, body
    match body:
        case [ast.If(second, inner, [])] if not other:
            test, body = ast.BoolOp(ast.And(), [test, second]), inner
    leaves = bool(body) and isinstance(body[-1], LEAVING)
    if body or other:
        yield ast.copy_location(ast.If(test, body, [] if leaves else other), node)
    yield from other if leaves else ()


def without_not(test: ast.AST) -> ast.expr | None:
    match test:
        case ast.UnaryOp(ast.Not(), operand):
            return operand
        case ast.Compare(left, [operator], right) if type(operator) in OPPOSITES:
            return ast.Compare(left, [OPPOSITES[type(operator)]()], right)
    return None
