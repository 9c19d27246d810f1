"""A cell's text together with its syntax tree."""

import ast
import re
import textwrap
import warnings
from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import accumulate
from typing import Any, NamedTuple

from courseware.model.statements import UNPARSABLE

MAGIC = re.compile(r"(?m)^([ \t]*)((?:%%?|!)[a-z].*)")
ATOMS = (ast.Name, ast.Constant, ast.Call, ast.Attribute, ast.Subscript, ast.List, ast.ListComp)
OPERATIONS = (ast.BinOp, ast.AugAssign, ast.Compare, ast.Call, ast.Subscript, ast.For, ast.ListComp)
Node = Any  # of the syntax tree, with a position


class Splice(NamedTuple):
    start: int
    end: int
    text: str


Change = list[Splice]
Rule = Callable[["Code", Node], Iterator[Splice]]


def syntax_error(source: str) -> SyntaxError | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            compile(_without_magics(source), "<cell>", "exec")
    except UNPARSABLE as error:
        return error if isinstance(error, SyntaxError) else SyntaxError()
    return None


def _without_magics(source: str) -> str:
    return MAGIC.sub(lambda line: line[1] + "()".ljust(len(line[2].encode())), source)


def spliced(source: str, splices: Iterable[Splice]) -> str:
    for start, end, text in sorted(splices, reverse=True):
        source = source[:start] + text + source[end:]
    return source


def names_in(*nodes: ast.AST) -> set[str]:
    found, waiting, seen = set(), list(nodes), set()
    while waiting:
        if (node := waiting.pop()) not in seen:
            seen.add(node)
            waiting += ast.iter_child_nodes(node)
            found |= {node.id} if isinstance(node, ast.Name) else set()
    return found


def called(node: Node) -> str:
    """The last word of what a call calls."""
    function = getattr(node, "func", None)
    return getattr(function, "attr", None) or getattr(function, "id", "")


class Code:
    def __init__(self, source: str, known: Collection[str] = (), name: str = "") -> None:
        self.source, self.name, self.lines = source, name, source.split("\n")
        with warnings.catch_warnings(action="ignore"):
            self.tree = ast.parse(_without_magics(source))
        self.starts = [0, *accumulate(len(line) + 1 for line in self.lines)]
        self.parent: dict[Node, Node] = {}
        self.top: dict[Node, Node] = {}  # the top-level statement that holds each node
        for node in ast.walk(self.tree):
            for child in ast.iter_child_nodes(node):
                self.parent[child], self.top[child] = node, self.top.get(node, child)
        self._bound = {statement: _bound_in(statement) for statement in self.tree.body}
        self._counters: dict[Node, list[str]] = {}
        self.functions = {s.name: s for s in self.tree.body if isinstance(s, ast.FunctionDef)}
        own = (self._offers(statement) for statement in self.tree.body)
        self.known = sorted(set(known).union(*own))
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
            found += [node] if hasattr(node, "lineno") else []
            hints = (getattr(node, "annotation", None), getattr(node, "returns", None))
            waiting += [child for child in ast.iter_child_nodes(node) if child not in hints]
        return sorted(found, key=lambda node: (node.lineno, node.col_offset))

    def drawn_on(self, name: str) -> list[ast.stmt]:
        """The function, and the helpers and constants in the cell that it needs."""
        wanted, found = {name}, list[ast.stmt]()
        offers = {statement: self._offers(statement) for statement in self.tree.body}
        while new := [s for s in offers if offers[s] & wanted]:
            wanted |= names_in(*new)
            found += new
            offers = {s: offered for s, offered in offers.items() if s not in new}
        return found

    def shows_method(self, name: str) -> bool:
        """Whether the function works on its arguments at all."""
        if not (function := self.functions.get(name)):
            return False
        worked_on = [
            node.slice if isinstance(node, ast.Subscript) else node
            for node in ast.walk(function)
            if isinstance(node, OPERATIONS) and called(node) != "print"
        ]
        reads_arguments = names_in(*function.body).intersection(self.parameters(function))
        return bool(reads_arguments and names_in(*worked_on).intersection(self.variables(function)))

    def only_shows(self, statement: ast.stmt) -> bool:
        """Whether it is a bare value, a print or a plot, and not a call that changes a variable."""
        if not isinstance(statement, ast.Expr):
            return False
        owner = getattr(getattr(statement.value, "func", None), "value", None)
        assigned = [s for s in self.tree.body if isinstance(s, ast.Assign)]
        return not any(getattr(owner, "id", "") in self._bound[s] for s in assigned)

    def parameters(self, node: Node) -> list[str]:
        top = self.top[node]
        return [arg.arg for arg in top.args.args] if isinstance(top, ast.FunctionDef) else []

    def variables(self, node: Node) -> list[str]:
        return self._bound[self.top[node]]

    def counters(self, node: Node) -> list[str]:
        """The variables of the function's loops."""
        if (top := self.top[node]) not in self._counters:
            loops = (n for n in ast.walk(top) if isinstance(n, ast.For | ast.comprehension))
            targets = names_in(*(loop.target for loop in loops))
            self._counters[top] = [name for name in self._bound[top] if name in targets]
        return self._counters[top]

    def _offers(self, statement: ast.stmt) -> set[str]:
        if isinstance(statement, ast.FunctionDef | ast.ClassDef):
            return {statement.name}
        return set(self._bound[statement])

    def span(self, node: Node) -> tuple[int, int]:
        def place(line: int, utf8_bytes: int) -> int:
            before = self.lines[line - 1].encode()[:utf8_bytes]
            return self.starts[line - 1] + len(before.decode(errors="ignore"))

        return place(node.lineno, node.col_offset), place(node.end_lineno, node.end_col_offset)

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
        return bool(self.block(node)) and node is not self.top[node] and not is_docstring

    def line_span(self, node: Node) -> tuple[int, int]:
        return self.starts[node.lineno - 1], self.starts[node.end_lineno] - 1

    def margin(self, node: Node) -> str:
        line = self.lines[node.lineno - 1]
        return line[: len(line) - len(line.lstrip())]

    def has_own_lines(self, node: Node) -> bool:
        return not self.source[self.line_span(node)[0] : self.span(node)[0]].strip()

    def removal(self, node: Node) -> Splice:
        start, end = self.line_span(node)
        if len(self.block(node)) < 2 or not self.has_own_lines(node):
            return self.put(node, "pass")
        return Splice(max(start - 1, 0), end, "")

    def put_above(self, node: Node, lines: str) -> Splice:
        end_of_line_above = max(self.line_span(node)[0] - 1, 0)
        return self._put_after(end_of_line_above, textwrap.indent(lines, self.margin(node)))

    def put_below(self, node: Node, lines: str) -> Splice:
        return self._put_after(self.line_span(node)[1], textwrap.indent(lines, self.margin(node)))

    def _put_after(self, place: int, lines: str) -> Splice:
        return Splice(place, place, f"\n{lines}")


def _bound_in(statement: ast.stmt) -> list[str]:
    found = []
    for node in ast.walk(statement):
        match node:
            case ast.arg(arg=name) | ast.Name(id=name, ctx=ast.Store()):
                found.append(name)
            case ast.FunctionDef(name=name) | ast.ExceptHandler(name=str(name)):
                found += [name] if node is not statement else []
            case ast.alias():
                found.append(node.asname or node.name.partition(".")[0])
    return list(dict.fromkeys(found))
