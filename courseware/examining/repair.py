"""Rebuild a submission as the course's own cells, in order, with the student's work in place.

Nothing is taken on trust from a submitted cell but its text. Its ids are only hints of where it
belongs, and whatever belongs nowhere is kept as a cell of the student's own.
"""

import re
from dataclasses import replace

from courseware.coursework import Cell, Coursework, Exercise, Role
from courseware.examining.arranging import arrange
from courseware.pieces import Piece, is_blank, words_of
from courseware.statements import binds, parses, statements

MAX_FRAGMENTS = 6


def repair(coursework: Coursework, submitted: list[Piece]) -> tuple[list[Piece], list[str]]:
    """Return the rebuilt notebook, and a note of each thing that had to be put right."""
    return _Repair(coursework, submitted).result()


class _Repair:
    def __init__(self, coursework: Coursework, submitted: list[Piece]) -> None:
        self.coursework = coursework
        self.position = {cell: index for index, cell in enumerate(coursework.cells)}
        self.notes: dict[str, list[str]] = {}
        self.pieces = [replace(piece, hint=self._hint(piece)) for piece in submitted]
        self._join_fragments()
        self._recognise_course_cells()
        self._find_code_answers()
        self._find_answers_for_a_person()

    def _note(self, what: str, cell: Cell | None = None) -> None:
        self.notes.setdefault(what, []).extend([cell.name] if cell else [])

    def _hint(self, piece: Piece) -> Cell | None:
        for name in piece.ids:
            for cell in self.coursework.cells:
                if name in (cell.name, cell.id):
                    return cell
        for exercise in self.coursework.exercises:  # an answer's opening line is its label
            label = exercise.answer.released.split("\n")[0]
            is_unique = sum(c.released.startswith(label) for c in self.coursework.cells) == 1
            if is_unique and piece.source.lstrip().startswith(label):
                return exercise.answer
        return None

    def _join_fragments(self) -> None:
        """Rejoin a code cell that was split in the middle of a statement or a block."""
        pieces, index = self.pieces, 0
        while index < len(pieces) - 1:
            first, text = pieces[index], pieces[index].source
            for end in range(index + 1, min(index + MAX_FRAGMENTS, len(pieces))):
                other = pieces[end]
                continues = re.match(r"\n*([ \t]+\S|(else|elif|except|finally)\b)", other.source)
                if {first.cell_type, other.cell_type} != {"code"}:
                    break
                if other.hint not in (None, first.hint) or (parses(text) and not continues):
                    break
                text += "\n" + other.source
                if parses(text):
                    pieces[index : end + 1] = [replace(first, source=text)]
                    self._note("Split cells were joined", first.hint)
                    break
            index += pieces[index] is first

    def _recognise_course_cells(self) -> None:
        fixed = [cell for cell in self.coursework.cells if cell.role is not Role.ANSWER]
        by_words = {words_of(text): c for c in fixed for text in (c.master, c.released) if text}
        # Merged into an answer, these would break it. Merged code does no harm.
        foreign = [c for c in fixed if c.cell_type == "markdown" or c.role is Role.TEST]
        for piece in self.pieces:
            hint, words = piece.hint, words_of(piece.source)
            if hint in fixed and hint and words in (words_of(hint.released), words_of(hint.master)):
                piece.cell = hint
                continue
            if words in by_words:
                piece.cell = by_words[words]
                continue
            for cell in foreign:
                text = f"\n{cell.released.strip()}\n"
                if text.strip() and text in f"\n{piece.source}\n":
                    piece.source = f"\n{piece.source}\n".replace(text, "\n").strip("\n")
                    self._note("Cells merged into others were taken out again", cell)
            if hint in fixed and hint:
                self._note("Edited cells were restored, and the edits kept beside them", hint)
        present = {p.cell or p.hint for p in self.pieces}
        for cell in fixed:
            if cell not in present and cell.cell_type == "code":
                self._note("Missing cells were restored", cell)

    def _find_code_answers(self) -> None:
        exercises = [e for e in self.coursework.exercises if not e.by_person]
        chosen: dict[Piece, list[Exercise]] = {}
        for exercise in exercises:
            free = [piece for piece in self.pieces if not piece.cell]
            candidates = [p for p in free if exercise.id in p.source and _defines(p, exercise)]
            if not exercise.is_function:  # another exercise's cell may just be reusing the name
                candidates = [p for p in candidates if not self._borrows(p, exercise)]
            candidates.sort(key=lambda p: (p.cell_type != "code", p.hint is not exercise.answer))
            for piece in candidates[:1]:
                chosen.setdefault(piece, []).append(exercise)
        for piece, answered in chosen.items():
            index = self.pieces.index(piece)
            parts = self._share_out(piece, answered)
            self.pieces[index : index + 1] = parts
            for part in parts:
                if piece.cell_type != "code":
                    self._note("Answers were turned back into code", part.cell)
                elif part.cell is not piece.hint:
                    self._note("Answers were found in other cells", part.cell)
        # Failing that, whatever is in the answer's own cell, and at last its stub.
        for exercise in exercises:
            if not any(piece.cell is exercise.answer for piece in self.pieces):
                hinted = [p for p in self.pieces if not p.cell and p.hint is exercise.answer]
                for piece in sorted(hinted, key=is_blank)[:1]:
                    piece.cell, piece.cell_type = exercise.answer, "code"

    def _borrows(self, piece: Piece, exercise: Exercise) -> bool:
        hint = piece.hint
        return bool(
            hint
            and hint is not exercise.answer
            and hint.role is Role.ANSWER
            and hint.name in binds(piece.source)
            and any(p.hint is exercise.answer for p in self.pieces)
        )

    def _share_out(self, piece: Piece, exercises: list[Exercise]) -> list[Piece]:
        """Cut a cell after each answer in it. Leading lines go with the answer that follows."""
        if len(exercises) == 1:
            return [replace(piece, cell=exercises[0].answer, cell_type="code")]
        found = statements(piece.source)
        ends = {}
        for exercise in exercises:
            end = max(n for n, statement in enumerate(found) if exercise.id in statement.binds)
            others = {e.id for e in exercises} - {exercise.id}
            missing = set(exercise.names).difference(*(s.binds for s in found[: end + 1]))
            for n in range(end + 1, len(found)):  # results that are computed after the main one
                if found[n].binds & others:
                    break
                end = n if found[n].binds & missing else end
            ends[end] = exercise
        parts, start = [], 0
        for end in sorted(ends):
            stop = len(found) if end == max(ends) else end + 1
            text = "\n".join(statement.text for statement in found[start:stop]).strip("\n")
            parts.append(Piece("code", text, cell=ends[end].answer))
            start = stop
        self._note("A cell with several answers was divided")
        return parts

    def _find_answers_for_a_person(self) -> None:
        for exercise in self.coursework.exercises:
            if not exercise.by_person:
                continue
            cell, near, parts = exercise.answer, False, []
            neighbours = self.coursework.cells[max(self.position[cell] - 1, 0) :][:3]
            for piece in self.pieces:
                if known := piece.cell or piece.hint:
                    is_scheme = known.role is Role.SCHEME and cell.cell_type == "markdown"
                    near = known in (exercise.statement, cell) or (
                        is_scheme and known in neighbours
                    )
                is_beside = near and not piece.hint and piece.cell_type == cell.cell_type
                if not piece.cell and (piece.hint is cell or is_beside):
                    parts.append(piece)
            if not parts:
                continue
            written = [p for p in parts if not is_blank(replace(p, hint=cell))] or parts[:1]
            source = "\n\n".join(dict.fromkeys(piece.source for piece in written))
            attachments = {k: v for piece in written for k, v in piece.attachments.items()}
            answer = Piece(cell.cell_type, source, attachments=attachments, cell=cell)
            if len(parts) > 1 or parts[0].hint is not cell:
                self._note("Answers were gathered from the cells around them", cell)
            self.pieces = [
                answer if p is parts[0] else p for p in self.pieces if p not in parts[1:]
            ]

    def result(self) -> tuple[list[Piece], list[str]]:
        found = [piece.cell for piece in self.pieces if piece.cell]
        for exercise in self.coursework.exercises:
            if exercise.answer not in found:
                self._note("Missing cells were restored", exercise.answer)
        if found != sorted(set(found), key=self.position.__getitem__):
            self._note("Cells were put back in order, and copies of the course's cells dropped")
        notes = [what + _listed(names) + "." for what, names in self.notes.items()]
        return arrange(self.coursework, self.pieces), notes


def _defines(piece: Piece, exercise: Exercise) -> bool:
    return exercise.id in binds(piece.source) and (
        piece.cell_type == "code" or parses(piece.source)
    )


def _listed(names: list[str]) -> str:
    names = list(dict.fromkeys(names))
    more = f" and {len(names) - 6} more" if len(names) > 6 else ""
    return f": {', '.join(names[:6])}{more}" if names else ""
