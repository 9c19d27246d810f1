"""Slips in where a call or a statement stands, and statements that are missing."""

import ast
import re
import textwrap
from collections.abc import Iterator
from itertools import permutations, product

from checks.edits.code import Change, Code, Node, Splice, called, names_in
from checks.edits.expressions import is_value
from checks.edits.lines import BLOCKS

LOOPS = (ast.For, ast.While)


def call_moved(code: Code, node: Node) -> Iterator[Change]:
    """Take a call off its argument, and put it round something else in the same statement."""
    if not (inner := subject(code, node)):
        return
    (start, end), (gap, resume) = code.span(node), code.span(inner)
    opening, closing = code.source[start:gap], code.source[resume:end]

    def wrapped(part: Node, text: str) -> str:
        is_bare = opening.endswith("(") or code.atom(part) == code.text(part)
        return f"{opening}{text if is_bare else f'({text})'}{closing}"

    def changed(whole: Node, splice: Splice) -> str:
        first, last = code.span(whole)
        return code.source[first : splice.start] + splice.text + code.source[splice.end : last]

    outer = code.parent[node]
    while isinstance(outer, ast.expr):
        if is_value(code, outer):
            yield [code.put(outer, wrapped(outer, changed(outer, code.put_node(node, inner))))]
        outer = code.parent[outer]
    for part in code.walk([inner]):
        if part is not inner and is_value(code, part):
            text = changed(inner, code.put(part, wrapped(part, code.text(part))))
            yield [code.put(node, text, loose=code.atom(inner) != code.text(inner))]


def subject(code: Code, node: Node) -> Node | None:
    if isinstance(node, ast.Call) and is_value(code, node):
        parts = [getattr(node.func, "value", None), *node.args[:1]]
        return next((part for part in parts if part and is_value(code, part)), None)
    return None


def statement_moved(code: Code, node: Node) -> Iterator[Change]:
    """Move a statement just before or after its block, into a loop below it, or to the top."""
    if not code.is_step(node) or not code.has_own_lines(node):
        return
    (start, end), parent, block = code.line_span(node), code.parent[node], code.block(node)
    text, removal = textwrap.dedent(code.source[start:end]), code.removal(node)
    if block is getattr(parent, "orelse", None) and len(block) == 1:  # its `else` goes too
        removal = Splice(code.line_span(parent.body[-1]).end, end, "")
    elif len(block) == 1:
        return
    # A block that returns would go round a faulty test if put ahead of it, or into a loop.
    returns = isinstance(node, BLOCKS) and any(isinstance(n, ast.Return) for n in ast.walk(node))
    outer = parent
    while outer is not code.scope[node]:
        if code.is_step(outer):
            yield [removal, code.put_below(outer, text)]
            if not (returns and isinstance(node, LOOPS) and isinstance(outer, ast.If)):
                yield [removal, code.put_above(outer, text)]
        outer = code.parent[outer]
    for other in block:
        if isinstance(other, LOOPS) and other is not node and not returns:
            yield [removal, code.put_above(other.body[0], text)]
            yield [removal, code.put_below(other.body[-1], text)]
        if other.lineno < node.lineno and code.is_step(other):
            yield [removal, code.put_above(other, text)]


def branches_swapped(code: Code, node: Node) -> Iterator[Change]:
    """Swap the branches of a choice by a setting, such as an axis, where `!=` would be a riddle."""
    match node:
        case ast.If(ast.Compare(ast.Name(name), [ast.Eq()], [ast.Constant(int())]), orelse=[_, *_]):
            rest: list[Node] = node.orelse
            blocks = node.body, rest[0].body if code.text(rest[0]).startswith("elif") else rest
            if name in code.parameters(node) and len({code.margin(b[0]) for b in blocks}) == 1:
                one, other = ((code.span(b[0]).start, code.span(b[-1]).end) for b in blocks)
                yield [Splice(*a, code.source[slice(*b)]) for a, b in permutations([one, other])]


def best_not_kept(code: Code, node: Node) -> Iterator[Change]:
    """What a condition compares with is never brought up to date."""
    if isinstance(node, ast.If):
        names = _tested(code, node)[:4]
        sides = (
            [node.test.left, *node.test.comparators] if isinstance(node.test, ast.Compare) else []
        )
        worked_out = [
            code.text(side) for side in sides if isinstance(side, ast.Call | ast.Subscript)
        ]
        bounds = [side.id for side in sides if isinstance(side, ast.Name)]
        for one, other in [*permutations(names, 2), *product(bounds, worked_out)]:
            yield [code.put_below(node.body[-1], f"{one} = {other}")]


def stale_after_loop(code: Code, node: Node) -> Iterator[Change]:
    """Work a value out again below a loop, if it was worked out before the last update."""
    if not isinstance(node, LOOPS) or not code.is_step(node):
        return
    updated = _carried_round(node)
    steps = [s for s in node.body if isinstance(s, ast.Assign) and _targets(s) - updated]
    read_below = names_in(*(step for step in code.block(node) if step.lineno > node.lineno))
    for number, last in enumerate(steps):
        if not _targets(last) & read_below - updated:
            continue
        again, needed = [last], names_in(last.value)
        for step in reversed(steps[:number]):
            if _targets(step) & needed - updated:
                again.insert(0, step)
                needed |= names_in(step.value)
        lines = "\n".join(_without_updating(code, step, updated) for step in again)
        others = [step for step in node.body if step is not last]
        if others and not _targets(last) & (names_in(*others) | updated):
            yield [code.removal(last), code.put_below(node, lines)]
        else:
            yield [code.put_below(node, lines)]


def _targets(step: ast.Assign) -> set[str]:
    return names_in(*step.targets)


def _carried_round(loop: Node) -> set[str]:
    """The variables that one round of a loop works out from their values in the round before."""
    found, made = set[str](), set[str]()
    for step in loop.body:
        if isinstance(step, ast.AugAssign):
            found |= names_in(step.target) - made
        elif isinstance(step, ast.Assign):
            found |= _targets(step) & names_in(step.value) - made
            made |= _targets(step)
    return found


def _without_updating(code: Code, step: ast.Assign, updated: set[str]) -> str:
    parts = map(code.text, getattr(step.targets[0], "elts", step.targets[:1]))
    return f"{', '.join('_' if p in updated else p for p in parts)} = {code.text(step.value)}"


def first_not_kept(code: Code, node: Node) -> Iterator[Change]:
    """Add the value before the first round to a list that a loop adds to after each."""
    if isinstance(node, LOOPS) and code.is_step(node):
        for step in node.body:
            if isinstance(step, ast.Expr) and called(step.value) == "append":
                yield [code.put_above(node, code.text(step))]


def loop_runs_on(code: Code, node: Node) -> Iterator[Change]:
    """Give a loop the `break`, or the step of its counter, that it lacks."""
    lines = ["break"] if isinstance(node, ast.If) else []
    if isinstance(node, ast.While):
        lines = [f"{name} {step}" for name in _tested(code, node) for step in ("+= 1", "-= 1")]
    yield from ([code.put_below(node.body[-1], line)] for line in lines)


def _tested(code: Code, node: Node) -> list[str]:
    return [name for name in code.variables(node) if name in names_in(node.test)]


def return_missing(code: Code, node: Node) -> Iterator[Change]:
    """Add a `return`: at the end, or where a value is printed, dropped or only broken out with."""
    match node:
        case ast.FunctionDef(body=[*_, last]) if not isinstance(last, ast.Return):
            sizes = [f"len({name})" for name in code.parameters(node)]
            for value in ["False", "True", "0", *sizes, *_result_tuples(code, node)]:
                is_stub = isinstance(last, ast.Pass | ast.Raise)
                yield [(code.put if is_stub else code.put_below)(last, f"return {value}")]
        case ast.Expr(ast.Call(args=[*_, shown])) if called(node.value) == "print":
            yield [code.put(node, f"return {code.text(shown)}")]
        case ast.Expr(ast.Call() | ast.Name() | ast.Constant(bool() | int())):
            yield [code.put(node, f"return {code.text(node)}")]
        case ast.Break() | ast.Return(value=None):
            yield from ([code.put(node, f"return {name}")] for name in code.variables(node))


def result_dropped(code: Code, node: Node) -> Iterator[Change]:
    """Keep the result of a line such as `x.reshape(-1)`, which does not change `x`."""
    if isinstance(node, ast.Expr) and called(node.value) not in ("print", "append"):
        for name in filter(names_in(node).__contains__, code.variables(node)):
            yield [code.put(node, f"{name} = {code.text(node)}")]


def _result_tuples(code: Code, function: Node) -> Iterator[str]:
    return (", ".join(pair) for pair in permutations(code.variables(function)[-6:], 2))


def empty_case_missing(code: Code, node: Node) -> Iterator[Change]:
    """Put a guard at the top, in place of any that the student has put too late or misspelt."""
    if isinstance(node, ast.FunctionDef) and (steps := list(filter(code.is_step, node.body))):
        indexed = names_in(*(n.value for n in ast.walk(node) if isinstance(n, ast.Subscript)))
        looped = (names_in(n.iter) for n in ast.walk(node) if isinstance(n, ast.For))
        sequences = indexed.union(*looped)
        for name in filter(sequences.__contains__, code.parameters(node)):
            guards = (n for n in code.walk(steps) if _is_guard(code, n, name))
            removal = [splice for guard in guards for splice in _without_branch(code, guard)][:1]
            for value in ("0", "[]", "False", name):
                guard = code.put_above(steps[0], f"if len({name}) == 0:\n    return {value}")
                yield [guard, *removal]


def _is_guard(code: Code, node: Node, name: str) -> bool:
    test = rf"len\({name}\) *== *0|{name} *(==|is) *(\(\)|\[\]|0|None)|not {name}\b"
    is_branch = isinstance(node, ast.If) and isinstance(node.body[-1], ast.Return)
    return is_branch and bool(re.match(test, code.text(node.test)))


def _without_branch(code: Code, node: Node) -> Iterator[Splice]:
    start, is_elif = code.span(node).start, code.text(node).startswith("elif")
    if not node.orelse:
        first, last = code.line_span(node)
        yield Splice(first - 1, last, "") if is_elif else code.removal(node)
    elif code.text(node.orelse[0]).startswith("elif"):
        yield Splice(start, code.span(node.orelse[0]).start + (0 if is_elif else len("el")), "")
    elif is_elif:
        yield Splice(code.line_span(node).start - 1, code.line_span(node.body[-1]).end, "")
