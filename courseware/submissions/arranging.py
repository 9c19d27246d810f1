"""Put recognised cells in the course's order, and the student's own cells where they still work.

A place is the index of a course cell, with a fraction for cells that go between two of them.
"""

from collections.abc import Iterable

from courseware.model.coursework import Coursework, Exercise, Role
from courseware.model.pieces import Piece, is_blank
from courseware.model.statements import binds, free_names, reads, statements

JUST_ABOVE, JUST_BELOW, BELOW = -0.3, 0.2, 0.5


def arrange(coursework: Coursework, pieces: list[Piece]) -> list[Piece]:
    answers = {p.cell: p for p in pieces if p.cell and p.cell.role is Role.ANSWER}
    places = _places_as_submitted(coursework, pieces)
    available: set[str] = set()
    course_cells = []
    exercises = {exercise.answer: exercise for exercise in coursework.exercises}
    for index, cell in enumerate(coursework.cells):
        piece = answers.get(cell) or Piece(cell.cell_type, cell.master, cell=cell)
        course_cells.append(piece)
        if cell in answers and cell.cell_type == "code" and not exercises[cell].is_function:
            _gather(exercises[cell], piece, index, pieces, places, available)
        if cell.cell_type == "code" and cell.role in (Role.GIVEN, Role.ANSWER):
            available |= binds(piece.source)
    places.update({piece: index for index, piece in enumerate(course_cells)})
    return sorted(places, key=places.__getitem__)


def _places_as_submitted(coursework: Coursework, pieces: list[Piece]) -> dict[Piece, float]:
    places: dict[Piece, float] = {}
    furthest = -1
    for piece in pieces:
        if piece.cell:
            furthest = max(furthest, coursework.cells.index(piece.cell))
        elif is_blank(piece):
            continue
        elif piece.hint and piece.hint.role is Role.GIVEN:
            # Above the restored cell, so that its additions count but its edits do not.
            furthest = max(furthest, coursework.cells.index(piece.hint))
            places[piece] = coursework.cells.index(piece.hint) + JUST_ABOVE
        else:
            places[piece] = furthest + BELOW
    return places


def _gather(
    exercise: Exercise,
    answer: Piece,
    here: int,
    pieces: list[Piece],
    places: dict[Piece, float],
    available: set[str],
) -> None:
    """Bring a result the student's own cells that complete it, and those that prepare it."""
    index = pieces.index(answer)
    above, below = (
        [piece for piece in side if piece in places and piece.cell_type == "code"]
        for side in (reversed(pieces[:index]), pieces[index + 1 :])
    )
    group, missing = [answer], exercise.names - binds(answer.source)
    for piece in above + below:
        if binds(piece.source) & missing:
            missing -= binds(piece.source)
            uses_answer = exercise.id in _free_names([piece]) or (
                piece in below and not binds(piece.source) & _free_names([answer])
            )
            places[piece] = here + (JUST_BELOW if uses_answer else JUST_ABOVE)
            group.append(piece)

    needed, needed_first = _free_names(group), _free_names([answer])
    for piece in above + below:
        if piece not in group and binds(piece.source) & (needed - available):
            is_first = piece in above or bool(binds(piece.source) & needed_first)
            places[piece] = min(places[piece], here + (JUST_ABOVE if is_first else JUST_BELOW))
            needed = needed - binds(piece.source) | _free_names([piece])
            needed_first |= _free_names([piece]) if is_first else set()
            group.append(piece)

    # A cell between a preparation and the answer may add to it, as in `errors.append(...)`.
    prepared: set[str] = set()
    for piece in reversed(above):
        if piece in group:
            prepared |= binds(piece.source)
        elif reads(piece.source) & prepared:
            places[piece] = min(places[piece], here + JUST_ABOVE)


def _free_names(pieces: Iterable[Piece]) -> set[str]:
    return free_names(statement for piece in pieces for statement in statements(piece.source))
