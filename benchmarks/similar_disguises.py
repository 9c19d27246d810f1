"""Ways to disguise a copy of some code. Each changes a syntax tree in place."""

import ast
import builtins
import random
from collections.abc import Callable, Collection, Iterator

Disguise = Callable[[ast.Module, random.Random], None]
WORDS = "value item result total current temp entry output data element acc found each part".split()
REMARKS = ["work it out", "main step", "now go through them", "give back the answer", "as taught"]
MIRRORS = {ast.Lt: ast.Gt, ast.Gt: ast.Lt, ast.LtE: ast.GtE, ast.GtE: ast.LtE}


def disguised(source: str, ways: list[Disguise], keep: Collection[str], rng: random.Random) -> str:
    """Whatever the ways, it gets new names but for `keep`, a new layout and new comments."""
    try:
        tree = ast.parse(source)
    except SyntaxError:
        return source
    for way in ways:
        way(tree, rng)
        tree = ast.parse(ast.unparse(ast.fix_missing_locations(tree)))
    _rename(tree, keep, rng)
    lines = ast.unparse(tree).split("\n")
    is_plain = '"""' not in source and "'''" not in source
    for number in range(len(lines)):
        remark = rng.choice(REMARKS)
        if is_plain and rng.random() < 0.2:
            lines[number] += f"  # {remark}"
    return "\n".join(lines)


def _rename(tree: ast.Module, keep: Collection[str], rng: random.Random) -> None:
    nodes = list(ast.walk(tree))
    own = {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
    own |= {n.arg for n in nodes if isinstance(n, ast.arg)}
    own |= {n.name for n in nodes if isinstance(n, ast.FunctionDef)}
    free = sorted(own - {*keep, *vars(builtins)})
    new = {name: f"{rng.choice(WORDS)}_{n}" for n, name in enumerate(free)}
    for node in nodes:
        for field in ("id", "name", "arg" if isinstance(node, ast.arg) else ""):
            if getattr(node, field, None) in new:
                setattr(node, field, new[getattr(node, field)])


def blocks(tree: ast.AST) -> Iterator[list[ast.stmt]]:
    for node in list(ast.walk(tree))[1:]:
        for block in (getattr(node, "body", None), getattr(node, "orelse", None)):
            if isinstance(block, list) and block:
                yield block


def rewrite(tree: ast.AST, change: Callable[[ast.stmt], str | None]) -> None:
    """Replace each statement for which `change` gives some code, the innermost first."""
    for block in reversed(list(blocks(tree))):
        texts = [change(node) for node in block]
        block[:] = [n for old, t in zip(block, texts) for n in (ast.parse(t).body if t else [old])]


def docstrings(tree: ast.Module, rng: random.Random) -> None:
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef):
            words = ast.Expr(ast.Constant(" ".join(rng.sample(WORDS, 5))))
            node.body[: ast.get_docstring(node) is not None] = [words]


def idle_statements(tree: ast.Module, rng: random.Random) -> None:
    idle = ["unused = 0", "pass", "spare = []", "assert True", "if False:\n print(1)", "len('')"]

    def after_an_idle_one(node: ast.AST) -> str:
        padded = f"{rng.choice(idle)}\n{ast.unparse(node)}"
        return padded if rng.random() < 0.35 else ""

    rewrite(tree, after_an_idle_one)


def reversed_comparisons(tree: ast.Module, rng: random.Random) -> None:
    for node in ast.walk(tree):
        match node:
            case ast.Compare(left, [op], [right]) if type(op) in (*MIRRORS, ast.Eq, ast.NotEq):
                node.left, node.comparators = right, [left]
                node.ops = [MIRRORS.get(type(op), type(op))()]


def named_results(tree: ast.Module, rng: random.Random) -> None:
    def change(node: ast.stmt) -> str | None:
        if isinstance(node, ast.Return) and node.value:
            name = f"answer{node.lineno}"
            return f"{name} = {ast.unparse(node.value)}\nreturn {name}"
        return None

    rewrite(tree, change)


def updates_written_out(tree: ast.Module, rng: random.Random) -> None:
    def change(node: ast.stmt) -> str | None:
        if isinstance(node, ast.AugAssign):
            value = ast.BinOp(node.target, node.op, node.value)
            return f"{ast.unparse(node.target)} = {ast.unparse(value)}"
        return None

    rewrite(tree, change)


def swapped_branches(tree: ast.Module, rng: random.Random) -> None:
    for node in ast.walk(tree):
        if isinstance(node, ast.If) and node.orelse:
            node.test = ast.UnaryOp(ast.Not(), node.test)
            node.body, node.orelse = node.orelse, node.body


# The constants of the shortlist were chosen with these, on seeds below 100.
TUNED: list[Disguise] = [
    docstrings,
    named_results,
    updates_written_out,
    swapped_branches,
    reversed_comparisons,
    idle_statements,
]
