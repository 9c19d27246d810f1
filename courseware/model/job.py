"""All that an examiner is given."""

from dataclasses import dataclass, field
from pathlib import Path

from courseware.model.coursework import Coursework
from courseware.model.pieces import Piece
from courseware.settings import Limits


@dataclass(frozen=True)
class Job:
    coursework: Coursework
    limits: Limits
    secrets: list[Path]  # hidden even where they lie among Python's own files
    allow_unconfined: bool
    pieces: list[Piece]
    notes: list[str]
    trial: tuple[str, list[str], bool] | None = None  # see `try_answers`
    # An ordinary assignment's. With no notebooks, `pieces` are answers to put into the release.
    notebooks: dict[str, list[Piece]] = field(default_factory=dict)
    own_files: dict[str, bytes] = field(default_factory=dict)
