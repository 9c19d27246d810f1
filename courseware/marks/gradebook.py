"""Open nbgrader's gradebook, and find a submission's rows in it.

One extra table there records what each mark was made from, so that it changes with the marks.
"""

import json
import os
import sysconfig
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, cast
from urllib.parse import quote

from nbgrader import api
from sqlalchemy import Column, MetaData, String, Table, Text, text
from sqlalchemy.exc import SQLAlchemyError

from courseware.course import Course
from courseware.errors import CourseError, MarkerFault
from courseware.model.coursework import Coursework, Json
from courseware.model.record import Record
from courseware.submissions.submission import Submission

LOCK_SECONDS = 60  # formgrader holds the lock for moments; anything longer is a fault
RECORDS = Table(
    "courseware_record",
    MetaData(),
    Column("key", String(200), primary_key=True),
    Column("value", Text, nullable=False),
)
# nbgrader indexes none of these, so finding one student's marks would scan whole tables.
INDEXES = {
    "grade": "notebook_id",
    "comment": "notebook_id",
    "submitted_notebook": "assignment_id",
    "submitted_assignment": "student_id",
}


@contextmanager
def open_gradebook(course: Course) -> Iterator["Gradebook"]:
    url = course.directory.db_url
    if url == f"sqlite:///{course.root / 'gradebook.db'}":  # nbgrader does not escape the path
        url = f"sqlite:///{quote(str(course.root / 'gradebook.db'))}"
    url += f"?timeout={LOCK_SECONDS}" if url.startswith("sqlite") and "?" not in url else ""
    # To make a gradebook nbgrader runs `alembic`, which is not on PATH in an inactive environment.
    scripts, path = sysconfig.get_path("scripts"), os.get_exec_path()
    os.environ["PATH"] = os.pathsep.join(dict.fromkeys([scripts, *path]))
    try:
        with api.Gradebook(url, course.directory.course_id or "default_course") as book:
            RECORDS.create(book.engine, checkfirst=True)
            yield Gradebook(course, book)
    except (SQLAlchemyError, api.InvalidEntry) as error:
        cause = str(getattr(error, "orig", error)).split("\n")[0]
        raise MarkerFault(f"The gradebook cannot be used: {cause}.") from None


class Gradebook:
    def __init__(self, course: Course, book: api.Gradebook) -> None:
        self.course, self.book, self.db = course, book, book.db

    def require_built(self, coursework: Coursework) -> None:
        try:
            notebooks = self.book.find_assignment(coursework.name).notebooks
        except api.MissingEntry:
            notebooks = []
        if not notebooks:
            raise CourseError(f"{coursework.name} is not built. Run `courseware build`.")
        stored = {(n.name, cell.name): cell.max_score for n in notebooks for cell in n.grade_cells}
        graded = {
            (coursework.notebook_of(cell), cell.grade_id): cell.points
            for cell in coursework.cells
            if cell.metadata.get("nbgrader", {}).get("grade")
        }
        built = self.get(f"built/{coursework.name}")  # none after nbgrader's own generate
        if stored != graded or (built and built["digest"] != coursework.digest):
            raise CourseError(f"{coursework.name} has changed. Run `courseware build` first.")

    def notebooks(self, submission: Submission) -> list[api.SubmittedNotebook]:
        """In the order of their names; none if the submission has never been marked."""
        try:
            submitted = self.book.find_submission(submission.coursework.name, submission.student)
        except api.MissingEntry:
            return []
        return sorted(submitted.notebooks, key=lambda notebook: notebook.name)

    def notebook(self, submission: Submission) -> api.SubmittedNotebook | None:
        """The first, under whose id the whole submission's records are kept."""
        return next(iter(self.notebooks(submission)), None)

    def grades(self, submission: Submission) -> dict[str, api.Grade]:
        """By `Cell.name`."""
        return self._by_cell(submission, "grades")

    def comments(self, submission: Submission) -> dict[str, api.Comment]:
        """By `Cell.name`."""
        return self._by_cell(submission, "comments")

    def _by_cell(self, submission: Submission, kind: str) -> dict[str, Any]:
        coursework = submission.coursework
        names = {(coursework.notebook_of(c), c.grade_id): c.name for c in coursework.cells}
        rows = {(n.name, r.name): r for n in self.notebooks(submission) for r in getattr(n, kind)}
        return {names[key]: row for key, row in rows.items() if key in names}

    def record(self, notebook: api.SubmittedNotebook) -> Record:
        """Empty where only nbgrader has marked it."""
        return cast(Record, self.get(f"marked/{notebook.id}") or {})

    def get(self, key: str) -> Json | None:
        row = self.db.execute(RECORDS.select().where(RECORDS.c.key == key)).first()
        return dict(json.loads(row.value)) if row else None

    def put(self, key: str, value: Mapping[str, Any]) -> None:
        self.db.execute(RECORDS.delete().where(RECORDS.c.key == key))
        self.db.execute(RECORDS.insert().values(key=key, value=json.dumps(value)))

    def add_indexes(self) -> None:
        if self.book.engine.name in ("sqlite", "postgresql"):  # MySQL indexes foreign keys itself
            for table, column in INDEXES.items():
                index = f"courseware_{table}_{column}"
                self.db.execute(text(f"CREATE INDEX IF NOT EXISTS {index} ON {table} ({column})"))
            self.commit()

    def commit(self) -> None:
        self.db.commit()


def score_of(grade: api.Grade) -> float:
    base = grade.auto_score if grade.manual_score is None else grade.manual_score
    return float(base or 0) + float(grade.extra_credit or 0)


def by_a_person(grade: api.Grade) -> bool:
    return grade.manual_score is not None or bool(grade.extra_credit)
