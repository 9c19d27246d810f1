"""All that an examiner is given."""

from dataclasses import dataclass, field
from pathlib import Path

from courseware.model.coursework import Coursework, Way
from courseware.model.pieces import Piece
from courseware.settings import Limits


@dataclass(frozen=True)
class MarkNotebook:
    """Of an examined coursework."""

    pieces: list[Piece]


@dataclass(frozen=True)
class RunNotebooks:
    """Of an ordinary assignment."""

    notebooks: dict[str, list[Piece]]
    own_files: dict[str, bytes]


@dataclass(frozen=True)
class FillRelease:
    """Put these answers, by cell, into an ordinary assignment's release, and mark that."""

    answers: dict[str, str]


@dataclass(frozen=True)
class TryAnswers:
    """See `try_answers`."""

    exercise: str
    sources: list[str]
    quick: bool


@dataclass(frozen=True)
class AskQuestions:
    """On the student's own functions in an examined coursework. Exercises go by their ids."""

    preferred: frozenset[str]
    only: str | None


Task = MarkNotebook | RunNotebooks | FillRelease | TryAnswers | AskQuestions


@dataclass(frozen=True)
class Job:
    """Its fields are public. Within the examiner, `task` says which of them count."""

    coursework: Coursework
    limits: Limits
    secrets: list[Path]  # hidden even where they lie among Python's own files
    allow_unconfined: bool
    pieces: list[Piece]
    notes: list[str]
    trial: tuple[str, list[str], bool] | None = None
    notebooks: dict[str, list[Piece]] = field(default_factory=dict)
    own_files: dict[str, bytes] = field(default_factory=dict)
    asking: AskQuestions | None = None

    @property
    def task(self) -> Task:
        if self.asking:
            return self.asking
        if self.trial:
            return TryAnswers(*self.trial)
        if self.coursework.way is Way.EXAMINED:
            return MarkNotebook(self.pieces)
        if self.notebooks:
            return RunNotebooks(self.notebooks, self.own_files)
        return FillRelease({piece.ids[0]: piece.source for piece in self.pieces})
