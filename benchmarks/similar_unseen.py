"""Disguises that were model-written without sight of the shortlist's code, and never tuned on."""

import ast
import random
from ast import unparse

from benchmarks.similar_disguises import Disguise, blocks, rewrite

OPPOSITES = {ast.Eq: ast.NotEq, ast.NotEq: ast.Eq, ast.NotIn: ast.In, ast.IsNot: ast.Is}
REDUCTIONS = {"sum", "mean", "std", "min", "max", "argmin", "argmax", "cumsum"}


def _names(node: ast.AST) -> list[str]:
    return [n.id for n in ast.walk(node) if isinstance(n, ast.Name)]


def inlined_results(tree: ast.Module, rng: random.Random) -> None:
    for function in [n for n in ast.walk(tree) if isinstance(n, ast.FunctionDef)]:
        sharing = (ast.Global, ast.Nonlocal, ast.Try)
        shared = any(isinstance(n, sharing) for n in ast.walk(function))
        for block in [function.body, *blocks(function)]:
            match block[-2:]:
                case [ast.Assign([ast.Name(name)], value), ast.Return(ast.Name(returned))]:
                    if name == returned and not shared:
                        block[-2:] = [ast.Return(value)]


def reordered_assignments(tree: ast.Module, rng: random.Random) -> None:
    for block in blocks(tree):
        for i in range(len(block) - 1):
            match block[i : i + 2]:
                case [ast.Assign([ast.Name(x)], a) as one, ast.Assign([ast.Name(y)], b) as two]:
                    calls = [n for n in (*ast.walk(a), *ast.walk(b)) if isinstance(n, ast.Call)]
                    pure = all(unparse(c.func) in ("len", "np.mean", "np.sum") for c in calls)
                    apart = x not in _names(two) and y not in _names(one)
                    if apart and (pure or not _names(a) or not _names(b)):
                        block[i : i + 2] = [two, one]


def else_dropped_or_added(tree: ast.Module, rng: random.Random) -> None:
    for block in reversed(list(blocks(tree))):
        for i, node in enumerate(block):
            if isinstance(node, ast.If) and isinstance(node.body[-1], ast.Return):
                if node.orelse:
                    block[i + 1 : i + 1], node.orelse = node.orelse, []
                else:
                    node.orelse, block[i + 1 :] = block[i + 1 :], []
                break


def early_continues(tree: ast.Module, rng: random.Random) -> None:
    for node in ast.walk(tree):
        match node:
            case ast.For(body=[*before, ast.If(test, body, [])]):
                skip = ast.If(ast.UnaryOp(ast.Not(), test), [ast.Continue()], [])
                node.body = [*before, skip, *body]


def negated_comparisons(tree: ast.Module, rng: random.Random) -> None:
    for node in ast.walk(tree):
        if isinstance(node, (ast.If, ast.While, ast.IfExp)):
            match node.test:
                case ast.Compare(left, [op], right) if type(op) in OPPOSITES:
                    opposite = ast.Compare(left, [OPPOSITES[type(op)]()], right)
                    node.test = ast.UnaryOp(ast.Not(), opposite)


def other_spellings(tree: ast.Module, rng: random.Random) -> None:
    names = _names(tree)

    class Respell(ast.NodeTransformer):
        def visit(self, node: ast.AST) -> ast.AST:
            match self.generic_visit(node):
                case ast.List([], ast.Load()) if "list" not in names:
                    return ast.Call(ast.Name("list"), [], [])
                case ast.Tuple([], ast.Load()) if "tuple" not in names:
                    return ast.Call(ast.Name("tuple"), [], [])
                case ast.Call(ast.Name("range") as function, [stop], []):
                    return ast.Call(function, [ast.Constant(0), stop], [])
                case ast.Call(ast.Name("range") as function, [ast.Constant(0), stop], []):
                    return ast.Call(function, [stop], [])
                case ast.Slice(None, ast.expr() as stop, None):
                    return ast.Slice(ast.Constant(0), stop, None)
                case ast.Call(ast.Attribute(array, method), args, keywords):
                    is_module = unparse(array).split(".")[0] in ("np", "numpy")
                    if method in REDUCTIONS and "np" in names and not is_module:
                        spelt = ast.Attribute(ast.Name("np"), method)
                        return ast.Call(spelt, [array, *args], keywords)
            return node

    Respell().visit(tree)


def named_steps(tree: ast.Module, rng: random.Random) -> None:
    def change(node: ast.stmt) -> str | None:
        name, value = f"step{node.lineno}", getattr(node, "value", None)
        if rng.random() < 0.4:
            return None
        if isinstance(node, ast.If):
            step, node.test = node.test, ast.Name(name)
        elif isinstance(node, ast.For):
            step, node.iter = node.iter, ast.Name(name)
        elif not isinstance(node, (ast.Assign, ast.Return)):
            return None
        elif isinstance(value, ast.BinOp) and not isinstance(value.left, (ast.Name, ast.Constant)):
            step, value.left = value.left, ast.Name(name)
        elif isinstance(value, ast.Call) and value.args and unparse(value.func).startswith("np."):
            if not isinstance(value.args[0], (ast.BinOp, ast.Call, ast.Compare)):
                return None
            step, value.args[0] = value.args[0], ast.Name(name)
        else:
            return None
        return f"{name} = ({unparse(step)})\n{unparse(node)}"

    rewrite(tree, change)


def leftover_debugging(tree: ast.Module, rng: random.Random) -> None:
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef):
            shown = node.args.args[0].arg if node.args.args else "'here'"
            debug = f"debugging = False\nif debugging:\n print('got', {shown})"
            idle = rng.choice([debug, f"as_given = {shown}", "n_tries = 0\nn_tries += 1"])
            start = int(ast.get_docstring(node) is not None)
            node.body[start:start] = ast.parse(idle).body


UNSEEN: list[Disguise] = [
    inlined_results,
    reordered_assignments,
    else_dropped_or_added,
    early_continues,
    negated_comparisons,
    other_spellings,
    named_steps,
    leftover_debugging,
]
