"""Change the model answers mechanically, one operator, axis, constant or call at a time.

The mutation libraries work on files and run a test command for each mutant, which would take hours.
"""

import ast
import copy
import tomllib
from functools import cache
from pathlib import Path

import numpy as np

from courseware.examining.tester import run_test
from tests.proof.judge import AUTOMATIC, TooSlow, criterion, namespaces, quietly, run_answer

EQUIVALENT = tomllib.loads((Path(__file__).parents[2] / "proof/equivalent.toml").read_text("utf-8"))
OPERATORS = {
    ast.Add: [ast.Sub],
    ast.Sub: [ast.Add],
    ast.Mult: [ast.Div, ast.Add],
    ast.Div: [ast.Mult, ast.FloorDiv],
    ast.FloorDiv: [ast.Mod],
    ast.Mod: [ast.FloorDiv],
    ast.Pow: [ast.Mult],
    ast.MatMult: [ast.Mult],
    ast.Gt: [ast.GtE, ast.Lt],
    ast.GtE: [ast.Gt, ast.Lt],
    ast.Eq: [ast.NotEq, ast.GtE],
}
NAMES = {"sum": "mean", "mean": "sum", "max": "min", "min": "max", "argmax": "argmin"}
NAMES |= {"std": "var", "ones": "zeros", "zeros": "ones", "hstack": "vstack", "vstack": "hstack"}
NAMES |= {"cumsum": "cumprod", "exp": "exp2", "log": "log2", "sqrt": "abs", "reversed": "list"}
WITHOUT_TRAINING = ("data-matrix", "functions", "start")


def variations(node):
    def changed(**fields):
        return type(node)(**{**vars(node), **fields})

    match node:
        case ast.BinOp() | ast.AugAssign():
            yield from (changed(op=op()) for op in OPERATORS.get(type(node.op), []))
        case ast.Compare(ops=[op]):
            yield from (changed(ops=[new()]) for new in OPERATORS.get(type(op), []))
        case ast.UnaryOp(op=ast.USub()) | ast.Attribute(attr="T"):
            yield node.operand if isinstance(node, ast.UnaryOp) else node.value
        case ast.Constant(value=bool(flag)):
            yield ast.Constant(not flag)
        case ast.Constant(value=int(number)):
            yield from (ast.Constant(number + 1), ast.Constant(number - 1))
        case ast.Constant(value=float(number)):
            yield from (ast.Constant(number * 1.1), ast.Constant(number / 2))
        case ast.Attribute(attr=name) if name in NAMES:
            yield changed(attr=NAMES[name])
        case ast.Name(id=name) if name in NAMES:
            yield changed(id=NAMES[name])
        case ast.Call():
            for keyword in [k for k in node.keywords if k.arg in ("axis", "keepdims")]:
                yield changed(keywords=[k for k in node.keywords if k is not keyword])
            if len(node.args) >= 2:
                yield changed(args=[node.args[1], node.args[0], *node.args[2:]])


def mutants(source):
    """Yield the text around each change, and the whole source less its prints and plots."""
    tree = ast.parse(source)
    tree.body = [node for node in tree.body if not isinstance(node, ast.Expr)]
    original = ast.unparse(tree).split("\n")
    for index, node in enumerate(ast.walk(tree)):
        for variation in variations(node):
            mutant = copy.deepcopy(tree)
            target = list(ast.walk(mutant))[index]
            target.__class__, target.__dict__ = type(variation), dict(vars(variation))
            lines = ast.unparse(mutant).split("\n")
            new, old = next(pair for pair in zip(lines, original) if pair[0] != pair[1])
            words = new.split()
            differ = [a != b for a, b in zip(words, old.split())]
            at = (differ + [True]).index(True)
            yield " ".join(words[max(at - 1, 0) : at + 2]), "\n".join(lines)


def remembering(name):
    """Slow given steps that remember their results, since most mutants leave them unchanged."""
    model, seen = namespaces(name)["end"], {}

    def gradient_descent(objective, gradient, start, step_size, no_of_iterations, print_output):
        probe = start + np.linspace(0, 1, start.size).reshape(start.shape)
        values = (start, objective(probe), gradient(probe), step_size, no_of_iterations)
        key = tuple(np.asarray(value).tobytes() for value in values)
        if key not in seen:
            seen[key] = model["gradient_descent"](
                objective, gradient, start, step_size, no_of_iterations, print_output
            )
        return seen[key]

    return gradient_descent


def is_caught(name, exercise, source, descend):
    def fails(tests, **overrides):
        names = run_answer(name, exercise, source, **overrides)
        return any(not run_test(test, dict(names)).passed for test in tests)

    try:
        with quietly(seconds=10 if exercise.is_function else 120):
            early = [test for test in exercise.tests if criterion(test) in WITHOUT_TRAINING]
            if not early:
                return fails(exercise.tests)
            # These criteria do not look at the training, so try them without it first.
            untrained = fails(early, gradient_descent=lambda f, g, start, *_, **__: (start, [0]))
            return untrained or fails(exercise.tests, gradient_descent=descend)
    except TooSlow:
        return True


@cache
def outcomes(name, exercise_id):
    """Say of each mutant whether it was caught."""
    exercise, descend = AUTOMATIC[name, exercise_id], remembering(name)
    unchanged = ast.unparse(ast.parse(exercise.answer.source))
    assert not is_caught(name, exercise, unchanged, descend), "the model answer itself fails"
    found = {source: text for text, source in mutants(exercise.answer.source)}
    return [(text, is_caught(name, exercise, source, descend)) for source, text in found.items()]


def misses(name, exercise_id):
    """Survivors with no reason on the list, and reasons with no survivor."""
    survivors = {line for line, caught in outcomes(name, exercise_id) if not caught}
    listed = {line for entry in EQUIVALENT.get(exercise_id, []) for line in entry["mutants"]}
    return [f"survives: {line}" for line in sorted(survivors - listed)] + [
        f"listed as equivalent, but does not survive: {line}" for line in sorted(listed - survivors)
    ]
