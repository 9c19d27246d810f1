"""A cell's text together with its syntax tree."""

import ast
import re
import textwrap
import warnings
from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import accumulate
from typing import Any, NamedTuple

UNPARSABLE = (SyntaxError, ValueError, RecursionError, MemoryError)
MAGIC = re.compile(r"(?m)^([ \t]*)((?:%%?|!)[a-z].*)")
ATOMS = (ast.Name, ast.Constant, ast.Call, ast.Attribute, ast.Subscript, ast.List, ast.ListComp)
OPERATIONS = (ast.BinOp, ast.AugAssign, ast.Compare, ast.Call, ast.Subscript, ast.For, ast.ListComp)
DECLARATIONS = (ast.FunctionDef, ast.ClassDef, ast.Import, ast.ImportFrom)
Node = Any  # of the syntax tree, with a position


class Splice(NamedTuple):
    start: int
    end: int
    text: str


class Span(NamedTuple):
    start: int
    end: int


Change = list[Splice]
Rule = Callable[["Code", Node], Iterator[Splice]]


def syntax_error(source: str) -> SyntaxError | None:
    try:
        _compiled(source)
    except UNPARSABLE as error:
        return error if isinstance(error, SyntaxError) else SyntaxError()
    return None


def _compiled(source: str, flags: int = 0) -> Any:
    python = MAGIC.sub(lambda line: line[1] + "()".ljust(len(line[2].encode())), source)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return compile(python, "<cell>", "exec", flags)


def spliced(source: str, splices: Iterable[Splice]) -> str:
    for start, end, text in sorted(splices, reverse=True):
        source = source[:start] + text + source[end:]
    return source


def names_in(*nodes: ast.AST) -> set[str]:
    return {part.id for node in nodes for part in ast.walk(node) if isinstance(part, ast.Name)}


def called(node: Node) -> str:
    """The last word of what a call calls."""
    function = getattr(node, "func", None)
    return getattr(function, "attr", None) or getattr(function, "id", "")


class Code:
    """Some code and its syntax. A *scope* is a function, or all the statements outside any."""

    def __init__(self, source: str, known: Collection[str] = (), inputs: Iterable[str] = ()):
        """Parse it. `known` has the names that other cells bind, and `inputs` those of data."""
        self.source, self.lines, self._inputs = source, source.split("\n"), sorted(inputs)
        self.tree: ast.Module = _compiled(source, ast.PyCF_ONLY_AST)
        self.starts = [0, *accumulate(len(line) + 1 for line in self.lines)]
        self.parent: dict[Node, Node] = {}
        self.scope: dict[Node, Node] = {self.tree: self.tree}
        for node in ast.walk(self.tree):
            for child in ast.iter_child_nodes(node):
                opens = self.scope[node] is self.tree and isinstance(child, ast.FunctionDef)
                self.parent[child], self.scope[child] = node, child if opens else self.scope[node]
        self.functions = {s.name: s for s in self.scope.values() if isinstance(s, ast.FunctionDef)}
        self._variables = {scope: _bound_in(scope) for scope in set(self.scope.values())}
        steps = (s for s in self.tree.body if not isinstance(s, DECLARATIONS))
        bound = [*self._inputs, *(name for step in steps for name in _bound_in(step))]
        self._variables[self.tree] = list(dict.fromkeys(bound))
        self._counters: dict[Node, list[str]] = {}
        self.known = sorted(set(known).union(*map(self._offers, self.tree.body)))
        self.numpy = next((alias for alias in ("np", "numpy") if alias in self.known), "")

    def walk(self, statements: Iterable[ast.AST]) -> list[Node]:
        """The nodes that can be edited, from top to bottom."""
        found, waiting = [], list(statements)
        while waiting:
            node: Node = waiting.pop()
            if isinstance(node, ast.FormattedValue):
                # Before Python 3.12, some places within f-strings are given wrongly.
                if self.text(node.value).replace(" ", "") == ast.unparse(node.value).replace(
                    " ", ""
                ):
                    waiting.append(node.value)
                continue
            if hasattr(node, "lineno"):
                found.append(node)
            hints = (getattr(node, "annotation", None), getattr(node, "returns", None))
            waiting += [child for child in ast.iter_child_nodes(node) if child not in hints]
        return sorted(found, key=lambda node: (node.lineno, node.col_offset))

    def drawn_on(self, name: str) -> list[ast.stmt]:
        """The statements that make a name, and the helpers and constants that those need."""
        wanted, found = {name}, list[ast.stmt]()
        waiting = {statement: self._offers(statement) for statement in self.tree.body}
        while new := [s for s in waiting if waiting[s] & wanted]:
            reads = (n for s in new for n in ast.walk(s) if isinstance(n, ast.Name))
            wanted.update(n.id for n in reads if not self._is_local(n))
            found += new
            waiting = {s: offered for s, offered in waiting.items() if s not in new}
        return found

    def _offers(self, statement: ast.stmt) -> set[str]:
        """The names that a top-level statement binds, and the variables that it changes."""
        if isinstance(statement, ast.FunctionDef | ast.ClassDef):
            return {statement.name}
        found = set(_bound_in(statement))
        for node in ast.walk(statement):
            match node:
                case ast.Subscript(owner, ctx=ast.Store()) | ast.Expr(
                    ast.Call(ast.Attribute(owner))
                ):
                    found |= names_in(owner).intersection(self.variables(self.tree))
        return found

    def _is_local(self, name: ast.Name) -> bool:
        return self.scope[name] is not self.tree and name.id in self.variables(name)

    def shows_method(self, name: str) -> bool:
        """Whether a function or a class works on its arguments, or a variable is worked out."""
        for statement in reversed(self.tree.body):
            if getattr(statement, "name", "") == name:
                inside = (n for n in ast.walk(statement) if isinstance(n, ast.FunctionDef))
                return any(map(self._works_on_arguments, inside))
        steps = [s for s in self.drawn_on(name) if not isinstance(s, DECLARATIONS)]
        operands = [part for node in _operations(steps) for part in ast.iter_child_nodes(node)]
        is_chained = any(isinstance(n, ast.Call) for part in operands for n in ast.walk(part))
        typed_in = {name for step in steps for name in _bound_in(step)}.difference(self._inputs)
        return is_chained or bool(operands and names_in(*steps) - typed_in - {"np", "pd"})

    def _works_on_arguments(self, function: ast.FunctionDef) -> bool:
        worked_on = [
            node.slice if isinstance(node, ast.Subscript) else node
            for node in _operations([function])
        ]
        reads_arguments = names_in(*function.body).intersection(a.arg for a in function.args.args)
        return bool(reads_arguments and names_in(*worked_on).intersection(self.variables(function)))

    def only_shows(self, statement: ast.stmt) -> bool:
        """Whether it is a bare value, a print or a plot, and not a call that changes a variable."""
        if not isinstance(statement, ast.Expr):
            return False
        owner = getattr(getattr(statement.value, "func", None), "value", None)
        return getattr(owner, "id", "") not in self.variables(self.tree)

    def parameters(self, node: Node) -> list[str]:
        if (scope := self.scope[node]) is self.tree:
            return self._inputs
        return [argument.arg for argument in scope.args.args if argument.arg != "self"]

    def variables(self, node: Node) -> list[str]:
        """The variables of a node's scope, with the parameters first."""
        return self._variables[self.scope[node]]

    def counters(self, node: Node) -> list[str]:
        """The variables of its scope's loops."""
        if (scope := self.scope[node]) not in self._counters:
            loops = (n for n in ast.walk(scope) if isinstance(n, ast.For | ast.comprehension))
            targets = names_in(*(loop.target for loop in loops))
            self._counters[scope] = [name for name in self.variables(node) if name in targets]
        return self._counters[scope]

    def span(self, node: Node) -> Span:
        def place(line: int, utf8_bytes: int) -> int:
            before = self.lines[line - 1].encode()[:utf8_bytes]
            return self.starts[line - 1] + len(before.decode(errors="ignore"))

        start = place(node.lineno, node.col_offset)
        return Span(start, place(node.end_lineno, node.end_col_offset))

    def text(self, node: Node) -> str:
        return self.source[slice(*self.span(node))]

    def atom(self, node: Node) -> str:
        """Its text, in a form that any operator can be applied to."""
        return self.text(node) if isinstance(node, ATOMS) else f"({self.text(node)})"

    def put(self, node: Node, text: str, loose: bool = False) -> Splice:
        """Replace a node. Text that is `loose` gets brackets where an operator would split it."""
        (start, end), parent = self.span(node), self.parent[node]
        is_operand = isinstance(parent, ast.BinOp | ast.UnaryOp | ast.Attribute) or (
            isinstance(parent, ast.Subscript) and node is parent.value
        )
        is_bracketed = self.source[start - 1 : start] + self.source[end : end + 1] == "()"
        needs_brackets = loose and (is_operand or "\n" in text) and not is_bracketed
        return Splice(start, end, f"({text})" if needs_brackets else text)

    def put_node(self, node: Node, other: Node) -> Splice:
        return self.put(node, self.text(other), loose=not isinstance(other, ATOMS))

    def swap(self, first: Node, second: Node, show: Callable[[Node], str]) -> Splice:
        (start, gap), (resume, end) = self.span(first), self.span(second)
        return Splice(start, end, show(second) + self.source[gap:resume] + show(first))

    def block(self, node: Node) -> list[Node]:
        """The statements among which this one stands."""
        blocks = (getattr(self.parent[node], field, None) for field in ("body", "orelse"))
        return next((block for block in blocks if isinstance(block, list) and node in block), [])

    def is_step(self, node: Node) -> bool:
        is_docstring = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
        is_declaration = isinstance(node, DECLARATIONS) and self.scope[node] in (node, self.tree)
        return bool(self.block(node)) and not is_declaration and not is_docstring

    def line_span(self, node: Node) -> Span:
        return Span(self.starts[node.lineno - 1], self.starts[node.end_lineno] - 1)

    def margin(self, node: Node) -> str:
        line = self.lines[node.lineno - 1]
        return line[: len(line) - len(line.lstrip())]

    def has_own_lines(self, node: Node) -> bool:
        return not self.source[self.line_span(node).start : self.span(node).start].strip()

    def removal(self, node: Node) -> Splice:
        start, end = self.line_span(node)
        if len(self.block(node)) < 2 or not self.has_own_lines(node):
            return self.put(node, "pass")
        return Splice(max(start - 1, 0), end, "")

    def put_above(self, node: Node, lines: str) -> Splice:
        if node.lineno == 1:
            return Splice(0, 0, f"{lines}\n")
        end_of_line_above = self.line_span(node).start - 1
        return self._put_after(end_of_line_above, textwrap.indent(lines, self.margin(node)))

    def put_below(self, node: Node, lines: str) -> Splice:
        return self._put_after(self.line_span(node).end, textwrap.indent(lines, self.margin(node)))

    def _put_after(self, place: int, lines: str) -> Splice:
        return Splice(place, place, f"\n{lines}")


def _operations(statements: list[Node]) -> list[Node]:
    nodes = (node for statement in statements for node in ast.walk(statement))
    return [node for node in nodes if isinstance(node, OPERATIONS) and called(node) != "print"]


def _bound_in(statement: Node) -> list[str]:
    found = []
    for node in ast.walk(statement):
        match node:
            case ast.arg(arg=name) | ast.Name(id=name, ctx=ast.Store()):
                found.append(name)
            case ast.FunctionDef(name=name) if node is not statement:
                found.append(name)
            case ast.ExceptHandler(name=str(name)):
                found.append(name)
            case ast.alias():
                found.append(node.asname or node.name.partition(".")[0])
    return list(dict.fromkeys(found))
