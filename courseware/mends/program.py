"""An answer's *program*: the student's code that it draws on, from any cell, as one text."""

import ast
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice

from checks.edits import MAX_CHARACTERS, names, syntax
from checks.edits.code import DECLARATIONS, Code, names_in, spliced, syntax_error
from checks.edits.repertoire import MISSPELT
from courseware.model.statements import Statement, statements

MAX_STARTS = 100
LAMBDA = re.compile(r"(?m)^\w+ *= *lambda\b")
NUMBER = re.compile(r"(?m)^\w+ *= *-?[\d.]+(e-?\d+)? *(#.*)?$")
SHOWS = re.compile(r"\.(plot|hist|boxplot)\b")


@dataclass(frozen=True)
class Asked:
    """What an exercise's tests read."""

    functions: frozenset[str]  # and classes
    variables: frozenset[str]
    inputs: frozenset[str] = frozenset()  # the data from which the variables may be worked out

    @property
    def names(self) -> frozenset[str]:
        return self.functions | self.variables

    def is_helper(self, scope: ast.AST) -> bool:
        return isinstance(scope, ast.FunctionDef) and scope.name not in self.functions


@dataclass(frozen=True)
class Start:
    """A program that compiles and has what was asked for."""

    source: str
    written: str  # the same lines, before the repairs
    repairs: tuple[str, ...] = ()  # the kind of each edit that it took


def is_lambda(statement: Statement) -> bool:
    return bool(LAMBDA.search(statement.text))


def is_helper(statement: Statement) -> bool:
    """Whether it defines a function, a class, a module or a number, which can be done again."""
    is_number = len(statement.binds) == 1 and bool(NUMBER.search(statement.text))
    return statement.only_declares or is_lambda(statement) or is_number or not statement.parses


def gathered(own: Sequence[str], others: Sequence[str], given: Collection[str]) -> list[Statement]:
    """The helpers that an answer's `own` cells reach among `others`, and then those cells.

    The last definition of a name counts. Those of `given` names are not this answer's to mend.
    """
    steps = [s for cell in own for s in statements(cell) if s.parses or s.binds or cell is own[0]]
    elsewhere = {name: s for cell in others for s in statements(cell) for name in s.binds}
    for name in [*given, *(name for s in steps if is_helper(s) for name in s.binds)]:
        elsewhere.pop(name, None)
    found, waiting = list[Statement](), list(steps)
    while waiting:
        statement = waiting.pop()
        for name in sorted(statement.reads or re.findall(r"\w+", statement.text)):
            if (helper := elsewhere.pop(name, None)) and is_helper(helper):
                found.append(helper)
                waiting.append(helper)
    in_order = (s for cell in others for s in statements(cell) if s in found)
    return [*dict.fromkeys(in_order), *steps]


def joined(found: Sequence[Statement], mended: Mapping[Statement, str] = {}) -> str:
    texts = (
        mended.get(statement, statement.text).replace("\r", "").strip("\n") for statement in found
    )
    return "\n".join(f"\n{t}" if t.startswith("def ") else t for t in texts).lstrip("\n")


def starts(source: str, asked: Asked, worked_out: Collection[str]) -> list[Start]:
    """The programs to search from. Each must show a method for every name in `worked_out`."""
    found = []
    repaired = _compiling(source) if len(source) <= 3 * MAX_CHARACTERS else iter(())
    for text, repairs in islice(repaired, MAX_STARTS):
        code = Code(text, (), asked.inputs)
        missing = [name for name in sorted(worked_out) if not code.shows_method(name)]
        codes = [(code, repairs)]
        if len(missing) == 1:
            changes = [("the name that it is given", c) for c in names.renamed(code, missing[0])]
            changes += [(MISSPELT, c) for c in names.unread_parameters(code, missing[0])]
            respelt = ((spliced(text, change), kind) for kind, change in changes)
            codes = [(Code(t, (), asked.inputs), (*repairs, kind)) for t, kind in respelt]
        for one, kinds in codes:
            if all(map(one.shows_method, worked_out)):
                kept = _needed_lines(one, asked)
                found.append(Start(_only(kept, one.source), _only(kept, source), kinds))
    return [start for start in found if len(start.source) <= MAX_CHARACTERS]


def _compiling(source: str, most: int = 2) -> Iterator[tuple[str, tuple[str, ...]]]:
    """The source after each way of repairing its syntax, which keeps every line in its place."""
    if not (error := syntax_error(source)):
        yield source, ()
        return
    tried = [(spliced(source, [splice]), kind) for kind, splice in syntax.repairs(source, error)]
    errors = [syntax_error(text) for text, _ in tried]
    yield from ((text, (kind,)) for (text, kind), left in zip(tried, errors) if not left)
    for (text, kind), left in zip(tried, errors) if most > 1 and all(errors) else ():
        if left and (left.lineno or 0) > (error.lineno or 0):
            yield from ((done, (kind, *kinds)) for done, kinds in _compiling(text, most - 1))
            return


def _needed_lines(code: Code, asked: Asked) -> list[int]:
    """The lines to search. Experiments and docstrings' bodies are left out, as they slow it."""
    body = code.tree.body
    needed = {statement for name in asked.names for statement in code.drawn_on(name)}
    needed.update(s for s in body if isinstance(s, ast.ImportFrom) and s.names[0].name == "*")
    if asked.variables and needed:  # a step whose result goes unused may be the slip
        steps = [s for s in body[: max(map(body.index, needed))] if _works_something_out(code, s)]
        needed.update(steps, *map(code.drawn_on, names_in(*steps)))
    last = {getattr(statement, "name", statement): statement for statement in body}
    kept = set[int]()
    for statement in needed.intersection(last.values()):
        first = min(n.lineno for n in [statement, *getattr(statement, "decorator_list", [])])
        kept.update(range(first, (statement.end_lineno or first) + 1))
        if first > 1 and not code.lines[first - 2].strip():
            kept.add(first - 1)
    for function in code.functions.values():
        text = function.body[0]
        if ast.get_docstring(function) and code.text(text).endswith(('"""', "'''")):
            kept.difference_update(range(text.lineno + 1, text.end_lineno or 0))
    return sorted(kept)


def _works_something_out(code: Code, statement: ast.stmt) -> bool:
    if isinstance(statement, (*DECLARATIONS, ast.Assert, ast.Raise)) or code.only_shows(statement):
        return False
    return not SHOWS.search(code.text(statement))


def _only(numbers: list[int], source: str) -> str:
    lines = source.split("\n")
    return "\n".join(lines[number - 1] for number in numbers)


def mended_helpers(found: Sequence[Statement], start: Start, mended: str) -> dict[Statement, str]:
    """The new text of each helper that a mend has changed."""
    changed = (s for s in statements(mended) if f"{s.text.strip()}\n" not in f"{start.written}\n")
    texts = {statement.binds: statement.text for statement in changed if is_helper(statement)}
    last = {statement.binds: statement for statement in found}
    return {last[bound]: text for bound, text in texts.items() if bound in last}
