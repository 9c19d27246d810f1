"""Rewrite statements that have several spellings in one of them, and drop those that are idle."""

import ast
from collections import Counter, defaultdict
from collections.abc import Iterator

LEAVING = (ast.Return, ast.Continue, ast.Break, ast.Raise)
LONGEST_NESTED = 30  # statements after a `continue`; nesting more would take too long
OPPOSITES: dict[type, type[ast.cmpop]] = {ast.NotEq: ast.Eq, ast.NotIn: ast.In, ast.IsNot: ast.Is}
OPPOSITES |= {ast.LtE: ast.Gt, ast.GtE: ast.Lt}


def plain(body: list[ast.stmt]) -> Iterator[ast.stmt]:
    """Rewrite a block, with the branches of each `if`. Other blocks within it are left."""
    for place, node in enumerate(body):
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
            case ast.Return(ast.IfExp(test, one, another)):
                first, second = (ast.copy_location(ast.Return(way), node) for way in (one, another))
                yield from plain([ast.copy_location(ast.If(test, [first], [second]), node)])
            case ast.If(test, [ast.Continue()], []) if 1 < len(body) - place <= LONGEST_NESTED:
                going_on = without_not(test) or ast.UnaryOp(ast.Not(), test)
                yield from _choice(node, going_on, list(plain(body[place + 1 :])), [])
                return
            case ast.If(test, inner, other):
                yield from _choice(node, test, list(plain(inner)), list(plain(other)))
            case _:
                yield node


def drop_junk(function: ast.FunctionDef) -> None:
    """Remove guards that only raise, and variables that feed only those, prints and themselves."""
    nodes = list(ast.walk(function))
    junk = {inner for node in nodes if _only_checks(node) for inner in ast.walk(node)}
    setters, readers = defaultdict(list), Counter(one.arg for one in function.args.args)
    for node in nodes:
        if node not in junk:
            setters[_sets(node)].append(node)
            readers.update(_feeds_another(node))
    unread = [name for name in setters if name and not readers[name]]
    while unread:
        for node in setters.pop(unread.pop(), []):
            junk.add(node)
            for name in _feeds_another(node):
                readers[name] -= 1
                if not readers[name]:
                    unread.append(name)
    for node in nodes:
        for block in (getattr(node, "body", None), getattr(node, "orelse", None)):
            if isinstance(block, list):
                block[:] = [statement for statement in block if statement not in junk]


def _only_checks(node: ast.AST) -> bool:
    match node:
        case ast.If(_, [ast.Raise()], []) | ast.Assert() | ast.Expr(ast.Call(ast.Name("print"))):
            return True
    return False


def _sets(node: ast.AST) -> str:
    match node:
        case ast.Assign([ast.Name(name)]) | ast.AugAssign(ast.Name(name)):
            return name
    return ""


def _feeds_another(node: ast.AST) -> set[str]:
    """What a statement itself reads, other than to update that very variable."""
    if not isinstance(node, ast.stmt):
        return set()
    parts = (part for part in ast.iter_child_nodes(node) if not isinstance(part, ast.stmt))
    names = (inner for part in parts for inner in ast.walk(part) if isinstance(inner, ast.Name))
    return {name.id for name in names if isinstance(name.ctx, ast.Load)} - {_sets(node)}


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
    if leaves:
        yield from other


def without_not(test: ast.AST) -> ast.expr | None:
    match test:
        case ast.UnaryOp(ast.Not(), operand):
            return operand
        case ast.Compare(left, [operator], right) if type(operator) in OPPOSITES:
            return ast.Compare(left, [OPPOSITES[type(operator)]()], right)
    return None
