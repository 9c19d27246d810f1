"""Slips within an expression. Each rule gives its likeliest changes of one node first."""

import ast
import re
from collections.abc import Iterator
from itertools import combinations

from checks.edits.code import Code, Node, Splice, called

OPERATORS = {
    **{"+": "- *", "-": "+ /", "*": "/ + @ ** -", "/": "* // -", "//": "% /", "%": "// /"},
    **{"**": "*", "@": "*", "^": "**", "&": "|", "|": "&", "and": "or &", "or": "and |"},
}
COMPARISONS = {
    **{">": ">= < <= ==", ">=": "> < <= ==", "<": "<= > >= ==", "<=": "< > >= =="},
    **{"==": "!= >= <=", "!=": "== > <", "is": "==", "in": "=="},
}
REDUCTIONS = "sum mean average std var max min amax amin argmax argmin norm any all prod".split()
ALONG_AN_AXIS = [*REDUCTIONS, *"sort argsort cumsum concatenate stack append insert delete".split()]
JOINS = ['"left"', '"inner"', '"outer"', '"right"']
# In these, {0} is the value, {1} the same in brackets if need be, and {np} is NumPy.
STEPS = ["{np}.sqrt({0})", "{np}.abs({0})", "{np}.exp({0})", "{np}.log({0})", "{np}.sum({0})"]
STEPS += ["{1}.reshape(-1, 1)", "{1}.ravel()", "{np}.array({0})", "{1} ** 2", "len({0})"]
LAST_STEPS = ["{np}.mean({0})", "{1}.sum(axis=0)", "{1}.sum(axis=1)", "{1}[::-1]", "{1}[0]"]
LAST_STEPS += ["{1}.astype(int)", "1 - {1}"]
SIZE = re.compile(r"len\(\w+\)|\w+\.(?:size|shape\[-?\d\])")


def is_value(code: Code, node: Node) -> bool:
    """Whether it may be a number or an array that the code works with."""
    kinds = (ast.Name, ast.Call, ast.BinOp, ast.Subscript, ast.Compare, ast.UnaryOp, ast.ListComp)
    parent = code.parent[node]
    return (
        (isinstance(node, kinds) or getattr(node, "attr", "") == "T" or is_own_attribute(node))
        and not isinstance(getattr(node, "ctx", None), ast.Store | ast.Del)
        and not isinstance(parent, ast.Expr | ast.Raise)
        and getattr(parent, "func", None) is not node
        and (
            not isinstance(node, ast.Name) or node.id != "self" and node.id in code.variables(node)
        )
    )


def is_own_attribute(node: Node) -> bool:
    return isinstance(node, ast.Attribute) and getattr(node.value, "id", "") == "self"


def is_result(code: Code, node: Node) -> bool:
    """Whether it is what a statement assigns or returns."""
    parent = code.parent[node]
    parent = code.parent[parent] if isinstance(parent, ast.Tuple) else parent
    return is_value(code, node) and isinstance(parent, ast.Assign | ast.AugAssign | ast.Return)


def is_outcome(code: Code, node: Node) -> bool:
    """Whether it is what a statement assigns, returns or adds to a list."""
    parent = code.parent[node]
    is_item = called(parent) == "append" or getattr(parent, "elt", None) is node
    return is_result(code, node) or (is_item and is_value(code, node))


def operator(code: Code, node: Node) -> Iterator[Splice]:
    match node:
        case ast.BinOp(left, _, right) | ast.AugAssign(left, _, right):
            yield from _symbols(code, left, right, r"[-+*/%@^&|]+", OPERATORS)
        case ast.BoolOp(values=[left, right, *_]):
            yield from _symbols(code, left, right, r"and|or", OPERATORS)


def comparison(code: Code, node: Node) -> Iterator[Splice]:
    if isinstance(node, ast.Compare):
        for left, right in zip([node.left, *node.comparators], node.comparators):
            yield from _symbols(code, left, right, r"[<>=!]+|\w[\w ]*\w", COMPARISONS)


def _symbols(
    code: Code, left: Node, right: Node, pattern: str, others: dict[str, str]
) -> Iterator[Splice]:
    between = re.compile(rf"#.*|{pattern}")
    for found in between.finditer(code.source, code.span(left).end, code.span(right).start):
        yield from (Splice(*found.span(), new) for new in others.get(found[0], "").split())


def constant(code: Code, node: Node) -> Iterator[Splice]:
    others: list[object] = []
    match node:
        case ast.Constant(bool(flag)):
            others = [not flag]
        case ast.Constant(int(number)) if number < 10**9:
            others = [number + 1, number - 1, 0, 1, -1, 2, -2, *([0.5] if number < 2 else [])]
        case ast.Constant(float(number)):
            others = [float(f"{number * 1.1:.6g}") or 1.0, number / 2, 0, 1, 0.5]
        case ast.UnaryOp(ast.USub(), ast.Constant(int())):
            others = [0]
    if isinstance(code.parent[node], ast.UnaryOp):  # it has its sign already
        others = [new for new in others if not str(new).startswith("-")]
    elif others and isinstance(code.parent[node], ast.arguments):
        others.append(None)
    elif others and isinstance(code.parent[node], ast.Assign | ast.Tuple):  # the best so far
        others += ['float("inf")', '-float("inf")']
    yield from (code.put(node, str(new), loose=str(new).startswith("-")) for new in others)


def mark_dropped(code: Code, node: Node) -> Iterator[Splice]:
    match node:
        case ast.UnaryOp(operand=inner) | ast.Attribute(inner, "T", ast.Load()):
            yield code.put_node(node, inner)


def sign(code: Code, node: Node) -> Iterator[Splice]:
    parent = code.parent[node]
    if isinstance(node, ast.UnaryOp):
        yield from mark_dropped(code, node)
    elif is_value(code, node) and not isinstance(
        parent, ast.Attribute | ast.Subscript | ast.Compare
    ):
        is_an_option = isinstance(parent, ast.Call) and node in parent.args[1:]
        if not is_an_option or called(parent) == "logaddexp":
            yield code.put(node, f"-{code.atom(node)}", loose=True)


def transpose(code: Code, node: Node) -> Iterator[Splice]:
    if isinstance(node, ast.Attribute):
        yield from mark_dropped(code, node)
    elif is_value(code, node):
        yield code.put(node, f"{code.atom(node)}.T")


def axis(code: Code, node: Node) -> Iterator[Splice]:
    if isinstance(node, ast.keyword) and node.arg == "axis":
        others = ["0", "1", "2", "-1", "None", *{"axis"}.intersection(code.variables(node))]
        yield from (code.put(node.value, other) for other in others)
    elif called(node) in ALONG_AN_AXIS or called(node) in code.known:
        others = ["0", "1", "2", *{"axis"}.intersection(code.variables(node))]
        for other in others:
            yield from _keyword_added(code, node, "axis", other)
    elif isinstance(node, ast.Subscript) and not isinstance(node.slice, ast.Tuple):
        yield code.put(node.slice, f":, {code.text(node.slice)}")


def keepdims(code: Code, node: Node) -> Iterator[Splice]:
    if isinstance(node, ast.keyword) and node.arg == "keepdims":
        yield from constant(code, node.value)
    elif called(node) in REDUCTIONS:
        yield from _keyword_added(code, node, "keepdims", "True")
        for axis in ["axis"] if "axis" in code.variables(node) else ["0", "1"]:
            if not node.keywords:
                yield from _keyword_added(code, node, "axis", f"{axis}, keepdims=True")


def table_option(code: Code, node: Node) -> Iterator[Splice]:
    """The order in which pandas sorts, or the rows that it keeps in a merge."""
    if called(node) in ("sort_values", "sort_index", "rank"):
        yield from _keyword_added(code, node, "ascending", "False")
    elif called(node) in ("merge", "join"):
        for how in JOINS:
            yield from _keyword_added(code, node, "how", how)
    elif isinstance(node, ast.keyword) and node.arg == "how":
        yield from (code.put(node.value, how) for how in JOINS)


def _keyword_added(code: Code, call: ast.Call, name: str, value: str) -> Iterator[Splice]:
    if all(keyword.arg != name for keyword in call.keywords):
        ends = code.span(call).end - 1
        ends_open = code.source[:ends].rstrip().endswith(("(", ","))
        if not any(isinstance(argument, ast.GeneratorExp) for argument in call.args):
            yield Splice(ends, ends, f"{'' if ends_open else ', '}{name}={value}")


def keyword_dropped(code: Code, node: Node) -> Iterator[Splice]:
    for keyword in node.keywords if isinstance(node, ast.Call) else ():
        start, end = code.span(keyword)
        before, after = code.source[:start].rstrip(), code.source[end:].lstrip()
        if before.endswith(","):
            yield Splice(len(before) - 1, end, "")
        else:
            yield Splice(start, len(code.source) - len(after.removeprefix(",").lstrip(" ")), "")


def call_dropped(code: Code, node: Node) -> Iterator[Splice]:
    if isinstance(node, ast.Call) and is_value(code, node):
        inner = [getattr(node.func, "value", None), *node.args[:2]]
        yield from (code.put_node(node, part) for part in inner if part and is_value(code, part))


def part_dropped(code: Code, node: Node) -> Iterator[Splice]:
    match node:
        case ast.BinOp(left, _, right) | ast.IfExp(_, left, right) | ast.BoolOp(_, [left, right]):
            yield from (code.put_node(node, left), code.put_node(node, right))
        case ast.Subscript(value=whole, ctx=ast.Load()):
            yield code.put_node(node, whole)
        case ast.Slice(lower, upper, step):
            yield from (code.put(bound, "") for bound in (lower, upper, step) if bound)


def arguments_swapped(code: Code, node: Node) -> Iterator[Splice]:
    if isinstance(node, ast.Call):
        yield from _swaps(code, node.args)


def order(code: Code, node: Node) -> Iterator[Splice]:
    yield from arguments_swapped(code, node)
    match node:
        case ast.Tuple(items) | ast.List(items) | ast.FunctionDef(args=ast.arguments(args=items)):
            yield from _swaps(code, items)
        case ast.BinOp(left, ast.Sub() | ast.Div() | ast.MatMult() | ast.Pow() | ast.Add(), right):
            yield code.swap(left, right, code.atom)
        case ast.IfExp(_, left, right):
            yield code.swap(left, right, code.text)


def _swaps(code: Code, items: list[Node]) -> Iterator[Splice]:
    return (code.swap(*pair, code.text) for pair in combinations(items[:6], 2))


def brackets(code: Code, node: Node) -> Iterator[Splice]:
    """Mend brackets that are missing, misplaced or of the wrong sort."""
    if isinstance(node, ast.BinOp):
        last, first = node.left, node.right
        while isinstance(last, ast.BinOp):  # a / b + c for a / (b + c)
            start, end = code.span(last := last.right).start, code.span(node).end
            yield Splice(start, end, f"({code.source[start:end]})")
        while isinstance(first, ast.BinOp):  # a - b / c for (a - b) / c
            start, end = code.span(node).start, code.span(first := first.left).end
            yield Splice(start, end, f"({code.source[start:end]})")
        if isinstance(node.left, ast.Call) and len(node.left.args) == 1:  # f(a) * b for f(a * b)
            (inner,), (_, gap), (_, end) = node.left.args, code.span(node.left), code.span(node)
            start, resume = code.span(inner)
            yield Splice(
                start, end, code.atom(inner) + code.source[gap:end] + code.source[resume:gap]
            )
    elif isinstance(node, ast.Call):
        function, inside = code.text(node.func), ", ".join(map(code.text, node.args))
        if not node.keywords:
            yield code.put(node, f"{function}[{inside}]" if inside else function)
        if len(node.args) > 1:  # zeros(a, b) for zeros((a, b))
            start, end = code.span(node.args[0]).start, code.span(node.args[1]).end
            yield Splice(start, end, f"({code.source[start:end]})")
    elif isinstance(node, ast.Attribute) and node.attr in [*REDUCTIONS, "copy", "transpose"]:
        if not isinstance(code.parent[node], ast.Call) or code.parent[node].func is not node:
            yield code.put(node, f"{code.text(node)}()")


def out_by_one(code: Code, node: Node) -> Iterator[Splice]:
    is_number = isinstance(getattr(node, "operand", None), ast.Constant)
    if is_value(code, node) and not (is_number or isinstance(code.parent[node], ast.Attribute)):
        yield from (code.put(node, f"{code.text(node)} {one}", True) for one in ("+ 1", "- 1"))


def factor(code: Code, node: Node) -> Iterator[Splice]:
    """Give a term the factor or divisor that it lacks: 2, a size, or both."""
    parent = code.parent[node]
    is_added = _is_a(parent, ast.Add, ast.Sub) and not _is_a(node, ast.Add, ast.Sub)
    is_argument = isinstance(parent, ast.Call) and _is_a(node, ast.Mult, ast.Div)
    is_copy = isinstance(node, ast.Name) and isinstance(parent, ast.Assign)
    is_term = is_added or is_argument or is_outcome(code, node)
    if is_value(code, node) and is_term and not is_copy:
        binds_tightly = _is_a(node, ast.Mult, ast.Div, ast.MatMult, ast.Pow)
        is_negative = isinstance(getattr(node, "op", None), ast.USub)
        text = code.text(node) if binds_tightly or is_negative else code.atom(node)
        sizes = _sizes(code, node)
        for one in [*sizes, "2", *(f"2 * {size}" for size in sizes)]:
            yield code.put(node, f"{text} / ({one})" if " " in one else f"{text} / {one}")
            yield code.put(node, f"{one} * {code.atom(node) if is_negative else text}")


def _is_a(node: Node, *operators: type) -> bool:
    return isinstance(node, ast.BinOp) and isinstance(node.op, operators)


def _sizes(code: Code, node: Node) -> list[str]:
    """The variables above a node that hold a size, and the lengths of the first parameters."""
    steps = (s for s in code.scope[node].body if isinstance(s, ast.Assign))
    named = [
        code.text(step.targets[0])
        for step in steps
        if step.lineno < node.lineno and SIZE.fullmatch(code.text(step.value))
    ]
    return [*named[:2], *(f"len({name})" for name in code.parameters(node)[:3])]


def last_step(code: Code, node: Node) -> Iterator[Splice]:
    if is_result(code, node):
        steps = ["{1}.copy()", "{1}.astype(float)", *STEPS, *LAST_STEPS]
        for name in code.parameters(node):
            steps.append(f"{name}[{{0}}]")
        yield from _steps(code, node, steps)


def inner_step(code: Code, node: Node) -> Iterator[Splice]:
    if is_value(code, node):
        yield from _steps(code, node, STEPS)


def _steps(code: Code, node: Node, steps: list[str]) -> Iterator[Splice]:
    text, atom = code.text(node), code.atom(node)
    for step in steps:
        if code.numpy or "{np}" not in step:
            is_loose = bool(re.search(r" [-*/]+ ", step))
            yield code.put(node, step.format(text, atom, np=code.numpy), is_loose)
