"""The three kinds of question on one call of a student's function, each with its answer."""

import ast
import random
import re
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from courseware.examining.experiments import (
    Observation,
    VisibleCall,
    observe,
)
from courseware.mends.mutants import mutants
from courseware.model.coursework import Exercise
from courseware.model.questions import CodeQuestion
from courseware.sandbox.probing import MOST_NOTED
from courseware.sandbox.session import Session

MOST_TRIED = 10  # expressions, or edits, for one question
LONGEST_QUOTED = 70  # characters
MOST_ROUNDS = 7  # of a loop that a person could follow
NEEDS_A_CALCULATOR = re.compile(r"\.\d{3}|\de|nan|inf")
ONLY_STARTS = re.compile(
    r"[\w.]*\b((as)?array|(zeros|ones|empty)(_like)?|copy|list|len|range)\([^\[]*"
)
WORKED_OUT = (ast.BinOp, ast.Call, ast.Subscript, ast.Compare, ast.ListComp)


class Watched(NamedTuple):
    node: ast.expr
    name: str
    noted: tuple[tuple[str, str], ...]  # the shape and the text of each value that it took


class _Shaped(NamedTuple):
    node: ast.expr
    name: str
    shape: str


class _Changed(NamedTuple):
    rank: int  # the lower, the better a question it makes
    number: int
    line: str
    answer: str


class Asker:
    """One function, and one call on which it returns something."""

    def __init__(
        self,
        exercise: Exercise,
        source: str,
        call: VisibleCall,
        usual: Observation,
        session: Session,
    ) -> None:
        self.exercise, self.source, self.call, self.usual = exercise, source, call, usual
        self.session, self.taken = session, set[int]()

    def shape(self) -> CodeQuestion | None:
        """Ask for a shape: best of all one that no input has, with many dimensions."""
        inputs, found = self.call.shapes, []
        for node, name, noted in self._watched():
            shapes = {shape for shape, _ in noted}
            if len(shapes) == 1 and (shape := shapes.pop()) not in ("", "()"):
                found.append(_Shaped(node, name, shape))
        found.sort(key=lambda one: (one.shape in inputs, -one.shape.count(", ")))
        opening = f"The arrays given have shapes {', '.join(inputs)}. " if len(inputs) > 1 else ""
        for node, name, shape in found:
            if self._matters(node):
                text = f"{opening}What is the shape of {name}?"
                return self._question("shape", node.lineno, text, shape)
        return None

    def value(self) -> CodeQuestion | None:
        """Ask for a value: best of all one that changes. A lone True or False could be guessed."""
        watched = self._watched() if self.call.is_whole else []
        for node, name, noted in sorted(watched, key=lambda one: len(set(one.noted)) == 1):
            values = [value for _, value in noted]
            answer = ", then ".join(values)
            is_fair = len(values) <= MOST_ROUNDS and answer not in ("True", "False", "None")
            if is_fair and all(values) and _is_easy(", ".join(values)) and self._matters(node):
                when = ", each time that it is reached" if len(values) > 1 else ""
                text = f"What is {name}{when}?"
                return self._question("value", node.lineno, text, answer)
        return None

    def change(self) -> CodeQuestion | None:
        """Ask what an edit would give: best another shape, then a simple value, then an error."""
        lines, found = self.source.split("\n"), []
        inside = {
            n for f in functions_in(self.source) for n in range(f.body[0].lineno, _end(f) + 1)
        }
        edits = list(islice(mutants(self.source), 20 * MOST_TRIED))
        random.Random(self.source).shuffle(edits)
        changes = []
        for edit in edits:
            edited = edit.source.split("\n")
            numbers = [n for n, (old, new) in enumerate(zip(lines, edited), 1) if old != new]
            if (
                len(lines) == len(edited)
                and len(numbers) == 1
                and numbers[0] in inside - self.taken
            ):
                changes.append((numbers[0], edited[numbers[0] - 1].strip(), edit.source))
        for number, line, source in changes[:MOST_TRIED]:
            if not (seen := observe(source, self.call, self.session)):
                continue
            before, after = self.usual.returned, seen.returned
            is_readable = self.call.is_whole and before and after
            if seen.error:
                found.append(_Changed(2, number, line, f"It would raise {seen.error}"))
            elif is_readable and before != after:
                rank = 0
                if seen.outline == self.usual.outline:
                    rank = 1 if _is_easy(after) else 3
                answer = f"It would return {after} in place of {before}"
                found.append(_Changed(rank, number, line, answer))
            elif seen.outline != self.usual.outline:
                answer = f"It would return {seen.outline} in place of {self.usual.outline}"
                found.append(_Changed(0, number, line, answer))
        if not found:
            return None
        best = min(found, key=lambda one: one.rank)
        text = f"What would happen if line {best.number} were `{best.line}`?"
        return self._question("change", best.number, text, best.answer)

    def _watched(self) -> list[Watched]:
        return [one for one in self._reached if one.node.lineno not in self.taken]

    @cached_property
    def _reached(self) -> list[Watched]:
        found = []
        for node, name in islice(_expressions(self.source).items(), 2 * MOST_TRIED):
            seen = observe(_wrapped(self.source, node, "__note__(({}))"), self.call, self.session)
            if seen and seen.ending == self.usual.ending and 0 < len(seen.noted) < MOST_NOTED:
                found.append(Watched(node, name, seen.noted))
        return found

    def _matters(self, node: ast.expr) -> bool:
        """Whether the call ends otherwise without its value. A test may be one that fails."""
        seen = observe(_wrapped(self.source, node, "(({}), None)[1]"), self.call, self.session)
        return not seen or seen.ending != self.usual.ending or isinstance(node, ast.Compare)

    def _question(self, kind: str, line: int, text: str, answer: str) -> CodeQuestion:
        return CodeQuestion(
            kind=kind,
            exercise=self.exercise.id,
            source=self.source,
            function=self.call.name,
            arguments=self.call.texts,
            line=line,
            text=text,
            answer=answer,
        )


def _is_easy(value: str) -> bool:
    return len(value) <= LONGEST_QUOTED and not NEEDS_A_CALCULATOR.search(value)


def _expressions(source: str) -> dict[ast.expr, str]:
    """The expressions worth asking about, with a name for each: variables, then the longest."""
    named, parts, lines = {}, {}, source.split("\n")
    for node in (n for f in functions_in(source) for step in f.body for n in ast.walk(step)):
        match node:
            case ast.Assign([ast.Name(name)], value) if isinstance(value, WORKED_OUT):
                named[value] = f"`{name}` just after line {node.lineno}"
            case ast.expr() if isinstance(node, WORKED_OUT):
                text = ast.get_source_segment(source, node) or ""
                is_read = not isinstance(getattr(node, "ctx", None), ast.Store | ast.Del)
                is_clear = len(text) <= LONGEST_QUOTED and lines[node.lineno - 1].count(text) == 1
                if is_read and is_clear and node not in named:
                    parts[node] = f"`{text}` on line {node.lineno}"
    found = named | {node: parts[node] for node in sorted(parts, key=lambda n: -len(parts[n]))}
    return {node: found[node] for node in found if not ONLY_STARTS.fullmatch(ast.unparse(node))}


def _wrapped(source: str, node: ast.expr, wrapping: str) -> str:
    lines = source.encode().splitlines(keepends=True)  # a column counts bytes
    head = b"".join(lines[: node.lineno - 1]) + lines[node.lineno - 1][: node.col_offset]
    text = ast.get_source_segment(source, node) or ""
    return head.decode() + source[len(head.decode()) :].replace(text, wrapping.format(text), 1)


def _end(node: ast.stmt | ast.expr) -> int:
    return node.end_lineno or node.lineno


def functions_in(source: str) -> list[ast.FunctionDef]:
    return [node for node in ast.parse(source).body if isinstance(node, ast.FunctionDef)]
