"""A coursework as plain data: its cells, its exercises and the files that go with it."""

import hashlib
import json
import re
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property
from typing import Any

from courseware.model.headings import last_heading, title_in
from courseware.model.statements import binds, reads

Json = dict[str, Any]


class Role(StrEnum):
    PROSE = "prose"
    GIVEN = "given"
    ILLUSTRATION = "illustration"  # given, but not run in marking
    ANSWER = "answer"
    TEST = "test"
    SCHEME = "scheme"  # nbgrader's task cell, which in an ordinary assignment may carry points


class Way(StrEnum):
    EXAMINED = "examined"  # tests run outside the student's kernel
    ORDINARY = "ordinary"  # tests run inside it, as in nbgrader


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
        """Otherwise it asks for results, a plot or words."""
        return bool(re.search(rf"(?m)^def {re.escape(self.id)}\(", self.answer.source))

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

    @cached_property
    def exercises(self) -> list[Exercise]:
        if self.way is Way.EXAMINED:
            return _exercises_by_ids(self.cells)
        return [e for name in self.notebooks for e in _exercises_by_order(self.cells_of(name))]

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


def _exercises_by_ids(cells: tuple[Cell, ...]) -> list[Exercise]:
    """The convention: the tests of the answer ID are test_ID and test_ID-CRITERION."""
    exercises, statement = [], None
    for cell, following in zip(cells, [*cells[1:], None]):
        if cell.role is Role.PROSE:
            statement = cell
        elif cell.role is Role.ANSWER:
            parts = {test: test.name.partition("-") for test in cells if test.role is Role.TEST}
            tests = tuple(test for test in parts if parts[test][0] == f"test_{cell.name}")
            criteria = {test.name: parts[test][2].replace("-", " ") or "values" for test in tests}
            tested = set().union(*(reads(test.source) for test in tests))
            names = frozenset(binds(cell.source) & tested if tests else ())
            scheme = following if following and following.role is Role.SCHEME else None
            exercises.append(Exercise(cell, tests, statement, names, criteria, scheme))
            statement = None
    return exercises


def _exercises_by_order(cells: list[Cell]) -> list[Exercise]:
    """Ids say nothing here, so a test goes with the latest answer above it that it may be for."""
    exercises: list[Exercise] = []
    statement, testable = None, list[int]()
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
            if cell.cell_type == "code":
                testable = [] if any(exercises[n].tests for n in testable) else testable
                testable += [] if exercises[-1].by_person else [len(exercises) - 1]
        elif cell.role is Role.TEST:
            if not testable:
                exercises.append(Exercise(cell, (), statement))
                statement, testable = None, [len(exercises) - 1]
            read = {n: binds(exercises[n].answer.source) & reads(cell.source) for n in testable}
            number = max(testable, key=lambda n: (bool(read[n]), n))
            old = exercises[number]
            tests = (*old.tests, cell)
            criteria = {**old.criteria, cell.name: f"test {len(tests)}"}
            names = old.names | read[number] if old.answer.role is Role.ANSWER else old.names
            exercises[number] = replace(old, tests=tests, names=names, criteria=criteria)
    return _labelled(exercises, cells)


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
