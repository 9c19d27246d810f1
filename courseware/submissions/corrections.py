"""Recognise the course's own words in a submission, also as an earlier release had them."""

import re
from dataclasses import replace

from courseware.model.coursework import Coursework, Role
from courseware.model.pieces import Piece, words_of
from courseware.model.statements import binds, statements

# Notebooks that were begun on Colab from the first release hold this cell.
EARLIER_INSTRUCTIONS = "!unzip -oq coursework*.zip && cp -r coursework*/* ."
CHECK = re.compile(r"(?m)^@checks\.criterion\(")
TESTING = re.compile(r"(?m)^(?:@checks\.|assert\b|[\w.]*assert\w*\()")


def up_to_date(piece: Piece) -> Piece:
    """The cell as the course now has it, if the student left it as it was released."""
    if piece.is_unedited and piece.hint and piece.hint.role is not Role.ANSWER:
        return replace(piece, cell_type=piece.hint.cell_type, source=piece.hint.released)
    return replace(piece, source="") if piece.is_unedited and piece.cell_type != "code" else piece


def is_the_courses(piece: Piece, coursework: Coursework) -> bool:
    """Whether a cell that matches none of today's still holds nothing of the student's."""
    if piece.hint:
        return piece.hint.role is Role.TEST and _is_only_a_test(piece)
    return _is_only_a_test(piece) or _is_an_instruction(piece, coursework)


def _is_only_a_test(piece: Piece) -> bool:
    """Whether it is some version of a test cell, with nothing that an answer could use."""
    found = statements(piece.source) if piece.cell_type == "code" else ()
    if piece.hint and piece.hint.role is Role.TEST:
        own = binds(piece.source) - binds(piece.hint.source)
        testing = (s.parses and (s.binds or TESTING.search(s.text)) for s in found)
        return bool(found) and not own and all(testing)
    tests = [s for s in found if s.binds != {"checks"}]
    return bool(tests) and all(s.parses and CHECK.search(s.text) for s in tests)


def _is_an_instruction(piece: Piece, coursework: Coursework) -> bool:
    """Whether it only fetches the course's files, as the notes that came with them say to."""
    if piece.cell_type != "code" or "zip" not in piece.source:
        return False
    notes = [
        data.decode(errors="replace") for n, data in coursework.files.items() if n[-3:] == ".md"
    ]
    return any(words_of(piece.source) in words_of(text) for text in [*notes, EARLIER_INSTRUCTIONS])
