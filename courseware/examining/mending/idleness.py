"""Find the code that makes no difference to any result: spare guesses, and what a mend disables."""

import ast
import re
from collections import Counter
from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import permutations

from courseware.edits import words
from courseware.edits.code import Code, Node, Splice, called, names_in, spliced
from courseware.edits.expressions import is_value
from courseware.edits.moves import LOOPS, subject
from courseware.edits.repertoire import SIZE
from courseware.examining.mending.bench import Seen
from courseware.examining.mending.cancelling import adds_a_return
from courseware.examining.mending.guide import Guide
from courseware.sandbox.screening import SPOIL

MAX_PARTS = 80
WHOLE_NUMBER = re.compile(r"\d+|\w+\.shape\[\d\]")
FEW_PROBES = 6  # enough, unless the results are such as True and False


def idle_parts(code: Code, guide: Guide) -> list[Node]:
    """The outermost such statements and expressions. The bench must be open."""
    probes = guide.bench.probes
    if not all(guide.expected(probe).is_plain for probe in probes):
        probes = probes[:: max(len(probes) // FEW_PROBES, 1)]
    statements = guide.functions_of(code)
    idle = [s for f in statements if isinstance(f, ast.FunctionDef) for s in _unused(f)]
    passed_over = {node for statement in idle for node in ast.walk(statement)}
    values = (node for node in code.walk(statements) if is_value(code, node))
    parts = [n for n in values if not isinstance(n, ast.Name) and n not in passed_over][:MAX_PARTS]
    spoilt = [spliced(code.source, [code.put(n, f"{SPOIL}({code.text(n)})")]) for n in parts]
    loops = [n for n in code.walk(statements) if isinstance(n, LOOPS) and n not in passed_over]
    parts += loops
    spoilt += [spliced(code.source, [code.put(loop, "pass")]) for loop in loops]
    as_it_is, *rows = guide.bench.run([code.source, *spoilt], probes)
    for part, row in zip(parts, rows) if probes else ():
        idle += [part] * all(a.views == b.views for a, b in zip(row, as_it_is))
    inner = {node for part in idle for node in ast.walk(part) if node is not part}
    return [part for part in idle if part not in inner]


def disabled_parts(code: Code, idle: list[Node], guide: Guide) -> list[Node]:
    """Less a spare size, and those that right answers have too, such as a guard on overflow."""
    idle = [part for part in idle if not SIZE.fullmatch(code.text(part).rpartition("= ")[2])]
    for probe in guide.first_probes if idle else ():
        (own,), sound = guide.trace([code], probe), guide.sound_values(probe)
        idle = [part for part in idle if own.value(part) not in sound]
    return idle


def closes_a_branch(code: Code, original: Code, seen_before: list[Seen], guide: Guide) -> bool:
    """Whether a branch is never taken now, or a new `return` does the job of one that never is."""
    probes = guide.bench.probes
    if not probes or not any(isinstance(node, ast.If) for node in ast.walk(code.tree)):
        return False
    (seen,) = guide.bench.run([code.source], probes, inside=len(probes))
    now, before = list(_untaken(code, seen)), list(_untaken(original, seen_before))
    if adds_a_return(original, code) and any(isinstance(last, ast.Return) for _, last in now):
        return True
    return bool(words.without(*([name for name, _ in some] for some in (now, before))))


def _untaken(code: Code, row: list[Seen]) -> Iterator[tuple[str, Node]]:
    """Each such branch, by a name that an edit elsewhere leaves alone, with its last statement."""
    reached = set[int]().union(*(seen.reached for seen in row))
    for node in ast.walk(code.tree):
        if isinstance(node, ast.If) and node.body[0].lineno not in reached:
            yield ast.dump(node.test), node.body[-1]
        if isinstance(node, ast.If) and node.orelse and not isinstance(node.orelse[0], ast.If):
            if node.orelse[0].lineno not in reached:
                yield "else", node.orelse[-1]


def has_needless_part(code: Code, original: Code, guide: Guide) -> bool:
    """Whether a changed line might have been left or taken out, or a part does nothing."""
    old, new = original.source.split("\n"), code.source.split("\n")
    others = [
        "\n".join([*new[:at], old[start + at - first], *new[at + 1 :]])
        for tag, start, end, first, last in SequenceMatcher(None, old, new).get_opcodes()
        if tag == "replace" and end - start == last - first > 0
        for at in range(first, last)
    ]
    others = [source for source in others if source != original.source]
    for node in code.walk(guide.functions_of(code)):
        is_new = isinstance(node, ast.expr | ast.stmt) and code.text(node) not in original.source
        others += [spliced(code.source, [splice]) for splice in _plainer(code, node, is_new)]
    probes = guide.bench.probes
    as_it_is, *rows = guide.bench.run([code.source, *others], probes)
    alike = (all(a.views == b.views for a, b in zip(row, as_it_is)) for row in rows)
    return bool(probes) and any(alike)


def _plainer(code: Code, node: Node, is_new: bool) -> Iterator[Splice]:
    """What might stand for a node that does nothing, or does its job only by accident."""
    parent, is_whole = code.parent[node], called(node) in ("sum", "mean") and not node.keywords
    if (is_whole or (is_new and called(node) in ("reshape", "reversed"))) and (
        part := subject(code, node)
    ):
        yield code.put_node(node, part)
    elif is_new and isinstance(node, ast.Assign | ast.AugAssign | ast.Expr):
        yield code.removal(node)
    elif is_new and called(node) in ("sqrt", "abs") and code.numpy and len(node.args) == 1:
        yield code.put(node, f"{code.numpy}.array({code.text(node.args[0])})")
    elif is_new and isinstance(node, ast.BinOp):
        for one, other in permutations([node.left, node.right]):
            if WHOLE_NUMBER.fullmatch(code.text(one)):
                yield code.put_node(node, other)
    elif is_new and isinstance(node, ast.Compare) and not isinstance(parent, ast.If | ast.BoolOp):
        yield from (code.put(node, truth) for truth in ("True", "False"))
    elif is_new and getattr(node, "attr", "") == "T" and isinstance(parent, ast.BinOp):
        if not isinstance(parent.op, ast.MatMult):
            yield code.put(node, f"{code.atom(node.value)}.ravel()")


def empty_gestures(code: Code) -> Counter[str]:
    """Statements that do nothing, never run or are overwritten, and tests that say nothing."""
    found: list[Node] = []
    for node in code.walk(code.tree.body):
        match node:
            case ast.Compare(left, _, [right, *_]) if ast.dump(left) == ast.dump(right):
                found.append(node)
            case ast.Pass() | ast.Expr(
                ast.Subscript() | ast.BinOp() | ast.Compare() | ast.Attribute()
            ):
                found.append(node)
            case ast.BoolOp(values=[*_, ast.List([]) | ast.Tuple([])]):
                found.append(node)
            case ast.Assign([ast.Name(name)]) if _is_overwritten(code, node, name):
                found.append(node)
            case ast.Return() | ast.Break() | ast.Continue():
                found += [
                    step
                    for step in code.block(node)
                    if step.lineno > node.lineno and code.is_step(step)
                ]
    return Counter(map(ast.dump, found))


def _is_overwritten(code: Code, step: Node, name: str) -> bool:
    below = (later for later in code.block(step) if later.lineno > step.lineno)
    match next((later for later in below if name in names_in(later)), None):
        case ast.Assign([ast.Name(again)], value):
            return again == name and name not in names_in(value)
    return False


def _unused(function: ast.FunctionDef) -> list[Node]:
    """The statements that lead to nothing which is returned, printed or passed in."""
    statements = [n for n in ast.walk(function) if isinstance(n, ast.stmt) and n is not function]
    needed, used = {argument.arg for argument in function.args.args}, set[Node]()
    while new := [s for s in statements if s not in used and _feeds(s, needed, used)]:
        used.update(new)
        parts = (part for statement in new for part in ast.iter_child_nodes(statement))
        needed |= names_in(*(part for part in parts if not isinstance(part, ast.stmt)))
    return [statement for statement in statements if statement not in used]


def _feeds(statement: Node, needed: set[str], used: set[Node]) -> bool:
    match statement:
        case ast.Assign(targets):
            return bool(names_in(*map(_root, targets)) & needed)
        case ast.AugAssign(target) | ast.Expr(ast.Call(ast.Attribute(target))):
            return bool(names_in(_root(target)) & (needed | words.MODULES))
        case ast.For() | ast.While() | ast.If():
            return not used.isdisjoint(ast.walk(statement))
    return True


def _root(target: Node) -> Node:
    return _root(target.value) if isinstance(target, ast.Subscript | ast.Attribute) else target
