"""All that an examiner is given."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from courseware.model.coursework import Coursework, Role
from courseware.model.pieces import Piece
from courseware.settings import Limits


@dataclass(frozen=True)
class AskQuestions:
    """A request for questions on the student's own functions. Exercises go by their ids."""

    preferred: frozenset[str]
    only: str | None


@dataclass(frozen=True)
class TryAnswers:
    """A request to judge each of several sources as the answer to one exercise."""

    exercise: str
    sources: list[str]
    quick: bool  # stop at the first case that fails, and search for no mend


@dataclass(frozen=True)
class Job:
    coursework: Coursework
    limits: Limits
    secrets: list[Path]  # hidden even where they lie among Python's own files
    allow_unconfined: bool
    pieces: list[Piece]  # the answers to mark, where no `notebooks` were handed in
    notes: list[str]
    trying: TryAnswers | None = None  # in place of marking
    notebooks: dict[str, list[Piece]] = field(default_factory=dict)
    own_files: dict[str, bytes] = field(default_factory=dict)
    asking: AskQuestions | None = None  # in place of marking
    surveys: bool = False  # its answers are the model's, and the survey is wanted too

    def submitted(self, notebook: str) -> list[Piece] | None:
        """The cells of one notebook, or None if it was not handed in."""
        if self.notebooks:
            return self.notebooks.get(notebook)
        if self.coursework.is_conventional:
            return self.pieces
        answers = {piece.ids[0]: piece.source for piece in self.pieces}
        cells = self.coursework.cells_of(notebook)
        return [Piece(c.cell_type, answers.get(c.name, c.released), (c.grade_id,)) for c in cells]

    def with_answers(self, model: bool) -> "Job":
        """The same job for the model answers, or else for the untouched release."""
        answers = [cell for cell in self.coursework.cells if cell.role is Role.ANSWER]
        if self.coursework.is_conventional:  # plots are slow, and no test needs them
            answers = [cell for cell in answers if not cell.points]
        pieces = [Piece(c.cell_type, c.source if model else c.released, (c.name,)) for c in answers]
        limits = replace(self.limits, slip_share=[])
        coursework = replace(self.coursework, survey=None, failing_tests=frozenset())
        return Job(
            coursework, limits, self.secrets, self.allow_unconfined, pieces, [], surveys=model
        )
