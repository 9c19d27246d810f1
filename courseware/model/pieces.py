"""A cell of a submitted notebook, cut down to what marking may use."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from courseware.model.coursework import Cell, Role
from courseware.model.statements import statements


@dataclass(eq=False)
class Piece:
    cell_type: str
    source: str
    ids: tuple[str, ...] = ()  # as submitted: nbgrader's, then Jupyter's
    attachments: dict[str, str] = field(default_factory=dict)  # base64, by name
    cell: Cell | None = None  # the course's cell that this is; None for the student's own
    hint: Cell | None = None  # the one that it says it is
    is_unedited: bool = False  # read-only and, by its checksum, just as the student received it
    ran_cleanly: bool = False  # by its saved outputs, which may explain a mark but never give one
    is_skipped: bool = False  # the student has tagged it `skip-execution`
    saved_text: str = ""  # the outputs that it was saved with, for a person to see
    saved_pictures: Sequence[str] = ()

    @property
    def is_given(self) -> bool:
        return bool(self.cell and self.cell.role is Role.GIVEN)


def is_blank(piece: Piece) -> bool:
    cell = piece.cell or piece.hint
    if not piece.attachments and words_of(piece.source) in (
        "",
        words_of(cell.released if cell else ""),
    ):
        return True
    found = statements(piece.source) if piece.cell_type == "code" else ()
    is_for_a_person = bool(cell and cell.role is Role.ANSWER and cell.points)
    return bool(found) and all(s.is_stub for s in found) and not is_for_a_person


def words_of(text: str) -> str:
    return " ".join(text.split())
