"""Gather all that is to be compared: the class, our solutions, past years and other folders."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from courseware.course import Course
from courseware.errors import CourseError, Unmarkable
from courseware.marks.identity import Likeness, called, compare, plain_name
from courseware.marks.marked_files import has_marked, read_marked
from courseware.model.coursework import Coursework
from courseware.model.pieces import Piece
from courseware.model.record import Kind, Record, kind_of
from courseware.model.stored import Identity
from courseware.similarity.passages import Handout, Passage
from courseware.submissions.archives import MAX_MB, read_folder, search
from courseware.submissions.gathering import gather
from courseware.submissions.locating import read_pieces
from courseware.submissions.submission import UPLOAD, Receipt, Submission, read_receipt

SOLUTIONS = "solutions"
# As JupyterLab and VS Code, nbformat, and Colab make them.
RANDOM_ID = re.compile(r"[0-9a-f]{8}(-[0-9a-f-]{27})?|(?=.*[A-Z])(?=.*[a-z])[\w-]{12}")


@dataclass(eq=False)
class Work:
    label: str  # a student, `solutions` or a path
    is_in_class: bool = False
    name: str = ""  # of its author or team
    authors: list[Identity] = field(default_factory=list)
    folders: frozenset[str] = frozenset()  # what a folder of its author's may be called
    names: frozenset[str] = frozenset()  # all that would give its authors away
    passages: list[Passage] = field(default_factory=list)
    cell_ids: set[str] = field(default_factory=set)  # of the cells that its author added
    mistakes: dict[int, str] = field(default_factory=dict)  # by exercise, once it is marked

    def likeness(self, other: "Work") -> Likeness:
        """The strongest sign that the two have an author in common."""
        found = {compare(ours, theirs) for ours in self.authors for theirs in other.authors}
        if self.folders & other.folders and not any(one.is_somebody_else for one in found):
            found.add(Likeness.SAME_NAME)
        signs = (one for one in Likeness if one in found and (one.is_sure or one.is_doubtful))
        return next(signs, Likeness.UNKNOWN)


Unread = tuple[Work, Callable[[], list[Piece]]]
People = Mapping[str, Identity]  # the worksheet's rows, by student


def to_read(
    course: Course, coursework: Coursework, years: Mapping[Path, People], against: Sequence[Path]
) -> list[Unread]:
    """The works, a team's as one. `years` has each folder like submitted/, the class's first."""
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
    label: str, folders: set[str], receipt: Receipt | None, rows: Sequence[Identity] = ()
) -> Work:
    name = receipt.name if receipt and plain_name(receipt.name) else ""
    authors = [*rows]
    if name and not rows and not (receipt and receipt.team):
        authors.append(called(name))
    signs = [s for a in authors for s in (a["name"], a["address"].partition("@")[0], a["number"])]
    # Moodle numbers its students anew in each assignment.
    lasting = {folder.casefold() for folder in folders if not folder.startswith("moodle-")}
    lasting |= {author["name"].casefold() for author in authors if author["name"]}
    names = frozenset({name, *folders, *signs} - {""})
    return Work(label, name=name, authors=authors, folders=frozenset(lasting), names=names)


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
    """A folder's cells. Where marking could not choose a notebook, all that can be read."""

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
        found, _ = search(files, readable, bool)
        if found:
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
