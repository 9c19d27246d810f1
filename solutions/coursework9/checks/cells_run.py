"""Read the cells that have been run, to tell why an answer is missing and whether it changed."""

from __future__ import annotations

import ast
import difflib
import re
from collections.abc import Collection, Iterable
from functools import lru_cache
from typing import Any, NamedTuple

from checks import hints
from checks.rules import global_names

RUN_ABOVE = "Choose Run > Run All Above Selected Cell (in Colab, Runtime > Run before)."


class Definition(NamedTuple):
    cell: str
    node: ast.stmt | None = None  # none if the cell has a syntax error
    error: SyntaxError | None = None

    @property
    def code(self) -> str:
        return ast.dump(self.node) if self.node else self.cell

    def parts(self, *kinds: type) -> list[Any]:
        return (
            [part for part in ast.walk(self.node) if isinstance(part, kinds)] if self.node else []
        )

    @property
    def reads(self) -> frozenset[str]:
        """The notebook's names that it uses, without its own parameters and variables."""
        try:
            code = compile(ast.Module([self.node] if self.node else [], []), "<cell>", "exec")
        except SyntaxError:  # such as `return` outside a function
            return frozenset()
        return global_names(code, ("LOAD_GLOBAL", "LOAD_NAME"))

    @property
    def follows_placeholder(self) -> bool:
        above = self.cell.split("\n")[: self.node.lineno if self.node else 0]
        return any(line.startswith("raise NotImplementedError") for line in above)

    @property
    def is_stub(self) -> bool:
        if not isinstance(self.node, ast.FunctionDef):
            return False
        body = self.node.body[1:] if ast.get_docstring(self.node) else self.node.body
        return all(map(_is_placeholder, body))


class CellsRun:
    def __init__(self, notebook: dict[str, Any]) -> None:
        self.notebook, self.in_jupyter = notebook, "get_ipython" in notebook
        self.cells: list[str] = notebook.get("In", [])

    def definitions(self, until: int | None = None) -> dict[str, Definition]:
        """Return the latest definition of each name, among the first so many cells."""
        return {name: found for cell in self.cells[:until] for name, found in _defined_in(cell)}

    def functions_used(self, names: Iterable[str]) -> set[str]:
        """Return the names, and the notebook's functions that they use, however indirectly."""
        definitions, used, waiting = self.definitions(), set(), list(names)
        functions = {n for n, d in definitions.items() if isinstance(d.node, ast.FunctionDef)}
        while waiting:
            if (name := waiting.pop()) not in used:
                used.add(name)
                waiting += functions & definitions[name].reads if name in definitions else ()
        return used

    def has_changed(self, names: Iterable[str], since: int) -> bool:
        then, now = self.definitions(since), self.definitions()
        used = self.functions_used(names) & now.keys()
        return any(name not in then or then[name].code != now[name].code for name in used)

    def has_return(self, name: str) -> bool:
        found = self.definitions().get(name)
        return bool(found and found.parts(ast.Return, ast.Lambda))

    def why_undefined(self, name: str, others: Collection[str]) -> list[str]:
        """Return the diagnosis, and any details, for a name that a test could not find."""
        definitions = self.definitions()
        found = definitions.get(name)
        if self.in_jupyter and "np" not in self.notebook:
            return [f"The cells above have not been run since the kernel started. {RUN_ABOVE}"]
        if found and found.error:
            return [_syntax_error(name), *_where(found.error)]
        if found and found.follows_placeholder and self.in_jupyter:
            return [hints.LEFTOVER_RAISE]
        if found:
            return [f"The code that should define `{name}` stopped before it had done so."]
        for near in (n for n in definitions if n not in others and _is_alike(n, name)):
            return [f"`{name}` is not defined, but `{near}` is. Keep the name as it was given."]
        mentions = [cell for cell in self.cells if name in cell and "checks." not in cell]
        if not self.in_jupyter or (mentions and _is_blank(mentions[-1])):
            return [hints.NOT_ANSWERED]
        return [f"`{name}` is not defined. Run the cell that defines it, and keep that name."]

    def why_not_implemented(self, name: str) -> str:
        definitions = self.definitions()
        if name not in definitions or definitions[name].is_stub:
            return hints.NOT_ANSWERED
        if definitions[name].error:  # so the stub from an earlier run is still in place
            return _syntax_error(name)
        for other in sorted(self.functions_used([name])):
            if definitions[other].is_stub:
                return f"It calls `{other}`, which is not answered yet."
        if any(map(_is_placeholder, definitions[name].parts(ast.Raise))):
            return hints.LEFTOVER_RAISE
        return "A function that it calls still has the line `raise NotImplementedError()`."


def _is_alike(one: str, other: str) -> bool:
    likeness = difflib.SequenceMatcher(None, one.lower(), other.lower()).ratio()
    return likeness > 0.85 and abs(len(one) - len(other)) < 3


def _syntax_error(name: str) -> str:
    return f"The cell that defines `{name}` has a syntax error, so it did not run."


def _where(error: SyntaxError) -> list[str]:
    line = (error.text or "").strip()[:200]
    return [f"Python:   {error.msg}", *([f"Your line: {line}"] if line else [])]


def _is_placeholder(node: ast.stmt) -> bool:
    return isinstance(node, ast.Raise) and "NotImplementedError" in ast.unparse(node)


def _is_blank(cell: str) -> bool:
    return re.sub(r"#.*", "", cell).strip() == "raise NotImplementedError()"


@lru_cache(maxsize=4096)
def _defined_in(cell: str) -> list[tuple[str, Definition]]:
    try:
        nodes = ast.parse(cell).body
    except SyntaxError as error:
        heads = re.findall(r"(?m)^ *def +(\w+)|^(\w[\w, ]*)=", cell)
        names = re.findall(r"\w+", " ".join(map(" ".join, heads)))
        return [(name, Definition(cell, error=error)) for name in names]
    except (ValueError, RecursionError):
        return []
    return [(name, Definition(cell, node)) for node in nodes for name in _bound_by(node)]


def _bound_by(node: ast.AST) -> list[str]:
    if isinstance(node, (ast.FunctionDef, ast.ClassDef)):
        return [node.name]
    if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
        return [node.id]
    if isinstance(node, ast.comprehension):
        return []
    return [name for child in ast.iter_child_nodes(node) for name in _bound_by(child)]
