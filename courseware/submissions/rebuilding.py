"""Rebuild a submission as the course's own cells, in order, with the student's work in place.

Nothing is taken on trust from a submitted cell but its text. Its ids are only hints of where it
belongs, and whatever belongs nowhere is kept as a cell of the student's own.
"""

import re
from dataclasses import replace

from courseware.model.coursework import Cell, Coursework, Exercise, Role
from courseware.model.pieces import Piece, is_blank, words_of
from courseware.model.statements import binds, parses, statements
from courseware.submissions.arranging import arrange
from courseware.submissions.corrections import is_the_courses, up_to_date

MAX_FRAGMENTS = 6
CONTINUATION = re.compile(r"(?:[ \t]*+\n)*+(?:[ \t]+\S|(?:else|elif|except|finally)\b)")


def rebuild(coursework: Coursework, submitted: list[Piece]) -> tuple[list[Piece], list[str]]:
    """Return the rebuilt notebook, and a note of each thing that had to be put right."""
    return _Rebuilding(coursework, submitted).result()


class _Rebuilding:
    def __init__(self, coursework: Coursework, submitted: list[Piece]) -> None:
        self.coursework = coursework
        self.position = {cell: index for index, cell in enumerate(coursework.cells)}
        self.notes: dict[str, list[str]] = {}
        self.labels = _labels(coursework)
        hinted = [replace(piece, hint=self._hint(piece)) for piece in submitted]
        current = [up_to_date(piece) for piece in hinted]
        # Cells that such a notebook lacks, or has elsewhere, may be the course's doing too.
        self.is_older = any(a.source != b.source and a.is_unedited for a, b in zip(hinted, current))
        self.pieces = [piece for piece in current if piece.source.strip()]
        self._join_fragments()
        for piece in self.pieces:  # or a line since dropped from a test would be cut loose
            hint = piece.hint
            if hint and piece.source != hint.released and is_the_courses(piece, coursework):
                piece.source = hint.released
        self._separate_merged_cells()
        self._recognise_course_cells()
        self._find_code_answers()
        self._find_answers_for_a_person()

    def _note(self, what: str, cell: Cell | None = None) -> None:
        exercises = self.coursework.exercises
        titles = [e.title for e in exercises if cell in (e.statement, e.answer, e.scheme, *e.tests)]
        self.notes.setdefault(what, []).extend(t.partition(":")[0] for t in titles if cell)

    def _hint(self, piece: Piece) -> Cell | None:
        for name in piece.ids:
            for cell in self.coursework.cells:
                if name in (cell.name, cell.id):
                    return cell
        return self._labelled(piece.source)

    def _labelled(self, source: str) -> Cell | None:
        return next(
            (c for label, c in self.labels.items() if source.lstrip().startswith(label)), None
        )

    def _join_fragments(self) -> None:
        """Rejoin a code cell that was split in the middle of a statement or a block."""
        pieces, index = self.pieces, 0
        while index < len(pieces) - 1:
            first, text = pieces[index], pieces[index].source
            for end in range(index + 1, min(index + MAX_FRAGMENTS, len(pieces))):
                other = pieces[end]
                continues = CONTINUATION.match(other.source)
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

    def _separate_merged_cells(self) -> None:
        """Cut out the course's prose and tests, which would break an answer. Given code is safe."""
        cells = [c for c in self.coursework.cells if c.role in (Role.PROSE, Role.SCHEME, Role.TEST)]
        texts = {cell.released.strip() for cell in cells} - {""}
        # A pattern of every cell would take longer to compile than the rest of the repair.
        suspects = [piece.source for piece in self.pieces if piece.source not in texts]
        inside = sorted((t for t in texts if any(t in s for s in suspects)), key=len, reverse=True)
        whole_cells = "|".join(map(re.escape, inside)) or "(?!)"
        labels = [label for label, cell in self.labels.items() if cell.points]
        openings = "|".join(map(re.escape, labels)) or "(?!)"
        boundary = re.compile(f"(?m)^({whole_cells})$|^(?={openings})")
        separated = []
        for piece in self.pieces:
            parts = [
                text.strip("\n") for text in boundary.split(piece.source) if text and text.strip()
            ]
            if len(parts) < 2 or piece.source in texts:
                separated.append(piece)
                continue
            self._note("Merged cells were separated")
            is_answer = piece.hint and piece.hint.role is Role.ANSWER
            for text in parts:
                hint = self._labelled(text) or (piece.hint if is_answer else None)
                separated.append(replace(piece, source=text, hint=None if text in texts else hint))
        self.pieces = separated

    def _recognise_course_cells(self) -> None:
        fixed = [cell for cell in self.coursework.cells if cell.role is not Role.ANSWER]
        by_words = {words_of(text): c for c in fixed for text in (c.master, c.released) if text}
        for piece in self.pieces:
            hint, words = piece.hint, words_of(piece.source)
            if hint and hint in fixed and words == words_of(hint.released):
                piece.cell = hint
            elif words in by_words:
                piece.cell = by_words[words]
            elif is_the_courses(piece, self.coursework):
                piece.cell, piece.source = hint, ""
            elif hint in fixed:
                self._note("Edited cells were restored, and the edits kept beside them", hint)
        self.pieces = [piece for piece in self.pieces if piece.cell or piece.source]
        present = {p.cell or p.hint for p in self.pieces}
        for cell in fixed:
            siblings = [e.tests for e in self.coursework.exercises if cell in e.tests] or [(cell,)]
            if present.isdisjoint(siblings[0]) and cell.cell_type == "code" and not self.is_older:
                self._note("Missing cells were restored", cell)

    def _find_code_answers(self) -> None:
        exercises = [e for e in self.coursework.exercises if not e.by_person]
        chosen: dict[Piece, list[Exercise]] = {}
        for exercise in exercises:
            free = [piece for piece in self.pieces if not piece.cell]
            free = [
                piece for piece in free if piece.hint is exercise.answer or not piece.is_skipped
            ]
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
        results = [e for e in self.coursework.exercises if not e.is_function and e is not exercise]
        is_another = any(piece.hint is e.answer and _defines(piece, e) for e in results)
        return is_another and any(other.hint is exercise.answer for other in self.pieces)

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
                is_neighbour = near and not piece.hint and piece.cell_type == cell.cell_type
                if not piece.cell and (piece.hint is cell or is_neighbour):
                    parts.append(piece)
            if not parts:
                continue
            written = [p for p in parts if not is_blank(replace(p, hint=cell))] or parts[:1]
            source = "\n\n".join(dict.fromkeys(piece.source for piece in written))
            attachments = {k: v for piece in written for k, v in piece.attachments.items()}
            answer = Piece(cell.cell_type, source, attachments=attachments, cell=cell)
            answer.saved_text, answer.saved_pictures = (
                written[0].saved_text,
                written[0].saved_pictures,
            )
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
        if found != sorted(set(found), key=self.position.__getitem__) and not self.is_older:
            self._note("Cells were put back in order, and copies of the course's cells dropped")
        notes = [what + _listed(names) + "." for what, names in self.notes.items()]
        return arrange(self.coursework, self.pieces), notes


def _labels(coursework: Coursework) -> dict[str, Cell]:
    """The answers' opening lines that identify them, because no other cell has that line."""
    lines = {e.answer.released.split("\n")[0]: e.answer for e in coursework.exercises}
    return {
        line: cell
        for line, cell in lines.items()
        if sum(line in other.released for other in coursework.cells) == 1
    }


def _defines(piece: Piece, exercise: Exercise) -> bool:
    return exercise.id in binds(piece.source) and (
        piece.cell_type == "code" or parses(piece.source)
    )


def _listed(names: list[str]) -> str:
    names = list(dict.fromkeys(names))
    more = f" and {len(names) - 6} more" if len(names) > 6 else ""
    return f": {', '.join(names[:6])}{more}" if names else ""
