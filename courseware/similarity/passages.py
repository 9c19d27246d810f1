"""Cut a notebook down to what its author wrote, by exercise, and find the traces in that."""

import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from enum import IntEnum
from keyword import iskeyword
from typing import NamedTuple

from courseware.errors import CourseError
from courseware.model.coursework import Coursework, Role
from courseware.model.pieces import Piece, words_of
from courseware.similarity.shapes import BUILTINS, shapes

RUN = 3  # words in a phrase
WORD = re.compile(r"[^\W_]+")
NAME = re.compile(r"(?<![\w.])[^\W\d]\w{2,}")
# Not `tokenize`, which gives up on code that is broken.
COMMENT_OR_STRING = re.compile(
    r"""#.*|\"\"\"(?s:.*?)(?:\"\"\"|\Z)|'''(?s:.*?)(?:'''|\Z)|"(?:\\.|[^"\n])*+"?|'(?:\\.|[^'\n])*+'?"""
)
LINE = re.compile(r"[^\S\n]*+((?:.*\S)?).*\n")
DELIMITER = re.compile(r"(?m)^.*(BEGIN|END) SOLUTION.*\n?")
# An operator, a call or an index, which `return 0` and `pass` do not have.
WORKING = re.compile(r"[\w)\]'\"](?<!return) *+[-+*/@%<>(\[]")
FENCED = re.compile(r"(?ms)^```\w*\n(.*?)^```")


class Evidence(IntEnum):
    CODE = 0
    PHRASE = 1
    WORD = 2  # of prose, or a name
    MISTAKE = 3


class Trace(NamedTuple):
    kind: Evidence
    hash: int


Span = tuple[int, int]  # of characters


@dataclass(frozen=True)
class Passage:
    exercise: int  # its place in the coursework
    is_code: bool
    text: str


class Handout:
    """What the course gave to every student, which is therefore nobody's work."""

    def __init__(self, coursework: Coursework) -> None:
        exercises, cells = coursework.exercises, coursework.cells
        if not exercises:
            raise CourseError(f"{coursework.name} has no exercises to compare.")
        self.coursework = coursework
        self.ids = {name for cell in cells for name in (cell.id, cell.grade_id)}
        self._answers = {e.answer: n for n, e in enumerate(exercises)}
        self._by_id = {name: c for c in cells for name in (c.id, c.grade_id)}
        self._by_words = {words_of(text): c for c in cells for text in (c.master, c.released)}
        owners = {cell: n for n, e in enumerate(exercises) for cell in (e.answer, *e.tests)}
        self._places, place = {}, len(exercises) - 1
        for cell in reversed(cells):
            self._places[cell] = place = owners.get(cell, place)
        self._asked = {
            name: n
            for n, e in reversed(list(enumerate(exercises)))
            for name in (*e.names, *re.findall(r"(?m)^def (\w+)", e.answer.released))
        }
        code = [cell.released for cell in cells if cell.cell_type == "code"]
        self._known = {*self._asked, *re.findall(r"(?m)^(?:def )?(\w+) ?[(=]", "\n".join(code))}
        prose = [cell.released for cell in cells if cell.cell_type != "code"]
        code += [block for text in prose for block in FENCED.findall(text)]
        for name, data in coursework.files.items():
            with suppress(UnicodeDecodeError):
                if name.endswith(".py") and "check" not in name:
                    code.append(data.decode())
        self._lines = {line.strip() for text in code for line in text.split("\n")}
        self._traces: set[Trace] = set()
        given = [Passage(0, True, text) for text in code]
        given += [Passage(0, False, text) for text in prose + code]
        self._traces = {trace for passage in given for trace, _ in self.traces(passage)}

    def passages(self, pieces: list[Piece]) -> Iterator[Passage]:
        """Share cells among exercises: by their functions, their ids, then the cells above them."""
        place = 0
        for piece in pieces:
            cell = next(filter(None, map(self._by_id.get, piece.ids)), None)
            same = self._by_words.get(words_of(piece.source)) if piece.source.strip() else None
            if known := cell or same:
                place = self._places[known]
            if self.is_given(piece) or not piece.source.strip():
                continue
            is_answer = cell and cell.role is Role.ANSWER
            source = unicodedata.normalize("NFC", piece.source)
            if (cell.cell_type if cell and is_answer else piece.cell_type) != "code":
                yield Passage(place, False, source)
                continue
            for part in self._parts(source):
                names = re.findall(r"(?m)^def +(\w+)", part)
                if not is_answer:
                    names += re.findall(r"(?m)^(\w+) *[=,]", part)
                places = [self._asked[name] for name in names if name in self._asked]
                place = places[0] if places and place not in places else place
                yield Passage(place, True, part.strip("\n"))

    def is_given(self, piece: Piece) -> bool:
        words = words_of(piece.source)
        return piece.is_unedited or bool(words) and words in self._by_words

    def is_begun(self, passage: Passage) -> bool:
        """Whether it has words or some working of its author's, and not only a placeholder."""
        if not passage.is_code:
            return any(self.traces(passage))
        own = [line for line in passage.text.split("\n") if line.strip() not in self._lines]
        code = COMMENT_OR_STRING.sub("''", "\n".join(own))
        return any(WORKING.search(line) for line in code.split("\n") if "def " not in line)

    def _parts(self, source: str) -> list[str]:
        """Cut a cell above each function that is asked for, but the first."""
        found = re.finditer(r"(?m)^def +(\w+)", source)
        starts = [match.start() for match in found if match[1] in self._asked][1:]
        return [source[start:end] for start, end in zip([0, *starts], [*starts, None])]

    def model_answers(self) -> list[Passage]:
        return [
            Passage(n, cell.cell_type == "code", DELIMITER.sub("", cell.source).strip())
            for cell, n in self._answers.items()
            if cell.role is Role.ANSWER
        ]

    def traces(self, passage: Passage) -> Iterator[tuple[Trace, Span]]:
        found = self._in_code(passage.text) if passage.is_code else _in_prose(passage.text)
        return ((trace, span) for trace, span in found if trace not in self._traces)

    def _in_code(self, text: str) -> Iterator[tuple[Trace, Span]]:
        code = COMMENT_OR_STRING.sub(lambda m: _blank(m) if m[0].startswith("#") else m[0], text)
        spans = [match.span(1) for match in LINE.finditer(code + "\n")]
        for shape, (first, last) in shapes(code.replace("\r", " "), self._known):
            start, _ = spans[first - 1]
            _, end = spans[min(last, len(spans)) - 1]
            yield Trace(Evidence.CODE, shape), (start, end)
        for match in COMMENT_OR_STRING.finditer(text):
            yield from _in_prose(text, *match.span())
        for match in NAME.finditer(COMMENT_OR_STRING.sub(_blank, text)):
            if not (iskeyword(match[0]) or match[0] in BUILTINS):
                yield Trace(Evidence.WORD, hash(match[0].casefold())), match.span()


def _blank(match: re.Match[str]) -> str:
    return " " * len(match[0])


def _in_prose(text: str, start: int = 0, end: int | None = None) -> Iterator[tuple[Trace, Span]]:
    found = list(WORD.finditer(text, start, len(text) if end is None else end))
    words = [match[0].casefold() for match in found]
    for n, match in enumerate(found):
        if len(words[n]) > 3:
            yield Trace(Evidence.WORD, hash(words[n])), match.span()
        if n + RUN <= len(words):
            phrase = hash(tuple(words[n : n + RUN]))
            yield Trace(Evidence.PHRASE, phrase), (match.start(), found[n + RUN - 1].end())
