"""Split a code cell into top-level statements, and see which names each binds and reads."""

import __future__

import ast
import builtins
import dis
import re
import warnings
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from types import CodeType

from IPython.core.inputtransformer2 import TransformerManager

AWAITING = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT  # as in Jupyter
UNPARSABLE = (SyntaxError, ValueError, RecursionError, MemoryError)
LOADS, STORES = ("LOAD_NAME", "LOAD_GLOBAL"), ("STORE_NAME", "STORE_GLOBAL")
LOOKUPS = {"dir", "globals", "locals", "vars"}
# These magics only wrap code, and would hide the names that it binds.
WRAPPERS = re.compile(r"\A\s*%%(?:time|capture)\b.*|^%time +", re.MULTILINE)


@dataclass(frozen=True)
class Statement:
    text: str
    binds: frozenset[str] = frozenset()
    reads: frozenset[str] = frozenset()
    is_definition: bool = False  # a function, import or constant: safe to run early
    is_stub: bool = False
    parses: bool = True
    only_declares: bool = False  # a function, class or import, which reads its names only later
    sets: frozenset[str] = frozenset()  # of `binds`, those that a function binds with `global`
    alters: frozenset[str] = frozenset()  # in place, as `x[0] = 1` and `x.append(1)` do
    is_import: bool = False
    needs: frozenset[str] = frozenset()  # of `reads`, those that it has not first bound itself

    @property
    def declares_code(self) -> bool:
        return self.only_declares and not self.is_import


KNOWN: dict[str, tuple[Statement, ...]] = {}  # by source: those that another process has split


@lru_cache(maxsize=8192)
def statements(source: str) -> tuple[Statement, ...]:
    """Split a cell. A syntax error spoils only its function, or its stretch between functions."""
    if source in KNOWN:
        return KNOWN[source]
    try:
        return _split(source)
    except UNPARSABLE:
        found: list[Statement] = []
        for chunk in re.split(r"(?m)^(?=def |class )", source):
            try:
                found += _split(chunk)
            except UNPARSABLE:
                names = frozenset(re.findall(r"\A(?:def|class) (\w+)", chunk))
                found.append(Statement(chunk, names, parses=False))
        return tuple(found)


def parses(source: str) -> bool:
    return all(statement.parses for statement in statements(source))


def as_python(source: str) -> str:
    """The cell with its magics written out as calls."""
    return "\n".join(statement.text for statement in statements(source))


def mentions(source: str) -> set[str]:
    """The names that it reads, with those that it may look up, as in `"x" in dir()`."""
    found = reads(source)
    return found | set(re.findall(r"[\"'](\w+)[\"']", source)) if found & LOOKUPS else found


def binds(source: str) -> set[str]:
    return {name for statement in statements(source) for name in statement.binds}


def reads(source: str) -> set[str]:
    return {name for statement in statements(source) for name in statement.reads}


def reads_beyond_annotations(python: str) -> set[str]:
    code = compile(python, "<cell>", "exec", AWAITING | __future__.annotations.compiler_flag)
    return _names(code, LOADS)


def free_names(found: Iterable[Statement]) -> set[str]:
    """The names that these statements read before they bind them."""
    free: set[str] = set()
    bound: set[str] = set()
    for statement in found:
        free |= statement.reads - bound
        bound |= statement.binds
    return free


def _split(source: str) -> tuple[Statement, ...]:
    with warnings.catch_warnings(action="ignore"):
        python = TransformerManager().transform_cell(WRAPPERS.sub("", source))
        groups: list[list[ast.stmt]] = []  # statements that share a line stay together
        for node in ast.parse(python).body:
            if groups and node.lineno == groups[-1][-1].end_lineno:
                groups[-1].append(node)
            else:
                groups.append([node])
        lines, found, start = python.split("\n"), [], 0
        for group in groups:
            end = len(lines) if group is groups[-1] else group[-1].end_lineno or start
            found.append(_describe("\n".join(lines[start:end]), group))
            start = end
    return tuple(found)


def _describe(text: str, nodes: list[ast.stmt]) -> Statement:
    if all(map(_is_stub, nodes)):
        return Statement(text, is_stub=True)
    try:
        code = compile(ast.Module(nodes, []), "<cell>", "exec", AWAITING)
    except SyntaxError:  # such as `return` outside a function
        return Statement(text, parses=False)
    bound = _names(code, STORES)
    read = _names(code, LOADS)
    plain = (ast.FunctionDef, ast.Import, ast.ImportFrom)
    is_definition = (
        all(isinstance(n, plain) or (isinstance(n, ast.Assign) and not read) for n in nodes)
        and bool(bound)
        and bound.isdisjoint(vars(builtins))
    )
    declares = all(isinstance(node, (*plain, ast.ClassDef)) for node in nodes)
    return Statement(
        text,
        frozenset(bound),
        frozenset(read),
        is_definition,
        only_declares=declares,
        sets=frozenset(_names(code, ("STORE_GLOBAL",))),
        alters=frozenset(name for node in nodes for name in _altered(node)),
        needs=frozenset(_needs(code) if bound & read else read),
        is_import=all(isinstance(node, ast.Import | ast.ImportFrom) for node in nodes),
    )


def _needs(code: CodeType) -> Iterator[str]:
    bound = set()
    for step in dis.get_instructions(code):
        if step.opname in STORES:
            bound.add(step.argval)
        elif step.opname in LOADS and step.argval not in bound:
            yield step.argval
        elif isinstance(step.argval, CodeType):
            yield from _names(step.argval, LOADS) - bound


def _altered(node: ast.AST) -> Iterator[str]:
    if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef | ast.Lambda):
        return
    target: ast.AST | None = None
    if isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
        target = node.value.func if isinstance(node.value.func, ast.Attribute) else None
    elif isinstance(node, ast.Attribute | ast.Subscript) and not isinstance(node.ctx, ast.Load):
        target = node
    while isinstance(target, ast.Attribute | ast.Subscript):
        target = target.value
    if isinstance(target, ast.Name):
        yield target.id
    for child in ast.iter_child_nodes(node):
        yield from _altered(child)


def _is_stub(node: ast.stmt) -> bool:
    if isinstance(node, ast.FunctionDef):
        body = node.body[1:] if ast.get_docstring(node) is not None else node.body
        return bool(body) and all(map(_is_stub, body))
    return isinstance(node, ast.Raise) and "NotImplementedError" in ast.unparse(node)


def _names(code: CodeType, opnames: Collection[str]) -> set[str]:
    return {name for opname, name in _uses(code) if opname in opnames}


@lru_cache(maxsize=64)
def _uses(code: CodeType) -> set[tuple[str, str]]:
    """Return each load and store of a name, in the code and in the functions inside it."""
    steps = dis.get_instructions(code)
    own = {(step.opname, step.argval) for step in steps if step.opname in LOADS + STORES}
    inner = (constant for constant in code.co_consts if isinstance(constant, CodeType))
    return own.union(*map(_uses, inner))
