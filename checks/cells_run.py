"""Read the cells that have been run, to tell why an answer is missing and whether it changed."""

from __future__ import annotations

import ast
import contextlib
import difflib
import os
import re
import warnings
from collections.abc import Collection, Iterable
from functools import lru_cache
from itertools import takewhile
from typing import Any, NamedTuple

from checks import code_faults, diagnoses
from checks.libraries import global_names

RUN_ABOVE = (
    "The cells above have not been run since the kernel started. "
    "Choose Run > Run All Above Selected Cell (in Colab, Runtime > Run before)."
)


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
    def is_function(self) -> bool:
        return isinstance(self.node, ast.FunctionDef)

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


def is_at_home(shell: Any) -> bool:
    """Whether this is a student's own Jupyter. Marking has no such kernel, but nbgrader has."""
    return hasattr(shell, "kernel") and "NBGRADER_EXECUTION" not in os.environ


class CellsRun:
    """A notebook's names, and the history of the cells that its kernel has run."""

    def __init__(self, notebook: dict[str, Any]) -> None:
        self.notebook, self.in_jupyter = notebook, "get_ipython" in notebook
        self.cells: list[str] = notebook.get("In", [])
        self.at_home = self.in_jupyter and is_at_home(notebook["get_ipython"]())

    def definitions(self, until: int | None = None) -> dict[str, Definition]:
        """Return the latest definition of each name, among the first so many cells."""
        return {name: found for cell in self.cells[:until] for name, found in defined_in(cell)}

    def functions_used(self, names: Iterable[str], but: Collection[str] = ()) -> set[str]:
        """Return the names, and the notebook's functions that they use, however indirectly."""
        definitions = self.definitions()
        functions = {n for n, found in definitions.items() if found.is_function and n not in but}
        return _reached(names, definitions, functions)

    def blank_lines_above(self, cell: str) -> int:
        """Return how many lines IPython took from the top of a cell before it ran it."""
        history = self.notebook["get_ipython"]().history_manager
        typed = dict(zip(history.input_hist_parsed, history.input_hist_raw)).get(cell, cell)
        return typed[: len(typed) - len(typed.lstrip())].count("\n")

    def has_changed(self, names: Iterable[str], since: int) -> bool:
        return not self._agrees(self.definitions(since), names)

    def agrees_with(self, saved: Iterable[str], names: Iterable[str]) -> bool:
        """Whether these cells define the names, and all that those use, as the kernel has."""
        if not self.in_jupyter:
            return True
        python = self.notebook["get_ipython"]().input_transformer_manager.transform_cell
        definitions: dict[str, Definition] = {}
        for cell in saved:
            with contextlib.suppress(SyntaxError):
                cell = python(cell)
            definitions.update(defined_in(cell))
        return self._agrees(definitions, names)

    def _agrees(self, other: dict[str, Definition], names: Iterable[str]) -> bool:
        now = self.definitions()
        used = _reached(names, now, now) & now.keys()
        return all(name in other and other[name].code == now[name].code for name in used)

    def has_just_started(self, missing: str | None) -> bool:
        """Whether a name is missing because the kernel is new, and not for want of an answer."""
        only_checks = all("checks." in cell or not cell for cell in self.cells)
        is_module = missing in ("np", "helpers") and missing not in self.notebook
        return self.in_jupyter and (only_checks or is_module)

    def syntax_error(self, names: Collection[str]) -> list[str]:
        """Return a diagnosis and details, if a cell's syntax error has left older code in place."""
        definitions = self.definitions() if self.in_jupyter else {}
        for name in sorted(_reached(names, definitions, definitions) & definitions.keys()):
            cell, _, error = definitions[name]
            if error and (f"def {name}" in cell or name in names):
                # A later cell may have set it in a way that cannot be read, as through `global`.
                later = takewhile(cell.__ne__, reversed(self.cells))
                sign = f"def {name}" if f"def {name}" in cell else name
                if not any(sign in other and "checks." not in other for other in later):
                    return [_syntax_error(name), *_where(error)]
        return []

    def fault_in(self, name: str, others: Collection[str]) -> tuple[str, str] | None:
        """Return a diagnosis and its line, for a fault seen in a function or in its own helpers."""
        definitions = self.definitions()
        for used in sorted(self.functions_used([name], but=others) & definitions.keys()):
            cell, node, _ = definitions[used]
            if isinstance(node, ast.FunctionDef) and (fault := code_faults.find(node)):
                diagnosis, place = fault
                return diagnosis, cell.split("\n")[place.lineno - 1].strip()[:200]
        return None

    def has_return(self, name: str) -> bool:
        found = self.definitions().get(name)
        return bool(found and found.parts(ast.Return, ast.Lambda))

    def why_undefined(self, name: str, others: Collection[str]) -> list[str]:
        """Return the diagnosis, and any details, for a name that a test could not find."""
        definitions = self.definitions()
        found = definitions.get(name)
        if self.has_just_started(name):
            return [RUN_ABOVE]
        if found and found.error:
            return [_syntax_error(name), *_where(found.error)]
        if found and found.follows_placeholder and self.in_jupyter:
            return [diagnoses.LEFTOVER_RAISE]
        if found:
            return [f"The code that should define `{name}` stopped before it had done so."]
        for near in (n for n in definitions if n not in others and _is_alike(n, name)):
            return [f"`{name}` is not defined, but `{near}` is. Keep the name as it was given."]
        mentions = [cell for cell in self.cells if name in cell and "checks." not in cell]
        if not self.in_jupyter or (mentions and _is_blank(mentions[-1])):
            return [diagnoses.NOT_ANSWERED]
        return [f"`{name}` is not defined. Run the cell that defines it, and keep that name."]

    def why_not_implemented(self, name: str) -> str:
        definitions = self.definitions()
        if name not in definitions or definitions[name].is_stub:
            return diagnoses.NOT_ANSWERED
        if definitions[name].error:  # so the stub from an earlier run is still in place
            return _syntax_error(name)
        for other in sorted(self.functions_used([name])):
            if definitions[other].is_stub:
                return f"It calls `{other}`, which is not answered yet."
        if any(map(_is_placeholder, definitions[name].parts(ast.Raise))):
            return diagnoses.LEFTOVER_RAISE
        return "A function that it calls still has the line `raise NotImplementedError()`."


def _reached(
    names: Iterable[str], definitions: dict[str, Definition], among: Collection[str]
) -> set[str]:
    """Return the names, and those of `among` that they use, however indirectly."""
    used, waiting = set(), list(names)
    while waiting:
        if (name := waiting.pop()) not in used:
            used.add(name)
            reads = definitions[name].reads if name in definitions else ()
            waiting += [other for other in reads if other in among]
    return used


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
def defined_in(cell: str) -> list[tuple[str, Definition]]:
    try:
        nodes = ast.parse(cell).body
        for function in (node for node in nodes if isinstance(node, ast.FunctionDef)):
            with warnings.catch_warnings():  # compiling finds more, such as a stray `break`
                warnings.simplefilter("ignore")
                compile(ast.Module([function], []), "<cell>", "exec")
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
