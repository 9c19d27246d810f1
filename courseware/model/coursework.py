"""A coursework as plain data: its cells, its exercises and the files that go with it."""

import hashlib
import json
import re
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import Any

from courseware.model.statements import binds, reads

Json = dict[str, Any]


class Role(StrEnum):
    PROSE = "prose"
    GIVEN = "given"
    ILLUSTRATION = "illustration"  # given, but not run in marking
    ANSWER = "answer"
    TEST = "test"
    SCHEME = "scheme"


@dataclass(frozen=True, eq=False)
class Cell:
    id: str  # Jupyter's
    role: Role
    cell_type: str
    source: str  # as in source/, with the model answer
    master: str  # with a stub for the answer, but still with hidden tests and mark scheme
    released: str
    metadata: Json

    @property
    def name(self) -> str:
        return str(self.metadata.get("nbgrader", {}).get("grade_id", self.id))

    @property
    def points(self) -> float:
        return float(self.metadata.get("nbgrader", {}).get("points", 0))


@dataclass(frozen=True, eq=False)
class Exercise:
    answer: Cell
    tests: tuple[Cell, ...]
    statement: Cell | None

    @property
    def id(self) -> str:
        return self.answer.name

    @property
    def by_person(self) -> bool:
        return bool(self.answer.metadata["nbgrader"]["grade"])

    @property
    def graded_cells(self) -> tuple[Cell, ...]:
        return (self.answer, *self.tests) if self.by_person else self.tests

    @property
    def points(self) -> float:
        return sum(cell.points for cell in self.graded_cells)

    @property
    def title(self) -> str:
        headings = re.findall(r"(?m)^#+ +(.+)", self.statement.source if self.statement else "")
        return re.sub(r" *\([\d.]+ marks?\)|[$`]", "", headings[-1]) if headings else self.id

    @cached_property
    def names(self) -> frozenset[str]:
        """What the exercise asks for: the names that its model binds and its tests read."""
        if not self.tests:
            return frozenset()
        tested = set().union(*(reads(test.source) for test in self.tests))
        return frozenset(binds(self.answer.source) & tested)

    @cached_property
    def is_function(self) -> bool:
        """Otherwise it asks for results, a plot or words."""
        return bool(re.search(rf"(?m)^def {re.escape(self.id)}\(", self.answer.source))

    def criterion(self, cell: Cell) -> str:
        if cell is self.answer:
            return "marked by a person"
        return cell.name.partition("-")[2].replace("-", " ") or "values"


@dataclass(frozen=True, eq=False)
class Coursework:
    name: str
    cells: tuple[Cell, ...]
    metadata: Json
    files: dict[str, bytes]  # by path beside the notebook

    @cached_property
    def exercises(self) -> list[Exercise]:
        exercises, statement = [], None
        for cell in self.cells:
            if cell.role is Role.PROSE:
                statement = cell
            elif cell.role is Role.ANSWER:
                tests = (c for c in self.cells if c.role is Role.TEST)
                own = tuple(t for t in tests if t.name.partition("-")[0] == f"test_{cell.name}")
                exercises.append(Exercise(cell, own, statement))
                statement = None
        return exercises

    @property
    def points(self) -> float:
        return sum(exercise.points for exercise in self.exercises)

    @cached_property
    def digest(self) -> str:
        """Changes with all that marking depends on, and not with prose or illustrations."""
        inert = (Role.PROSE, Role.ILLUSTRATION)
        cells = [(c.name, c.role, c.source, c.points) for c in self.cells if c.role not in inert]
        files = {path: data for path, data in self.files.items() if not path.endswith(".md")}
        return digest([cells, digest_files(files)])


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:32]


def digest_files(files: dict[str, bytes]) -> str:
    return digest({path: hashlib.sha256(data).hexdigest() for path, data in files.items()})
