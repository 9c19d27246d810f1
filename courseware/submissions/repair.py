"""Repair one notebook, and say what the student's work on each exercise is.

A conventional coursework is rebuilt in the course's order, with its answers found by name. In any
other, a cell may depend on anything, so the student's order stays.
"""

import re
from dataclasses import dataclass, field
from enum import Enum, auto

from courseware.model.coursework import Cell, Coursework, Exercise, Role
from courseware.model.pieces import Piece, is_blank
from courseware.model.statements import binds, parses, statements
from courseware.submissions.rebuilding import rebuild
from courseware.submissions.restoring import Restored, restore

FEWEST_WORDS = 6  # in a cell with code, fewer are hardly an answer


class Astray(Enum):
    ELSEWHERE = auto()  # its cell is blank, but the answer may be in another
    TYPED = auto()  # the answer may have been typed into a read-only cell


@dataclass(frozen=True)
class ExerciseWork:
    answer: Piece
    pieces: list[Piece]  # all that a person's mark would be given for
    is_blank: bool
    is_surely_blank: bool  # so that nobody need look
    astray: Astray | None = None


@dataclass
class Repaired:
    pieces: list[Piece]
    work: dict[Exercise, ExerciseWork]
    notes: list[str]
    unrun: set[Piece] = field(default_factory=set)  # shown, but not run

    def __post_init__(self) -> None:
        self.unrun |= {piece for piece in self.pieces if piece.is_skipped and not piece.cell}


def repair(coursework: Coursework, notebook: str, submitted: list[Piece]) -> Repaired:
    cells = coursework.cells_of(notebook)
    exercises = [exercise for exercise in coursework.exercises if exercise.answer in cells]
    if coursework.is_conventional:
        pieces, notes = rebuild(coursework, submitted)
        return Repaired(pieces, {e: _rebuilt_work(e.answer, pieces) for e in exercises}, notes)
    restored = restore(cells, submitted)
    work = {exercise: _restored_work(exercise, restored) for exercise in exercises}
    unrun = {*restored.typed, *(p for p in restored.pieces if p.cell in restored.absent)}
    return Repaired(restored.pieces, work, _notes(restored), unrun)


def _rebuilt_work(cell: Cell, pieces: list[Piece]) -> ExerciseWork:
    answer = next(piece for piece in pieces if piece.cell is cell)
    if not is_blank(answer):
        return ExerciseWork(answer, [answer], False, False)
    strays = [piece for piece in pieces if not piece.cell and _may_hold(piece, answer.cell_type)]
    return ExerciseWork(
        answer, strays, True, not strays, Astray.ELSEWHERE if strays and cell.points else None
    )


def _may_hold(piece: Piece, cell_type: str) -> bool:
    """Whether it may be a stray answer. Words in a code cell may be bare, a comment or a string."""
    if piece.cell_type == cell_type or piece.cell_type != "code":
        return piece.cell_type == cell_type
    remarks = " ".join(
        re.findall(r"(?s)#[^\n]*|\"{3}.*?\"{3}|'{3}.*?'{3}|\"[^\"\n]*\"", piece.source)
    )
    words = re.findall(r"\w+", remarks if parses(piece.source) else piece.source)
    has_only_remarks = not statements(piece.source)
    return len(words) >= (1 if has_only_remarks else FEWEST_WORDS)


def _restored_work(exercise: Exercise, restored: Restored) -> ExerciseWork:
    cell = exercise.answer
    index = next(n for n, piece in enumerate(restored.pieces) if piece.cell is cell)
    answer, near = restored.pieces[index], _near(index, restored)
    typed = [piece for piece in restored.typed if _may_answer(piece, exercise, answer)]
    near += [piece for piece in typed if piece not in near]
    blank = cell.role is Role.ANSWER and is_blank(answer) and not near
    is_stub = answer.source.strip() == cell.released.strip() and cell not in restored.absent
    pieces = [answer, *near] if cell.role is Role.ANSWER else near
    return ExerciseWork(answer, pieces, blank, blank and is_stub, Astray.TYPED if typed else None)


def _near(index: int, restored: Restored) -> list[Piece]:
    """The student's own cells that may be part of the answer at `index`."""
    pieces, cell = restored.pieces, restored.pieces[index].cell
    if cell and cell.role is Role.SCHEME:  # a task's answer may be anywhere
        return [piece for piece in pieces if not piece.cell and piece not in restored.typed]
    near, above = restored.own_after(index), restored.own_after(index, -1)
    if not (previous := pieces[index - len(above) - 1].cell) or previous.role is Role.PROSE:
        near = above + near
    return [piece for piece in near if not piece.hint or piece.cell_type != "code"]


def _may_answer(typed: Piece, exercise: Exercise, answer: Piece) -> bool:
    """Whether typing in a read-only cell may be the answer, as a `print` below one is not."""
    assert typed.hint
    if (binds(typed.source) - binds(typed.hint.released)) & binds(exercise.answer.source):
        return True
    looked_empty = not statements(typed.hint.released)
    return typed.hint in exercise.tests and (looked_empty or is_blank(answer))


def _notes(restored: Restored) -> list[str]:
    cells: dict[str, dict[str, None]] = {}
    for what, cell in restored.notes:
        cells.setdefault(what, {})[cell.name] = None
    return [
        f"{what}: {', '.join(list(names)[:6])}{', ...' if len(names) > 6 else '.'}"
        for what, names in cells.items()
    ]
