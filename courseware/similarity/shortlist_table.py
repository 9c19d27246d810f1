"""The shortlist as a table, in reports/NAME-similar.csv."""

from pathlib import Path

from courseware import files
from courseware.course import Course
from courseware.model.coursework import Coursework
from courseware.similarity.weighing import Pair
from courseware.text import spreadsheet
from courseware.text.spreadsheet import as_text

HEADINGS = ["Student", "Other", "Score", "Exercises"]
BETWEEN = "; "


def write(course: Course, coursework: Coursework, pairs: list[Pair]) -> None:
    rows = [HEADINGS]
    for pair in pairs:
        ids = BETWEEN.join(coursework.exercises[n].id for n in pair.exercises)
        cells = pair.student.label, pair.other.label, f"{pair.score:.2f}", ids
        rows.append([as_text(cell.encode(errors="replace").decode()) for cell in cells])
    files.write(_path(course, coursework), spreadsheet.encode(rows))


def exercises_named(course: Course, coursework: Coursework, student: str) -> set[str]:
    if not (path := _path(course, coursework)).is_file():
        return set()
    sheet = spreadsheet.read(path, [HEADINGS], "has lost its headings. Run `courseware similar`.")
    first, second, _, ids = map(sheet.require, HEADINGS)
    rows = [row for row in sheet.rows.values() if as_text(student) in (row[first], row[second])]
    return {name for row in rows for name in row[ids].split(BETWEEN)}


def _path(course: Course, coursework: Coursework) -> Path:
    return course.reports / f"{coursework.name}-similar.csv"
