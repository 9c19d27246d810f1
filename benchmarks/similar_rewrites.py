"""Heavier disguises, which rework the code's structure."""

import ast
import random
import re

from benchmarks.similar_disguises import Disguise, blocks, rewrite

SPELLINGS = {
    r"= \[\]$": "= list()",
    r"range\((len\(\w+\))\)": r"range(0, \1)",
    r"\.append\((\w+)\)": r".extend([\1])",
    r"\b(\w+)\.T\b": r"\1.transpose()",
    r"\*\* 2\b(?!\.)": "** 2.0",
}


def while_loops(tree: ast.Module, rng: random.Random) -> None:
    for block in reversed(list(blocks(tree))):
        for place, node in reversed(list(enumerate(block))):
            if isinstance(node, ast.For) and not node.orelse and rng.random() < 0.5:
                rest, each = f"rest{node.lineno}", ast.unparse(node.target)
                text = (
                    f"{rest} = list({ast.unparse(node.iter)})\nwhile {rest}: {each} = {rest}.pop(0)"
                )
                block[place : place + 1] = start, loop = ast.parse(text).body
                loop.body += node.body  # type: ignore[attr-defined]


def debugging(tree: ast.Module, rng: random.Random) -> None:
    def change(node: ast.stmt) -> str | None:
        if isinstance(node, ast.Assign | ast.AugAssign) and rng.random() < 0.5:
            target = node.targets[0] if isinstance(node, ast.Assign) else node.target
            return f"{ast.unparse(node)}\nprint('now', {ast.unparse(target)})"
        return None

    rewrite(tree, change)


def wrapped_bodies(tree: ast.Module, rng: random.Random) -> None:
    wrappers = ["if True: pass", "try: pass\nexcept KeyboardInterrupt: raise"]
    for node in [node for node in tree.body if isinstance(node, ast.FunctionDef)]:
        wrapper = ast.parse(rng.choice(wrappers)).body[0]
        wrapper.body, node.body = node.body, [wrapper]  # type: ignore[attr-defined]


def helpers(tree: ast.Module, rng: random.Random) -> None:
    """The work moves to another function, which takes its parameters in another order."""
    for node in [node for node in tree.body if isinstance(node, ast.FunctionDef)]:
        names = ", ".join(one.arg for one in reversed(node.args.args))
        text = f"def do_{node.name}({names}): pass\nreturn do_{node.name}({names})"
        helper, call = ast.parse(text).body
        if rng.random() < 0.5:
            helper.body, node.body = node.body, [call]  # type: ignore[attr-defined]
            tree.body.insert(0, helper)


def other_conditions(tree: ast.Module, rng: random.Random) -> None:
    """`a and b` becomes two tests, and an `else` that follows a `return` goes."""
    for block in reversed(list(blocks(tree))):
        for place, node in reversed(list(enumerate(block))):
            match node:
                case ast.If(ast.BoolOp(ast.And(), [first, second]), body, []):
                    block[place] = ast.If(first, [ast.If(second, body, [])], [])
                case ast.If(test, [*_, ast.Return()] as body, [_, *_] as other):
                    block[place : place + 1] = [ast.If(test, body, []), *other]


def other_spellings(tree: ast.Module, rng: random.Random) -> None:
    text = ast.unparse(tree)
    for old, new in SPELLINGS.items():
        text = re.sub(old, new, text, flags=re.MULTILINE)
    tree.body = ast.parse(text).body


# The shortlist was changed after these were first tried, to see through some of them.
REWRITES: list[Disguise] = [
    other_spellings,
    other_conditions,
    while_loops,
    debugging,
    wrapped_bodies,
    helpers,
]
