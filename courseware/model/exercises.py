"""An exercise, and how a notebook's cells divide into exercises."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import takewhile

from courseware.model.cells import Cell, Role
from courseware.model.headings import last_heading, title_in
from courseware.model.statements import binds, free_names, mentions, parses, reads, statements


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


def exercises_in(cells: list[Cell], is_conventional: bool) -> list[Exercise]:
    found = _Finder(cells).exercises
    if is_conventional:
        return found
    return _labelled([_with_later_needs(exercise, cells) for exercise in found], cells)


class _Finder:
    """Divides cells into exercises: each is an answer, with the tests that read what it sets."""

    def __init__(self, cells: list[Cell]) -> None:
        self.exercises: list[Exercise] = []
        self._statement: Cell | None = None
        self._sets: dict[int, set[str]] = {}  # by number, of the answers that tests can be for
        self._recent: list[int] = []  # the answers that the next test follows
        code = [s for cell in cells if cell.cell_type == "code" for s in statements(cell.source)]
        self._modules = {name for s in code if s.is_import for name in s.binds}
        for number, cell in enumerate(cells):
            if cell.role is Role.PROSE and cell.source.strip(" \n-"):
                self._statement = cell
            elif cell.role is Role.SCHEME:
                self._task(cell, cells[number - 1])
            elif cell.role is Role.ANSWER:
                self._answer(cell)
            elif cell.role is Role.TEST:
                below = takewhile(lambda later: later.role is not Role.ANSWER, cells[number + 1 :])
                self._test(cell, [later for later in below if later.role is Role.TEST])

    def _begin(self, cell: Cell, statement: Cell | None, scheme: Cell | None = None) -> int:
        self.exercises.append(Exercise(cell, (), statement, scheme=scheme))
        self._statement = None
        return len(self.exercises) - 1

    def _task(self, cell: Cell, before: Cell) -> None:
        if cell.points:
            self._begin(cell, replace(cell, source=cell.released), cell)
        elif self.exercises and (last := self.exercises[-1]).answer is before and last.by_person:
            self.exercises[-1] = replace(last, scheme=cell)

    def _answer(self, cell: Cell) -> None:
        number = self._begin(cell, self._statement)
        if cell.cell_type != "code":
            return
        if any(self.exercises[recent].tests for recent in self._recent):
            self._recent = []
        if not self.exercises[number].by_person:
            self._recent.append(number)
            altered = {name for statement in statements(cell.source) for name in statement.alters}
            self._sets[number] = binds(cell.source) | altered - self._modules

    def _test(self, test: Cell, next_tests: list[Cell]) -> None:
        if not self._recent:  # it follows no answer that is marked automatically
            self._recent = [self._begin(test, self._statement)]
        number = self._owner(test, next_tests)
        names = self._sets.get(number, set()) & read_by(test)
        self.exercises[number] = _with_test(self.exercises[number], test, names)

    def _owner(self, test: Cell, next_tests: list[Cell]) -> int:
        read, latest = read_by(test), self._recent[-1]
        owners = [n for n in self._sets if self.exercises[n].answer.grade_id == named_answer(test)]
        owners = owners or [n for n in self._recent if self._sets.get(n, set()) & read]
        # An answer may work only through a file, so it keeps a test unless it has another.
        own = self._sets.get(latest, set())
        if not owners and (
            self.exercises[latest].tests or any(own & read_by(t) for t in next_tests)
        ):
            owners = [n for n, names in self._sets.items() if names & read - self._modules]
        return owners[-1] if owners else latest


def read_by(test: Cell) -> set[str]:
    """The names that it takes from the cells above it."""
    needed, bound = mentions(test.source) - reads(test.source), set[str]()
    for statement in statements(test.source):
        needed |= statement.needs - bound
        bound |= statement.binds
    return needed


def _with_test(exercise: Exercise, test: Cell, names: set[str]) -> Exercise:
    criterion = f"test {len(exercise.tests) + 1}"
    if named_answer(test) == exercise.answer.grade_id:
        criterion = test.grade_id.partition("-")[2].replace("-", " ") or "values"
    criteria = exercise.criteria | {test.name: criterion}
    tests = (*exercise.tests, test)
    return replace(exercise, tests=tests, names=exercise.names | names, criteria=criteria)


def _with_later_needs(exercise: Exercise, cells: list[Cell]) -> Exercise:
    """The exercise with the names that later cells read of it, which a stand-in must give too."""
    if not exercise.tests or exercise.answer.role is not Role.ANSWER:
        return exercise
    below = cells[cells.index(exercise.answer) + 1 :]
    code = (c for c in below if c.cell_type == "code" and c.role is not Role.ILLUSTRATION)
    read = free_names(statement for cell in code for statement in statements(cell.source))
    own = (s for s in statements(exercise.answer.source) if not s.is_import)
    return replace(exercise, names=exercise.names.union(*(s.binds & read for s in own)))


def named_answer(test: Cell) -> str:
    """The answer that a test's id names. Those of answer ID are test_ID and test_ID-CRITERION."""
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
    """Give each exercise a heading from since the one before, or else its number."""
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
