"""Further disguises. The shortlist was changed after they were first tried."""

import ast
import random

from benchmarks.similar_disguises import Disguise, blocks, rewrite


def _functions(tree: ast.Module) -> list[ast.FunctionDef]:
    return [node for node in tree.body if isinstance(node, ast.FunctionDef)]


def _names(node: ast.AST) -> set[str]:
    return {one.id for one in ast.walk(node) if isinstance(one, ast.Name)}


def reordered(tree: ast.Module, rng: random.Random) -> None:
    """Functions, and assignments that have no name in common, change places."""
    if len(_functions(tree)) == len(tree.body):
        rng.shuffle(tree.body)
    for block in blocks(tree):
        for n in range(len(block) - 1):
            first, second = block[n : n + 2]
            if type(first) is type(second) is ast.Assign and not _names(first) & _names(second):
                block[n : n + 2] = second, first


def named_conditions(tree: ast.Module, rng: random.Random) -> None:
    def change(node: ast.stmt) -> str | None:
        if not isinstance(node, ast.If) or rng.random() < 0.5:
            return None
        test, node.test = node.test, ast.Name(f"flag{node.lineno}")
        return f"flag{node.lineno} = {ast.unparse(test)}\n{ast.unparse(node)}"

    rewrite(tree, change)


def aliases(tree: ast.Module, rng: random.Random) -> None:
    """Each parameter gets a type, and is at once given another name."""
    for function in _functions(tree):
        for one in function.args.args:
            function.body.insert(0, ast.parse(f"{one.arg} = given_{one.arg}").body[0])
            one.arg, one.annotation = f"given_{one.arg}", ast.Name("object")


def counters(tree: ast.Module, rng: random.Random) -> None:
    """Junk that is not plainly idle, since it is read as well as written."""
    for function in _functions(tree):
        for loop in [node for node in ast.walk(function) if isinstance(node, ast.For | ast.While)]:
            loop.body.insert(rng.randrange(len(loop.body)), ast.parse("steps += 1").body[0])
        function.body[:0] = ast.parse("steps = 0\nif steps < 0: raise ValueError(steps)").body


def padding(tree: ast.Module, rng: random.Random) -> None:
    n = rng.randrange(2, 99)
    text = f"def spare(a, b):\n for k in sorted(a)[:{n}]: b[k % {n}] = abs(k)\n return max(b), {n}"
    tree.body += ast.parse(text).body


def conditional_expressions(tree: ast.Module, rng: random.Random) -> None:
    def change(node: ast.stmt) -> str | None:
        match node:
            case ast.If(test, [ast.Return(ast.expr() as one)], [ast.Return(ast.expr() as other)]):
                return f"return {ast.unparse(ast.IfExp(test, one, other))}"
        return None

    rewrite(tree, change)


def early_continues(tree: ast.Module, rng: random.Random) -> None:
    for loop in [node for node in ast.walk(tree) if isinstance(node, ast.For)]:
        match loop.body[-1]:
            case ast.If(test, body, []) if rng.random() < 0.5:
                loop.body[-1:] = [ast.If(ast.UnaryOp(ast.Not(), test), [ast.Continue()], []), *body]


REWORKINGS: list[Disguise] = [
    conditional_expressions,
    early_continues,
    reordered,
    named_conditions,
    aliases,
    counters,
    padding,
]
