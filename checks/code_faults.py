"""Name a fault that can be seen in the code of a function whose result is wrong."""

from __future__ import annotations

import ast

from checks import diagnoses

LOOPS = (ast.For, ast.While)


def find(function: ast.AST) -> tuple[str, ast.expr | ast.stmt] | None:
    """Return a diagnosis, and the part of the code that earns it."""
    nodes = list(ast.walk(function))
    for node in nodes:
        if isinstance(node, (ast.BinOp, ast.AugAssign)) and _is_caret_for_a_power(node):
            return diagnoses.CARET, node
    for loop in (node for node in nodes if isinstance(node, LOOPS)):
        if not _continues(loop.body) and (ending := _sure_return(loop.body)):
            return diagnoses.RETURN_IN_LOOP, ending
    return None


def _is_caret_for_a_power(node: ast.BinOp | ast.AugAssign) -> bool:
    # `^` binds less tightly than arithmetic, so `x^2 / n` is read as `x ^ (2 / n)`.
    power = node.right if isinstance(node, ast.BinOp) else node.value
    while isinstance(power, ast.BinOp):
        power = power.left
    is_a_power = isinstance(power, ast.Constant) and power.value in (2, 3, 0.5)
    return is_a_power and isinstance(node.op, ast.BitXor)


def _sure_return(body: list[ast.stmt]) -> ast.Return | None:
    """Return a `return` that ends the statements, if every way through them ends in one."""
    for statement in body:
        if isinstance(statement, ast.Return):
            return statement
        if isinstance(statement, ast.If) and _sure_return(statement.body):
            if ending := _sure_return(statement.orelse):
                return ending
    return None


def _continues(body: list[ast.stmt]) -> bool:
    return any(isinstance(node, ast.Continue) for part in body for node in ast.walk(part))
