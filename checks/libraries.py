"""Tell whether an answer hands its work to a barred package.

This reads the code that has been run, so the verdict is the same whether or not they are
installed. Only what an answer draws on counts: an unused import or a comparison costs nothing.
"""

from __future__ import annotations

import ast
import builtins
import dis
from collections.abc import Collection, Iterable, Iterator
from functools import lru_cache
from types import CodeType

BARRED: tuple[str, ...] = ()  # the build fills this in, from `barred_packages`
USUAL_NAMES = {"scipy": "SciPy", "sklearn": "scikit-learn"}
LIBRARY = "<barred library>"
ANY_NAME = "*"


def barred_names() -> str:
    return " or ".join(USUAL_NAMES.get(package, package) for package in BARRED)


def hands_over(names: Iterable[str], cells: Iterable[str], others: Collection[str]) -> bool:
    """Follow the names through the cells, stopping at `others`: they answer for themselves."""
    cells = list(cells)
    if not any(map(_mentions_library, cells)):
        return False
    sources: dict[str, frozenset[str]] = {}

    def reaches_library(start: Iterable[str]) -> bool:
        seen, waiting = set(), list(start)
        while waiting and LIBRARY not in seen:
            name = waiting.pop()
            if name not in seen and name not in others:
                seen.add(name)
                unknown = name not in sources and not hasattr(builtins, name)
                waiting += sources.get(ANY_NAME if unknown else name, ())
        return LIBRARY in seen

    for cell in cells:
        for name, reads, is_function in _definitions(cell):
            # A function looks its names up when it is called; a value was worked out at once.
            if is_function:
                sources[name] = reads
            else:
                sources[name] = frozenset([LIBRARY] if reaches_library(reads) else [])
    return reaches_library(names)


@lru_cache(maxsize=4096)
def global_names(code: CodeType, opnames: tuple[str, ...]) -> frozenset[str]:
    """Return the names that these instructions touch, in the code and the functions inside it."""
    names = {step.argval for step in dis.get_instructions(code) if step.opname in opnames}
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            names |= global_names(constant, opnames)
    return frozenset(names)


@lru_cache(maxsize=4096)
def _mentions_library(cell: str) -> bool:
    return any(LIBRARY in reads for _, reads, _ in _definitions(cell))


@lru_cache(maxsize=4096)
def _definitions(cell: str) -> list[tuple[str, frozenset[str], bool]]:
    """List each name that the cell binds, with what it draws on and whether it is a function."""
    try:
        return [found for node in ast.parse(cell).body for found in _defined_by(node)]
    except (SyntaxError, ValueError, RecursionError):
        return []


def _defined_by(node: ast.stmt) -> Iterator[tuple[str, frozenset[str], bool]]:
    if isinstance(node, (ast.Import, ast.ImportFrom)):
        for name, barred in _imports(node):
            if barred or name != ANY_NAME:
                yield name, frozenset([LIBRARY] if barred else []), False
        return
    code = compile(ast.Module([node], []), "<cell>", "exec")
    reads = set(global_names(code, ("LOAD_GLOBAL", "LOAD_NAME")))
    imported = {name for inner in ast.walk(node) for name, barred in _imports(inner) if barred}
    mentioned = {
        inner.id
        for inner in ast.walk(node)
        if isinstance(inner, ast.Name) and isinstance(inner.ctx, ast.Load)
    }
    if imported & mentioned or any(map(_loads_library_by_name, ast.walk(node))):
        reads.add(LIBRARY)
    if isinstance(node, (ast.FunctionDef, ast.ClassDef)):
        yield node.name, frozenset(reads), True
        return
    for name in global_names(code, ("STORE_NAME", "STORE_GLOBAL")):
        yield name, frozenset({LIBRARY} if name in imported else reads), False


def _imports(node: ast.AST) -> Iterator[tuple[str, bool]]:
    if isinstance(node, (ast.Import, ast.ImportFrom)):
        for alias in node.names:
            module = getattr(node, "module", None) or alias.name
            yield alias.asname or alias.name.split(".")[0], module.split(".")[0] in BARRED


def _loads_library_by_name(node: ast.AST) -> bool:
    if isinstance(node, ast.Call) and node.args:
        loader, name = node.func, node.args[0]
    elif isinstance(node, ast.Subscript):
        loader, name = node.value, node.slice
    else:
        return False
    return (
        isinstance(name, ast.Constant)
        and str(name.value).split(".")[0] in BARRED
        and ast.unparse(loader).endswith(("import_module", "__import__", "modules"))
    )
