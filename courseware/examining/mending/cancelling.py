"""Find the versions that make up for a mistake somewhere else, instead of correcting it."""

import ast
import builtins
from collections import Counter
from collections.abc import Callable, Collection
from typing import NamedTuple

from courseware.edits import words
from courseware.edits.borrowing import Traced
from courseware.edits.code import Code, Node, names_in
from courseware.edits.expressions import is_result
from courseware.edits.repertoire import SIZE
from courseware.examining.mending.guide import Guide

MOST_REMOVED = 8  # words


class Effect(NamedTuple):
    """What a version does to the values that the student's code came by on its way."""

    spoils: bool = False  # one that most right answers have is lost
    is_strange: bool = False  # a changed line gives one that no right answer has
    builds_on_error: bool = False  # an added step starts from such a one, or gives it
    misnames: int = 0  # variables that held what right answers call by their name, and no longer do


def effects(original: Code, codes: list[Code], guide: Guide) -> list[Effect]:
    found = [Effect()] * len(codes)
    for probe in guide.first_probes:
        old, *new = guide.trace([original, *codes], probe)
        result = guide.expected(probe).views[0]
        sound = guide.sound_values(probe) & old.settled_values
        if result in old.values.values():
            sound = set()  # only what comes after the result is wrong
        right = {*guide.values(probe), result}
        familiar = right | set(old.values.values())
        apt = guide.named_values(probe)
        found = [
            Effect(
                before.spoils or not sound <= set(one.values.values()),
                before.is_strange or not _reassigned(original, one) <= familiar,
                before.builds_on_error
                or not _round_added_steps(original, one) <= right
                or _broadcasts(original, one, right),
                before.misnames + len(_aptly_named(old, apt) - _aptly_named(one, apt)),
            )
            for before, one in zip(found, new)
        ]
    return found


def _aptly_named(traced: Traced, apt: set[tuple[str, int]]) -> set[str]:
    return {name for name, _ in traced.named_values & apt}


def _reassigned(original: Code, mended: Traced) -> set[int]:
    """The values of the assignments that have changed, unless they are too plain to recognise."""
    old = {ast.dump(node) for node in ast.walk(original.tree) if isinstance(node, ast.Assign)}
    steps = (step for function in mended.code.functions.values() for step in function.body)
    changed = (s for s in steps if isinstance(s, ast.Assign) and ast.dump(s) not in old)
    parts = (part for step in changed for part in getattr(step.value, "elts", [step.value]))
    return {value for part in parts if (value := mended.value(part) or 0) > 0}


def _round_added_steps(original: Code, mended: Traced) -> set[int]:
    """What goes into each operation that is new, and what comes out, unless it only reshapes."""
    old, new = words.words(original.tree), words.words(mended.code.tree)
    brought = set(words.without(new, old)) if len(new) > len(old) else set()
    known, found = set(map(ast.dump, ast.walk(original.tree))), set[int]()
    for node in ast.walk(mended.code.tree):
        going_in = {mended.value(part) for part in _operands(node)} - {None}
        if going_in and words.words(node)[-1] in brought and ast.dump(node) not in known:
            if changed := going_in - {mended.value(node)}:
                found.update(value or 0 for value in (*changed, mended.value(node)))
    return {value for value in found if value > 0}


def _operands(node: Node) -> list[Node]:
    """Of the operations that can undo another: arithmetic, a transpose and a reversal."""
    match node:
        case ast.BinOp(left, _, right):
            return [left, right]
        case ast.UnaryOp(operand=part) | ast.Attribute(part, "T"):
            return [part]
        case ast.Subscript(part, ast.Slice(step=ast.UnaryOp())):
            return [part]
    return []


def _broadcasts(original: Code, mended: Traced, right: set[int]) -> bool:
    """Whether a new axis makes two right values combine into one that no right answer has."""
    brought = words.without(words.words(mended.code.tree), words.words(original.tree))
    adds_an_axis = not {"reshape", "None", "newaxis"}.isdisjoint(brought)
    adds_an_axis |= mended.code.source.count("keepdims") > original.source.count("keepdims")
    for node in ast.walk(mended.code.tree) if adds_an_axis else ():
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add | ast.Sub):
            *going_in, out = (mended.value(part) or 0 for part in (node.left, node.right, node))
            if min(*going_in, out) > 0 and right.issuperset(going_in) and out not in right:
                return True
    return False


def keeps_a_fixed_number(original: Code, code: Code, vocabulary: Collection[str]) -> bool:
    """Whether a line that it changes still holds a size or a bound that no right answer has."""
    changed = set(code.lines) - set(original.lines)
    return any(
        type(node.value) is int and node.value > 2 and str(node.value) not in vocabulary
        for node in ast.walk(code.tree)
        if isinstance(node, ast.Constant) and code.lines[node.lineno - 1] in changed
    )


def goes_round(original: Code, code: Code) -> bool:
    """Whether it adds a `return` or a reversal, or drops an update, a passage or a step."""
    old, new = words.words(original.tree), words.words(code.tree)
    is_shorter = words.added(new, old) > MOST_REMOVED or bool(_updates(original) - _updates(code))
    adds = "reversed" in words.without(new, old) or adds_a_return(original, code)
    return is_shorter or adds or drops_a_step(original, code)


def adds_a_return(original: Code, code: Code) -> bool:
    old, new = (sum(isinstance(n, ast.Return) for n in ast.walk(c.tree)) for c in (original, code))
    return new > old


def drops_a_step(original: Code, code: Code) -> bool:
    """Whether a call of one of the notebook's functions has gone, with no other in its place."""

    def steps(code: Code) -> int:
        calls = (node.func for node in ast.walk(code.tree) if isinstance(node, ast.Call))
        return sum(isinstance(f, ast.Name) and not hasattr(builtins, f.id) for f in calls)

    return steps(code) < steps(original)


def turns_a_result(original: Code, code: Code) -> bool:
    """Whether it transposes what a line or a call gives, instead of making it rightly."""

    def turned(code: Code) -> int:
        nodes: list[Node] = [n for n in ast.walk(code.tree) if getattr(n, "attr", "") == "T"]
        return sum(is_result(code, node) or isinstance(node.value, ast.Call) for node in nodes)

    return turned(code) > turned(original)


def empties_a_variable(original: Code, code: Code) -> bool:
    """Whether one that was worked out is now a bare copy or a fixed number, under its old name."""
    lost = _assigned(original, _is_worked_out) - _assigned(code, _is_worked_out)
    copies = _assigned(code, _is_copy) - _assigned(original, _is_copy)
    names = (node for node in ast.walk(code.tree) if isinstance(node, ast.Name))
    stores = Counter(name.id for name in names if isinstance(name.ctx, ast.Store))
    fixed = {name for name in _assigned(code, _is_number) if stores[name] == 1}
    counters = _updates(original) - _updates(code)
    stopped = counters & (_assigned(code, _is_number) - _assigned(original, _is_number))
    return bool(stopped) or not lost.keys().isdisjoint([*copies, *fixed])


def sizes_altered(original: Code, code: Code) -> int:
    """How many variables held a size, such as `len(x)`, and now hold a sum with one."""
    lost = _assigned(original, _is_size) - _assigned(code, _is_size)
    return (lost & _assigned(code, lambda value: isinstance(value, ast.BinOp))).total()


def _is_size(value: Node) -> bool:
    return isinstance(value, ast.Call | ast.Subscript | ast.Attribute) and bool(
        SIZE.fullmatch(ast.unparse(value))
    )


def _updates(code: Code) -> Counter[str]:
    found: Counter[str] = Counter()
    for node in ast.walk(code.tree):
        match node:
            case ast.AugAssign(ast.Name(name)):
                found[name] += 1
            case ast.Assign([ast.Name(name)], value):
                found[name] += name in names_in(value)
    return found


def _assigned(code: Code, holds: Callable[[Node], bool]) -> Counter[str]:
    steps = (node for node in ast.walk(code.tree) if isinstance(node, ast.Assign))
    return Counter(ast.unparse(step.targets[0]) for step in steps if holds(step.value))


def _is_worked_out(value: Node) -> bool:
    """A variable with a stray `+ 1` is hardly that."""
    if isinstance(value, ast.BinOp):
        return not (_is_copy(value.left) and _is_number(value.right))
    return isinstance(value, ast.Call | ast.Subscript | ast.Attribute)


def _is_copy(value: Node) -> bool:
    return isinstance(value, ast.Name)


def _is_number(value: Node) -> bool:
    return isinstance(getattr(value, "operand", value), ast.Constant)
