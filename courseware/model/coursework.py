"""A coursework as plain data: its cells, its exercises and the files that go with it."""

import hashlib
import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property
from typing import Any

from courseware.model.headings import last_heading, title_in
from courseware.model.statements import (
    Statement,
    binds,
    free_names,
    mentions,
    parses,
    reads,
    statements,
)
from courseware.model.survey import Survey

Json = dict[str, Any]


class Role(StrEnum):
    PROSE = "prose"
    GIVEN = "given"
    ILLUSTRATION = "illustration"  # given, but not run in marking
    ANSWER = "answer"
    TEST = "test"
    SCHEME = "scheme"  # nbgrader's task cell, which in an ordinary assignment may carry points


class Way(StrEnum):
    """A policy of marking."""

    EXAMINED = "examined"  # with follow-through and mends
    ORDINARY = "ordinary"  # nbgrader's marks


@dataclass(frozen=True, eq=False)
class Cell:
    id: str  # Jupyter's, made unique within the coursework
    role: Role
    cell_type: str
    source: str  # as in source/, with the model answer
    master: str  # with a stub for the answer, but still with hidden tests and mark scheme
    released: str
    metadata: Json
    notebook: str = ""  # named only where the coursework is not the one notebook NAME.ipynb
    attachments: dict[str, str] = field(default_factory=dict)  # pictures in base64, by name

    @property
    def grade_id(self) -> str:
        return str(self.metadata.get("nbgrader", {}).get("grade_id", self.id))

    @property
    def name(self) -> str:
        """Unique within the coursework, whose notebooks may repeat one another's ids."""
        return f"{self.notebook}/{self.grade_id}" if self.notebook else self.grade_id

    @property
    def points(self) -> float:
        return float(self.metadata.get("nbgrader", {}).get("points", 0))


@dataclass(frozen=True, eq=False)
class Exercise:
    answer: Cell  # in an ordinary assignment, perhaps a task or a test that follows no answer
    tests: tuple[Cell, ...]
    statement: Cell | None
    names: frozenset[str] = frozenset()  # what it asks the student to define
    criteria: dict[str, str] = field(default_factory=dict)  # in words, by test cell
    scheme: Cell | None = None
    label: str = ""  # its title, where that is not simply its statement's heading

    @property
    def id(self) -> str:
        return self.answer.name

    @property
    def by_person(self) -> bool:
        is_task = self.answer.role is Role.SCHEME
        return not self.tests and (is_task or bool(self.answer.metadata["nbgrader"]["grade"]))

    @property
    def graded_cells(self) -> tuple[Cell, ...]:
        return (self.answer, *self.tests) if self.by_person else self.tests

    @property
    def points(self) -> float:
        return sum(cell.points for cell in self.graded_cells)

    @property
    def title(self) -> str:
        statement = self.statement.source if self.statement else ""
        return self.label or last_heading(statement) or self.id

    @cached_property
    def is_function(self) -> bool:
        """Whether it asks for functions or classes, rather than results, a plot or words."""
        declared = (s.binds for s in statements(self.answer.source) if s.declares_code)
        functions = set[str]().union(*declared)
        return self.answer.grade_id in functions or bool(self.names) and self.names <= functions

    @cached_property
    def subject(self) -> str:
        """The main name that it asks for, if any."""
        source = self.answer.source
        if self.answer.grade_id in binds(source):
            return self.answer.grade_id
        return min(self.names, key=lambda name: (source.find(name), name), default="")

    def criterion(self, cell: Cell) -> str:
        return self.criteria.get(cell.name, "marked by a person")

    @property
    def main_test(self) -> Cell | None:
        """The test on typical inputs."""
        return next((test for test in self.tests if self.criterion(test) == "values"), None)


@dataclass(frozen=True, eq=False)
class Coursework:
    name: str
    cells: tuple[Cell, ...]
    metadata: Json
    files: dict[str, bytes]  # by path beside the notebook
    way: Way = Way.EXAMINED
    files_digest: str = ""  # of the course's own files, and so not of our `checks`
    harmless: str = ""  # a pattern for what an ordinary test may write to stderr
    right_answers: dict[str, list[str]] = field(default_factory=dict)  # that mends may borrow from
    failing_tests: frozenset[str] = frozenset()  # by name: the model answers fail these
    withheld: dict[str, bytes] = field(default_factory=dict)  # files that only the tests may read
    # It is examined, is one notebook and has our ids. So a student's cells can be found by the
    # names that they define, and need no files or commands of their own.
    is_conventional: bool = False
    editable: Sequence[str] = ()  # its files that a student's own may replace
    survey: Survey | None = None  # None until it has been built

    @cached_property
    def exercises(self) -> list[Exercise]:
        found = []
        for cells in map(self.cells_of, self.notebooks):
            exercises = _find_exercises(cells)
            if not self.is_conventional:
                exercises = _labelled([_with_later_needs(one, cells) for one in exercises], cells)
            found += exercises
        return found

    @cached_property
    def split_cells(self) -> dict[str, tuple[Statement, ...]]:
        """By source. Splitting them takes a second, so it is done once for a whole class."""
        code = (cell for cell in self.cells if cell.cell_type == "code")
        return {text: statements(text) for cell in code for text in (cell.source, cell.released)}

    @cached_property
    def notebooks(self) -> list[str]:
        return list(dict.fromkeys(map(self.notebook_of, self.cells)))

    def notebook_of(self, cell: Cell) -> str:
        return cell.notebook or self.name

    def cells_of(self, notebook: str) -> list[Cell]:
        return [cell for cell in self.cells if self.notebook_of(cell) == notebook]

    @property
    def points(self) -> float:
        return sum(exercise.points for exercise in self.exercises)

    @cached_property
    def digest(self) -> str:
        """Changes with all that the gradebook depends on, and not with prose or illustrations."""
        return self._digest_without(Role.PROSE, Role.ILLUSTRATION)

    @cached_property
    def marking_digest(self) -> str:
        """A reworded mark scheme is no reason to run anybody's code again."""
        own = self._digest_without(Role.PROSE, Role.ILLUSTRATION, Role.SCHEME)
        return digest([own, self.right_answers]) if self.right_answers else own

    def _digest_without(self, *inert: Role) -> str:
        counted = [cell for cell in self.cells if cell.role not in inert or cell.points]
        cells = [(cell.name, cell.role, cell.source, cell.points) for cell in counted]
        way = [] if self.way is Way.EXAMINED else [self.way, self.harmless]
        failing = sorted(self.failing_tests)
        return digest([cells, self.files_digest or digest_data(self.files), *way, *failing])


def _find_exercises(cells: list[Cell]) -> list[Exercise]:
    """An exercise is an answer, with the tests that read what it sets."""
    exercises: list[Exercise] = []
    statement, untested = None, list[int]()  # the answers since the last test, or before that
    code = [s for cell in cells if cell.cell_type == "code" for s in statements(cell.source)]
    modules = {name for statement in code if statement.is_import for name in statement.binds}
    sets: dict[int, set[str]] = {}  # by number, of the answers that tests can be for
    for before, cell in zip([None, *cells], cells):
        if cell.role is Role.PROSE:
            statement = cell if cell.source.strip(" \n-") else statement
        elif cell.role is Role.SCHEME and not cell.points:
            if exercises and exercises[-1].answer is before and exercises[-1].by_person:
                exercises[-1] = replace(exercises[-1], scheme=cell)
        elif cell.role is Role.SCHEME:
            question = replace(cell, source=cell.released)
            exercises.append(Exercise(cell, (), question, scheme=cell))
            statement = None
        elif cell.role is Role.ANSWER:
            exercises.append(Exercise(cell, (), statement))
            statement = None
            if cell.cell_type == "code" and any(exercises[n].tests for n in untested):
                untested = []
            if cell.cell_type == "code" and not exercises[-1].by_person:
                untested.append(len(exercises) - 1)
                altered = {name for s in statements(cell.source) for name in s.alters}
                sets[len(exercises) - 1] = binds(cell.source) | altered - modules
        elif cell.role is Role.TEST:
            read = _read_by(cell)
            owner = [n for n in sets if named_answer(cell) == exercises[n].answer.grade_id]
            owner = owner or [n for n in untested if sets.get(n, set()) & read]
            if untested and not owner:
                owner = [n for n in sets if sets[n] & read - modules] or untested
            if not owner:  # it follows no answer that is marked automatically
                exercises.append(Exercise(cell, (), statement))
                statement, untested = None, (owner := [len(exercises) - 1])
            old = exercises[owner[-1]]
            exercises[owner[-1]] = _with_test(old, cell, sets.get(owner[-1], set()) & read)
    return exercises


def _read_by(test: Cell) -> set[str]:
    """The names that it takes from the cells above it."""
    found = statements(test.source)
    return free_names(found) | mentions(test.source) - reads(test.source)


def _with_test(exercise: Exercise, test: Cell, names: set[str]) -> Exercise:
    criterion = f"test {len(exercise.tests) + 1}"
    if named_answer(test) == exercise.answer.grade_id:
        criterion = test.grade_id.partition("-")[2].replace("-", " ") or "values"
    criteria = exercise.criteria | {test.name: criterion}
    tests = (*exercise.tests, test)
    return replace(exercise, tests=tests, names=exercise.names | names, criteria=criteria)


def _with_later_needs(exercise: Exercise, cells: list[Cell]) -> Exercise:
    """A stand-in must also give what later cells read of it, though no test of its own does."""
    if not exercise.tests or exercise.answer.role is not Role.ANSWER:
        return exercise
    below = cells[cells.index(exercise.answer) + 1 :]
    code = (c for c in below if c.cell_type == "code" and c.role is not Role.ILLUSTRATION)
    read = free_names(statement for cell in code for statement in statements(cell.source))
    own = (s for s in statements(exercise.answer.source) if not s.is_import)
    return replace(exercise, names=exercise.names.union(*(s.binds & read for s in own)))


def named_answer(test: Cell) -> str:
    """Our convention: the tests of the answer ID are test_ID and test_ID-CRITERION."""
    return test.grade_id.partition("-")[0][5:] if test.grade_id.startswith("test_") else ""


def keeps_our_convention(cells: Iterable[Cell]) -> bool:
    """Whether each test is named after an answer above it, and each answer after what it makes."""
    answers: dict[str, Cell] = {}
    for cell in cells:
        if cell.role is Role.ANSWER and not cell.metadata["nbgrader"].get("grade"):
            answers[cell.grade_id] = cell
        elif cell.role is Role.SCHEME and cell.points:
            return False
        elif cell.role is Role.TEST and named_answer(cell) not in answers:
            return False
    return all(
        name in binds(cell.source) or not parses(cell.source) for name, cell in answers.items()
    )


def _labelled(exercises: list[Exercise], cells: list[Cell]) -> list[Exercise]:
    """Each takes a heading since the one before, or else its number."""
    labelled, start, heading, part = [], 0, "", 1
    for number, exercise in enumerate(exercises, start=1):
        answer, end = exercise.answer, cells.index(exercise.answer) + 1
        prose = [
            c.released
            for c in cells[start:end]
            if c.role is Role.PROSE or c.role is Role.SCHEME and c.points
        ]
        title = title_in("\n\n".join(prose))
        heading, part = (title, 1) if title else (heading, part + 1)
        if not title:  # a number of ours must not pass for one of the notebook's
            title = f"{heading}, part {part}" if re.search(r"\d", heading) else f"Question {number}"
        labelled.append(
            replace(exercise, label=f"{answer.notebook}: {title}" if answer.notebook else title)
        )
        start = end
    return labelled


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:32]


def digest_files(files: dict[str, bytes]) -> str:
    return digest({path: hashlib.sha256(data).hexdigest() for path, data in files.items()})


def digest_data(files: dict[str, bytes]) -> str:
    """Of the files that can change a mark."""
    return digest_files({path: data for path, data in files.items() if not path.endswith(".md")})
