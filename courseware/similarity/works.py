"""Gather all that is to be compared: the class, our solutions, past years and other folders."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from courseware.course import Course
from courseware.errors import CourseError, Unmarkable
from courseware.marks.marked_files import has_marked, read_marked
from courseware.model.coursework import Coursework
from courseware.model.pieces import Piece
from courseware.model.record import Kind, Record, kind_of
from courseware.similarity.passages import Handout, Passage
from courseware.submissions.archives import MAX_MB, read_folder, search
from courseware.submissions.gathering import gather
from courseware.submissions.locating import read_pieces
from courseware.submissions.submission import UPLOAD, Receipt, Submission, read_receipt

SOLUTIONS = "solutions"
NAMELESS = ("", "participant", "anon")  # under blind marking
# As JupyterLab and VS Code, nbformat, and Colab make them.
RANDOM_ID = re.compile(r"[0-9a-f]{8}(-[0-9a-f-]{27})?|(?=.*[A-Z])(?=.*[a-z])[\w-]{12}")


@dataclass(eq=False)
class Work:
    label: str  # a student, `solutions` or a path
    is_in_class: bool = False
    name: str = ""  # of its author or team
    # By kind, the surest first: addresses, ID numbers, then names and folders.
    authors: tuple[set[str], ...] = ()
    names: frozenset[str] = frozenset()  # all that would give its authors away
    passages: list[Passage] = field(default_factory=list)
    cell_ids: set[str] = field(default_factory=set)  # of the cells that its author added
    mistakes: dict[int, str] = field(default_factory=dict)  # by exercise, once it is marked

    def has_an_author_of(self, other: "Work") -> bool:
        """Go by the surest thing that both have, since Moodle's numbers change and names repeat."""
        kinds = list(zip(self.authors, other.authors))
        sure = [bool(ours & theirs) for ours, theirs in kinds[:2] if ours and theirs]
        if sure or self.is_in_class and other.is_in_class:
            return any(sure)
        return any(ours & theirs for ours, theirs in kinds)


Unread = tuple[Work, Callable[[], list[Piece]]]
People = Mapping[str, Mapping[str, Any]]  # the worksheet's rows, by student


def to_read(
    course: Course, coursework: Coursework, years: Mapping[Path, People], against: Sequence[Path]
) -> list[Unread]:
    """`years` has each folder like submitted/, the class's first. A team's copies are one work."""
    found, teams = list[Unread](), dict[object, Work]()
    for year, people in years.items():
        for folder in sorted(student / coursework.name for student in year.glob("*")):
            if folder.is_dir():
                student, receipt = folder.parent.name, read_receipt(folder)
                is_in_class = year == course.submitted
                label = student if is_in_class else str(folder.relative_to(course.root))
                rows = [people[student]] if student in people else []
                if receipt and receipt.team:
                    rows = [row for row in people.values() if row["team"] == receipt.name]
                work = _work(label, {student}, receipt, rows)
                work.is_in_class = is_in_class
                # Without a worksheet, only the name and the files show that it is a team's.
                if receipt and work.name and (receipt.team or not rows):
                    work = teams.setdefault((year, work.name, receipt.team or receipt.digest), work)
                found.append((work, partial(_handed_in, folder, course, coursework)))
    seen = list(years)
    for folder in against:
        found += _notebooks_in(folder, seen)
        seen.append(folder.resolve())
    return found


def _work(
    label: str, folders: set[str], receipt: Receipt | None, rows: Sequence[Mapping[str, Any]] = ()
) -> Work:
    name = receipt.name if receipt and receipt.name.casefold() not in NAMELESS else ""
    names = {*folders, *(row["name"] for row in rows), "" if receipt and receipt.team else name}
    addresses = {row["address"] for row in rows}
    numbers = {row["number"].lstrip("0") for row in rows}  # as a spreadsheet leaves them
    kinds = ({text.casefold() for text in kind if text} for kind in (addresses, numbers, names))
    usernames = {address.partition("@")[0] for address in addresses}
    known_as = frozenset({name, *names, *numbers, *usernames} - {""})
    return Work(label, name=name, authors=tuple(kinds), names=known_as)


def _notebooks_in(folder: Path, seen: list[Path]) -> Iterator[Unread]:
    paths = [p for p in sorted(folder.rglob("*.ipynb")) if ".ipynb_checkpoints" not in p.parts]
    if not paths:
        fault = "has no notebooks in it" if folder.is_dir() else "is not a folder"
        raise CourseError(f"{folder} {fault}. Give --against a folder of .ipynb files.")
    for path in paths:
        if path.is_file() and not any(map(path.resolve().is_relative_to, seen)):
            receipt = next(filter(None, map(read_receipt, path.parents)), None)
            if not (receipt and UPLOAD in path.parts):  # `collect` put a copy above that folder
                names = {folder.name, *path.relative_to(folder).with_suffix("").parts}
                yield _work(str(path), names, receipt), partial(_notebook, path)


def _notebook(path: Path) -> list[Piece]:
    if path.stat().st_size > MAX_MB * 2**20:
        raise Unmarkable(f"It is larger than {MAX_MB} MB.")
    try:
        return read_pieces(path.name, path.read_bytes()) or []
    except Unmarkable as problem:
        raise Unmarkable(f"It {problem}") from None


def _handed_in(folder: Path, course: Course, coursework: Coursework) -> list[Piece]:
    """Where marking could not choose among several notebooks, take all that can be read."""

    def pieces(files: dict[str, bytes]) -> list[Piece]:
        notebooks = gather(files, coursework, course.outlines).notebooks
        return [piece for found in notebooks.values() for piece in found.pieces]

    def readable(files: dict[str, bytes]) -> list[Piece]:
        found = []
        for path, data in files.items():
            with suppress(Unmarkable):
                found += pieces({path: data})
        return found

    files = read_folder(folder)
    try:
        return pieces(files)
    except Unmarkable:
        if found := search(files, readable, bool)[0]:
            return found
        raise


def fill(work: Work, pieces: list[Piece], given: Handout) -> None:
    work.passages = list(dict.fromkeys([*work.passages, *given.passages(pieces)]))
    added = [p for p in pieces if given.ids.isdisjoint(p.ids) and not given.is_given(p)]
    work.cell_ids |= {p.ids[0] for p in added if len(p.ids) == 1 and RANDOM_ID.fullmatch(p.ids[0])}


def mistakes(course: Course, coursework: Coursework, student: str) -> dict[int, str]:
    """How each wrong answer failed, if this very work has been marked."""
    if not course.marked_path(student, coursework).is_file():
        return {}
    if not has_marked(submission := Submission(course, coursework, student)):
        return {}
    record: Record = read_marked(submission)["metadata"]["courseware"]
    found = {}
    for place, exercise in enumerate(coursework.exercises):
        outcome = record["exercises"].get(exercise.id)
        verdicts = outcome["verdicts"].values() if outcome and not outcome["blank"] else []
        wrong = [v for v in verdicts if kind_of(v) in (Kind.WRONG_VALUE, Kind.RAISED)]
        if diagnoses := dict.fromkeys(v["diagnosis"] for v in wrong if v["diagnosis"]):
            found[place] = " ".join(diagnoses)
    return found
