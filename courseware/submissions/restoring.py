"""Put the course's read-only cells back into a notebook, whatever its ids.

Any cell may depend on any other, so the student's cells keep their text and their order.
"""

import re
from dataclasses import dataclass, field, replace
from itertools import takewhile

from courseware.model.coursework import Cell, Role
from courseware.model.pieces import Piece, is_blank, words_of

NOT_RUN = "# This was typed into a read-only cell, so it was not run."
QUOTED = re.compile(r"""(?m)(?<== )("[^"\n]*"|'[^'\n]*') *$""")


@dataclass
class Restored:
    pieces: list[Piece] = field(default_factory=list)
    absent: set[Cell] = field(default_factory=set)  # answers that are shown as stubs, and not run
    typed: list[Piece] = field(default_factory=list)  # edited read-only code, shown but not run
    notes: list[tuple[str, Cell]] = field(default_factory=list)

    def own_after(self, index: int, step: int = 1) -> list[Piece]:
        """The student's own cells that directly follow this one or, with -1, precede it."""
        side = self.pieces[index + 1 :] if step > 0 else self.pieces[:index][::-1]
        return list(takewhile(lambda piece: not piece.cell, side))


def restore(cells: list[Cell], submitted: list[Piece]) -> Restored:
    pieces, restored = _with_hints(cells, submitted), Restored()
    chosen = {cell: _choose(cell, [p for p in pieces if p.hint is cell]) for cell in cells}
    heading = list(takewhile(lambda cell: not _is_fixed_or_answer(cell), cells))
    for piece in pieces:
        if form := next((c for c in heading if _fills_in(piece, c, chosen[c])), None):
            piece.cell, chosen[form] = form, piece
            restored.pieces.append(piece)
        elif piece.hint and piece is chosen[piece.hint]:
            restored.pieces += _as_cell(piece, piece.hint, restored)
        elif piece.hint and _is_fixed_or_answer(piece.hint) and _is_as_released(piece):
            restored.notes.append(("Copies of cells were dropped", piece.hint))
        elif piece.source.strip():
            restored.pieces.append(piece)
    index = -1
    for cell in cells:
        if chosen[cell]:
            index = next(n for n, p in enumerate(restored.pieces) if p is chosen[cell])
        elif _is_fixed_or_answer(cell) or cell.role is Role.PROSE:
            index = _put_back(cell, index, restored)
    return restored


def _with_hints(cells: list[Cell], submitted: list[Piece]) -> list[Piece]:
    """Recognise cells by their ids and then, since some editors drop those, by their text."""
    by_id = {cell.id: cell for cell in cells} | {cell.grade_id: cell for cell in cells}
    pieces = [replace(p, hint=next(filter(None, map(by_id.get, p.ids)), None)) for p in submitted]
    hinted = {piece.hint for piece in pieces}
    free: dict[str, list[Cell]] = {}
    for cell in cells:
        if cell not in hinted and cell.role is not Role.ANSWER and cell.released.strip():
            free.setdefault(words_of(cell.released), []).append(cell)
    for piece in pieces:
        if not piece.hint and (alike := free.get(words_of(piece.source))):
            piece.hint = alike.pop(0)
    return pieces


def _choose(cell: Cell, copies: list[Piece]) -> Piece | None:
    """The copy that counts: the last, as in nbgrader, but a written answer beats a blank one."""
    wanted = [p for p in copies if _is_as_released(p) != (cell.role is Role.ANSWER)] or copies
    return wanted[-1] if wanted else None


def _fills_in(piece: Piece, cell: Cell, chosen: Piece | None) -> bool:
    """Whether it only fills in a header's `NAME = ""`, which markers should not see."""
    blanked = {QUOTED.sub("", text).strip() for text in (piece.source, cell.released)}
    is_free = chosen is piece or not (chosen or piece.hint)
    return is_free and piece.cell_type == cell.cell_type == "code" and len(blanked) == 1


def _as_cell(piece: Piece, cell: Cell, restored: Restored) -> list[Piece]:
    edits = []
    if cell.role is Role.ANSWER:
        if (piece.cell_type == "code") != (cell.cell_type == "code"):
            restored.notes.append(("Answers were given back their kind of cell", cell))
        piece.cell, piece.cell_type = cell, cell.cell_type
        return [piece]
    if not _is_as_released(piece):
        if not _is_fixed_or_answer(cell):
            return [piece]  # students may change this one, so it is now theirs
        restored.notes.append(("Edits to read-only cells were undone", cell))
        piece.ran_cleanly = False  # that was another test
        if cell.cell_type != "code":
            edits = [replace(piece, hint=None)]
        elif set(piece.source.split()) - set(cell.master.split()):
            edits = [replace(piece, cell_type="code", source=f"{NOT_RUN}\n{piece.source}")]
            restored.typed += edits
    piece.cell, piece.cell_type, piece.source = cell, cell.cell_type, cell.master
    return [piece, *edits]


def _put_back(cell: Cell, index: int, restored: Restored) -> int:
    """Place a missing cell after the one at `index`, and return where it is."""
    own = restored.own_after(index)
    if cell.role is Role.ANSWER:
        for offset, piece in enumerate(own, start=1):
            if piece.cell_type == cell.cell_type and not piece.hint:
                piece.cell = cell
                restored.notes.append(("Answers were recognised by their place", cell))
                return index + offset
        restored.absent.add(cell)
    if cell.cell_type == "code" or cell.role is Role.ANSWER:
        restored.notes.append(("Missing cells were restored", cell))
    index += 1 + (len(own) if cell.role is Role.TEST else 0)  # after the work that it may test
    restored.pieces.insert(index, Piece(cell.cell_type, cell.master, cell=cell))
    return index


def _is_fixed_or_answer(cell: Cell) -> bool:
    return "nbgrader" in cell.metadata


def _is_as_released(piece: Piece) -> bool:
    assert piece.hint
    if piece.hint.role is Role.ANSWER:
        return is_blank(piece)
    if not _is_fixed_or_answer(piece.hint) and "code" in (piece.cell_type, piece.hint.cell_type):
        return (piece.cell_type, piece.source.strip()) == ("code", piece.hint.released.strip())
    return piece.is_unedited or words_of(piece.source) == words_of(piece.hint.released)
