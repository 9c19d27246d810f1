"""The shapes in some code: what is left of its syntax when the usual disguises are taken off.

Each part of a statement gives several shapes, each a hash of its syntax down to some depth, so a
small change spoils only a few. A variable stands for what it was first given, never for its name.
"""

import ast
import builtins
import warnings
from collections import ChainMap, Counter
from collections.abc import Collection, Iterable
from contextlib import suppress

from courseware.model.statements import UNPARSABLE, WRAPPERS
from courseware.similarity.plain import drop_junk, plain, without_not

DEPTH = 5
Shape = tuple[int, ...]  # a hash for each depth
Lines = tuple[int, int]  # the first and the last, from 1

BUILTINS = frozenset(vars(builtins))
EITHER_WAY_ROUND = {"Eq", "Is", "Add", "Mult", "And", "Or", "BitAnd", "BitOr"}
UNSEEN = (ast.expr_context, ast.operator, ast.unaryop, ast.boolop, ast.cmpop)
LONGEST_LINE, MOST_TRIES = 1000, 60
MOST_PARSED = 1_000_000  # characters, in all the tries at one cell


def shapes(source: str, known: Collection[str]) -> list[tuple[int, Lines]]:
    """The shapes, with their lines. Of unbound names, only Python's and the `known` differ."""
    reader = _Reader(known)
    with warnings.catch_warnings(action="ignore"), suppress(*UNPARSABLE):
        tree = _parsed(WRAPPERS.sub("", source))
        reader.scope(tree, tree.body)
    return reader.found


def _parsed(source: str) -> ast.Module:
    """Whatever can be parsed: a line that stops the rest gets a colon, gives way, or goes."""
    lines = source.replace("\0", "").split("\n")
    lines = [line if len(line) < LONGEST_LINE else "" for line in lines]
    tries = Counter[int]()
    while True:
        try:
            return ast.parse("\n".join(lines))
        except SyntaxError as error:
            if tries.total() > min(MOST_TRIES, MOST_PARSED / len(source)):
                raise
            n = min(error.lineno or 1, len(lines)) - 1
            indent = lines[n].removesuffix(lines[n].lstrip())
            ways = [f"{lines[n].rstrip()}:", f"{indent}pass", f"{indent}if _:", ""]
            lines[n] = ways[min(tries[n], len(ways) - 1)]
            tries[n] += 1


def _shape(label: str, *parts: Shape) -> Shape:
    if not parts:
        return (hash(label),) * DEPTH
    levels = list(zip(*parts))[:-1]
    if label in EITHER_WAY_ROUND:
        levels = [tuple(sorted(level)) for level in levels]
    return (hash(label), *[hash((label, level)) for level in levels])


ANY, PARAMETER = _shape("a variable"), _shape("a parameter")


class _Read(ast.expr):
    """An expression that has been read already, and is needed twice."""

    def __init__(self, shape: Shape) -> None:
        self.shape = shape


class _Reader:
    def __init__(self, known: Collection[str]) -> None:
        self.known, self.found = known, list[tuple[int, Lines]]()
        self.variables = ChainMap[str, Shape]()
        self.modules = {"np", "numpy", "pd", "plt", "math"}
        self.lines, self.in_function = (1, 1), False
        self.stores, self.loads = Counter[str](), set[str]()

    def scope(self, node: ast.AST, body: list[ast.stmt]) -> None:
        outer = self.variables, self.stores, self.loads, self.in_function
        self.variables = self.variables.new_child()
        if not self.in_function:
            if isinstance(node, ast.FunctionDef):
                drop_junk(node)
            names = [name for name in ast.walk(node) if isinstance(name, ast.Name)]
            self.stores = Counter(n.id for n in names if isinstance(n.ctx, ast.Store))
            self.loads = {n.id for n in names if isinstance(n.ctx, ast.Load)}
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            self.in_function = True
            self.parameters(node.args)
        self.block(plain(body), ANY)
        self.variables, self.stores, self.loads, self.in_function = outer

    def parameters(self, arguments: ast.arguments) -> None:
        for one in arguments.posonlyargs + arguments.args + arguments.kwonlyargs:
            self.variables[one.arg] = PARAMETER

    def block(self, body: Iterable[ast.stmt], within: Shape) -> None:
        """Read some statements, noting what each stands under, and what it follows."""
        before = None
        for node in body:
            if shape := self.statement(node):
                self.lines = _header(node)
                self.note("under", within, shape)
                if before:
                    self.note("after", before, shape)
                before = shape

    def statement(self, node: ast.stmt) -> Shape | None:
        """A statement's shape, or None if it does nothing, or only gives a name to a value."""
        self.lines = _header(node)
        match node:
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                self.scope(node, node.body)
            case ast.Import(names=names):
                self.modules.update(one.asname or one.name.partition(".")[0] for one in names)
            case ast.ImportFrom(names=names):
                self.variables.update({one.asname or one.name: _shape(one.name) for one in names})
            case ast.Assign([target], value):
                return self.assignment(target, value)
            case ast.If(test, body, other):  # whose blocks are plain already
                shape = self.note("If", self.expression(test))
                self.block(body, shape)
                self.block(other, _shape("else", shape))
                return shape
            case ast.While(test, body, other):
                shape = self.note("While", self.expression(test))
                self.block(plain(body + other), shape)
                return shape
            case ast.For(target, values, body, other):
                shape = self.loop(target, values)
                self.block(plain(body + other), shape)
                return shape
            case _:
                return self.expression(node.value if isinstance(node, ast.Expr) else node)
        return None

    def assignment(self, target: ast.expr, value: ast.expr) -> Shape | None:
        if isinstance(target, ast.Name) and self.in_function and target.id not in self.loads:
            return None
        shape = self.expression(value)
        if isinstance(target, ast.Name) and self.stores[target.id] == 1:
            self.variables[target.id] = shape
            return None
        self.bind(target, _shape("changing", shape))
        return self.note("=", self.expression(target), shape)

    def loop(self, target: ast.expr, values: ast.expr) -> Shape:
        shape = self.note("each of", self.expression(values))
        self.bind(target, shape, again=True)
        return shape

    def bind(self, target: ast.expr, shape: Shape, again: bool = False) -> None:
        if isinstance(target, ast.Name) and (again or target.id not in self.variables):
            self.variables[target.id] = shape
        for place, part in enumerate(getattr(target, "elts", [])):
            self.bind(part, _shape(f"part {place}", shape), again)

    def expression(self, node: ast.AST) -> Shape:
        read = self.expression
        match node:
            case _Read():
                return node.shape
            case ast.Name(name):
                is_public = name in self.known or name in BUILTINS
                return self.variables.get(name) or (_shape(name) if is_public else ANY)
            case ast.Constant(int(value) | float(value)) if not isinstance(value, bool):
                return _shape(f"the number {hash(value)}")
            case ast.Constant(other):
                return _shape(repr(other))
            case ast.Call(ast.Name("list" | "tuple" | "dict" as kind), [], []):
                return _shape(kind.title())
            case ast.Call(ast.Name("range") as function, [ast.Constant(0), end]):
                return self.call(function, [end], [])
            case ast.Compare() if opposite := without_not(node):
                return self.note("Not", read(opposite))
            case ast.UnaryOp(ast.Not(), operand) if opposite := without_not(operand):
                return read(opposite)
            case ast.Compare(left, [ast.Gt()], [right]):
                return self.note("Lt", read(right), read(left))
            case ast.Compare(left, [operator], [right]):
                return self.note(type(operator).__name__, read(left), read(right))
            case ast.Compare(left, operators, others):
                sides = [_Read(read(side)) for side in (left, *others)]
                links = zip(sides, operators, sides[1:])
                return self.note("And", *(read(ast.Compare(a, [op], [b])) for a, op, b in links))
            case ast.Call(function, arguments, keywords):
                return self.call(function, arguments, keywords)
            case ast.Attribute(owner, name):
                return self.note(name, *self.owner(owner))
            case ast.Lambda(arguments, body):
                self.variables = self.variables.new_child()
                self.parameters(arguments)
                shape, self.variables = self.note("lambda", read(body)), self.variables.parents
                return shape
            case ast.ListComp(item, loops) | ast.GeneratorExp(item, loops):
                parts = [self.loop(one.target, one.iter) for one in loops]
                tests = [read(test) for one in loops for test in one.ifs]
                return self.note("comprehension", read(item), *parts, *tests)
            case ast.Slice(lower, upper, step):
                return self.note(":", *(read(end) if end else ANY for end in (lower, upper, step)))
        children = [child for child in ast.iter_child_nodes(node) if not isinstance(child, UNSEEN)]
        inner = [self.statement(c) if isinstance(c, ast.stmt) else read(c) for c in children]
        return self.note(type(getattr(node, "op", node)).__name__, *filter(None, inner))

    def call(self, function: ast.expr, given: list[ast.expr], named: list[ast.keyword]) -> Shape:
        """A call's shape, which is the same for `x.sum()` and `np.sum(x)`."""
        parts = [self.expression(argument) for argument in given]
        for keyword in sorted(named, key=lambda keyword: keyword.arg or ""):
            parts.append(_shape(f"{keyword.arg}=", self.expression(keyword.value)))
        if isinstance(function, ast.Attribute):
            return self.note(str(hash(function.attr)), *self.owner(function.value), *parts)
        return self.note(str(self.expression(function)[0]), *parts)

    def owner(self, node: ast.expr) -> list[Shape]:
        is_module = isinstance(node, ast.Name) and node.id in self.modules
        return [] if is_module else [self.expression(node)]

    def note(self, label: str, *parts: Shape) -> Shape:
        shape = _shape(label, *parts)
        self.found += [(hashed, self.lines) for hashed in shape[1:]]
        return shape


def _header(node: ast.stmt) -> Lines:
    is_compound = hasattr(node, "body") or isinstance(node, ast.Match)
    return node.lineno, node.lineno if is_compound else node.end_lineno or node.lineno
