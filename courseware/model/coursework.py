"""A coursework as plain data: its cells, its exercises and the files that go with it."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import Any

from courseware.model.cells import Cell, Json, Role
from courseware.model.exercises import Exercise, exercises_in
from courseware.model.statements import (
    Statement,
    statements,
)
from courseware.model.survey import Survey

__all__ = ["Cell", "Coursework", "Exercise", "Json", "Role", "Way", "digest"]


class Way(StrEnum):
    """A policy of marking."""

    EXAMINED = "examined"  # with follow-through and mends
    ORDINARY = "ordinary"  # nbgrader's marks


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
        notebooks = map(self.cells_of, self.notebooks)
        return [one for cells in notebooks for one in exercises_in(cells, self.is_conventional)]

    @cached_property
    def split_cells(self) -> dict[str, tuple[Statement, ...]]:
        """The cells' statements, by source. Splitting takes a second, so a class shares it."""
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
        """A digest of all that the gradebook depends on, and not of prose or illustrations."""
        return self._digest_without(Role.PROSE, Role.ILLUSTRATION)

    @cached_property
    def marking_digest(self) -> str:
        """A digest of all that marking depends on, and so not of the mark schemes' wording."""
        own = self._digest_without(Role.PROSE, Role.ILLUSTRATION, Role.SCHEME)
        return digest([own, self.right_answers]) if self.right_answers else own

    def _digest_without(self, *inert: Role) -> str:
        counted = [cell for cell in self.cells if cell.role not in inert or cell.points]
        cells = [(cell.name, cell.role, cell.source, cell.points) for cell in counted]
        way = [] if self.way is Way.EXAMINED else [self.way, self.harmless]
        failing = sorted(self.failing_tests)
        return digest([cells, self.files_digest or digest_data(self.files), *way, *failing])


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:32]


def digest_files(files: dict[str, bytes]) -> str:
    return digest({path: hashlib.sha256(data).hexdigest() for path, data in files.items()})


def digest_data(files: dict[str, bytes]) -> str:
    """A digest of the files that can change a mark."""
    return digest_files({path: data for path, data in files.items() if not path.endswith(".md")})
