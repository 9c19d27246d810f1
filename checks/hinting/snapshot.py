"""Gather from the kernel all that another process needs to try a student's function."""

from __future__ import annotations

import ast
import builtins
import contextlib
import inspect
import pickle
from dataclasses import dataclass
from typing import NamedTuple

from checks.cells_run import CellsRun, Definition
from checks.given_out import release_with
from checks.standing import OUTCOMES


class Line(NamedTuple):
    """A line of the student's, and where they will find it."""

    function: str
    number: int  # within its cell
    text: str


class Copy(NamedTuple):
    """The ways to make one of the notebook's names again, of which the first that works is used."""

    module: str = ""
    pickled: bytes = b""
    code: str = ""


@dataclass(frozen=True)
class Job:
    name: str
    lines: list[Line]  # of the function and its helpers, which are what is edited
    names: dict[str, Copy]
    needed: set[str]  # the names without which nothing can be tried
    tests: dict[str, str]  # the visible code of each criterion
    earlier_tests: dict[str, dict[str, str]]  # the same, for each exercise that it uses

    @property
    def source(self) -> str:
        return "\n".join(line.text for line in self.lines)


def gather(name: str, run: CellsRun) -> Job:
    definitions = run.definitions()
    functions = {n: d for n, d in definitions.items() if d.is_function and n in run.notebook}
    used = [other for other in functions if other in run.functions_used([name]) - {name}]
    earlier = {other: tests for other in used if (tests := visible_tests(other, run))}
    helpers = run.functions_used([name], but={*earlier, *_given_functions(name)})
    own = [other for other in functions if other == name or other in helpers]
    lines = [line for other in own for line in _lines(other, functions[other], run)]

    tests = visible_tests(name, run)
    code = [*tests.values(), *(test for found in earlier.values() for test in found.values())]
    needed = {node.id for text in code for node in _names_in(text)} - {"_test", "check"}
    for other in run.functions_used([name, *needed]) & functions.keys():
        needed |= functions[other].reads
    needed -= vars(builtins).keys() - definitions.keys()  # IPython has its own `open`, for one
    # An edit may also bring in NumPy, or a function that the answer does not yet call.
    useful = needed | {"np", "numpy", *(other for other in functions if other[0] != "_")}
    in_order = sorted(useful & run.notebook.keys(), key=lambda n: (n in functions, n))
    names = {n: _copy(run.notebook[n], definitions.get(n)) for n in in_order}
    return Job(name, lines, names, needed, tests, earlier)


def visible_tests(name: str, run: CellsRun) -> dict[str, str]:
    """Return the release's tests of an exercise or, without a release, those that have been run."""
    if release := release_with(name):
        exercise = next(exercise for exercise in release.exercises if exercise.id == name)
        cells = {cell.id: cell.source for cell in release.cells}
        return {criterion: cells[cell] for cell, criterion in exercise.tests.items()}
    outcomes = OUTCOMES.get(name, {})
    return {key: _test_in(run.cells[one.cells_before - 1]) for key, one in outcomes.items()}


def _test_in(cell: str) -> str:
    """Return the cell without any answer that was typed into it."""
    parts = ast.parse(cell).body
    kept = [part for part in parts if not isinstance(part, ast.FunctionDef) or part.decorator_list]
    return "\n".join(map(ast.unparse, kept))


def _given_functions(exercise: str) -> set[str]:
    release = release_with(exercise)
    parts = ast.parse("\n".join(release.definitions if release else [])).body
    return {part.name for part in parts if isinstance(part, ast.FunctionDef)}


def _names_in(code: str) -> list[ast.Name]:
    return [node for node in ast.walk(ast.parse(code)) if isinstance(node, ast.Name)]


def _lines(name: str, function: Definition, run: CellsRun) -> list[Line]:
    assert isinstance(function.node, ast.FunctionDef)
    first = min([function.node.lineno, *(node.lineno for node in function.node.decorator_list)])
    texts = function.cell.split("\n")[first - 1 : function.node.end_lineno]
    start = first + run.blank_lines_above(function.cell)
    return [Line(name, number, text) for number, text in enumerate(texts, start)]


def _copy(value: object, definition: Definition | None) -> Copy:
    if inspect.ismodule(value):
        return Copy(module=value.__name__)
    code = ast.unparse(definition.node) if definition and definition.node else ""
    if not (definition and isinstance(definition.node, (ast.FunctionDef, ast.ClassDef))):
        with contextlib.suppress(Exception):  # a lambda, say, cannot be pickled
            return Copy(pickled=pickle.dumps(value), code=code)
    return Copy(code=code)
