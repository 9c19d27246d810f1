"""Open nbgrader's gradebook, and find a submission's rows in it.

One extra table there records what each mark was made from, so that it changes with the marks.
"""

import json
import os
import sysconfig
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from functools import lru_cache
from typing import Any, cast

from nbgrader import api
from sqlalchemy import Column, MetaData, Select, String, Table, Text, bindparam, select, text
from sqlalchemy.exc import SQLAlchemyError
from sqlalchemy.orm import joinedload, load_only

from courseware.course import Course, past_builds
from courseware.errors import CourseError, MachineFault
from courseware.model.coursework import Coursework
from courseware.model.record import Record
from courseware.model.stored import BUILT, FORMAT, MARKED, NUMBER, Key, Keys, Value
from courseware.submissions.submission import Submission

BATCH = 200  # records read at once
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

SUBMITTED = api.SubmittedAssignment.__table__
ONE_SUBMISSION = (
    select(SUBMITTED.c.id)
    .join(api.Assignment.__table__)
    .where(SUBMITTED.c.student_id == bindparam("student"), api.Assignment.name == bindparam("name"))
    .scalar_subquery()
)


def _stored(kind: Any) -> Any:
    """An option to load only stored columns, or nbgrader works out dozens of sums for each row."""
    return load_only(*(getattr(kind, column.name) for column in kind.__table__.c))


NOTEBOOKS = (
    select(api.SubmittedNotebook)
    .join(api.SubmittedNotebook.notebook)
    .outerjoin(RECORDS, RECORDS.c.key == "marked/" + api.SubmittedNotebook.id)
    .where(api.SubmittedNotebook.assignment_id == ONE_SUBMISSION)
    .order_by(RECORDS.c.key.is_(None), api.Notebook.name)
    .options(
        _stored(api.SubmittedNotebook),
        joinedload(api.SubmittedNotebook.assignment).options(
            _stored(api.SubmittedAssignment),
            joinedload(api.SubmittedAssignment.assignment).options(_stored(api.Assignment)),
        ),
    )
)
GRADES, COMMENTS = (
    select(kind, api.Notebook.name, api.BaseCell.name)
    .join(kind.notebook)
    .join(kind.cell)
    .join(api.BaseCell.notebook)
    .where(api.SubmittedNotebook.assignment_id == ONE_SUBMISSION)
    .options(_stored(kind))
    for kind in (api.Grade, api.Comment)
)


@contextmanager
def open_gradebook(course: Course) -> Iterator["Gradebook"]:
    url = course.db_url
    if url.startswith("sqlite") and "?" not in url:
        url += f"?timeout={past_builds.LOCK_SECONDS}"
    # To make a gradebook nbgrader runs `alembic`, which is not on PATH in an inactive environment.
    scripts, path = sysconfig.get_path("scripts"), os.get_exec_path()
    os.environ["PATH"] = os.pathsep.join(dict.fromkeys([scripts, *path]))
    try:
        with api.Gradebook(url, course.directory.course_id or "default_course") as book:
            RECORDS.create(book.engine, checkfirst=True)
            gradebook = Gradebook(course, book)
            if not book.db.scalar(select(RECORDS.c.key).limit(1)):
                gradebook.put(FORMAT, {"number": NUMBER})
                gradebook.commit()
            yield gradebook
    except (SQLAlchemyError, api.InvalidEntry) as error:
        cause = str(getattr(error, "orig", error)).split("\n")[0]
        raise MachineFault(f"The gradebook cannot be used: {cause}.") from None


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
        built = self.get(BUILT.of(coursework.name))  # none after nbgrader's own generate
        if stored != graded or (built and built["digest"] != coursework.digest):
            raise CourseError(f"{coursework.name} has changed. Run `courseware build` first.")

    def notebooks(self, submission: Submission) -> list[api.SubmittedNotebook]:
        """A submission's notebooks, if it has been marked. The one with the records comes first."""
        asked = {"name": submission.coursework.name, "student": submission.student}
        return list(self.db.scalars(NOTEBOOKS, asked))

    def notebook(self, submission: Submission) -> api.SubmittedNotebook | None:
        """The notebook under whose id the whole submission's records are kept."""
        return next(iter(self.notebooks(submission)), None)

    def student_of(self, notebook_id: str) -> str | None:
        notebooks = api.SubmittedNotebook.__table__
        query = select(SUBMITTED.c.student_id).join(notebooks).where(notebooks.c.id == notebook_id)
        return self.db.scalar(query)

    def assignment_of(self, notebook_id: str) -> str:
        query = select(api.Assignment.name).join(api.Notebook).join(api.SubmittedNotebook)
        return str(self.db.scalar(query.where(api.SubmittedNotebook.id == notebook_id)))

    def grades(self, submission: Submission) -> dict[str, api.Grade]:
        """A submission's grades, by `Cell.name`."""
        return self._by_cell(submission, GRADES)

    def comments(self, submission: Submission) -> dict[str, api.Comment]:
        """A submission's comments, by `Cell.name`."""
        return self._by_cell(submission, COMMENTS)

    def _by_cell(self, submission: Submission, query: Select[Any, Any, Any]) -> dict[str, Any]:
        names = cell_names(submission.coursework)
        asked = {"name": submission.coursework.name, "student": submission.student}
        rows = self.db.execute(query, asked)
        return {names[n, cell]: row for row, n, cell in rows if (n, cell) in names}

    def cell_ids(self, coursework: Coursework) -> dict[str, str]:
        """The `Cell.name` for each id. A cell that is both answer and graded has two ids."""
        names, cell = cell_names(coursework), api.BaseCell
        query = select(cell.id, api.Notebook.name, cell.name).join(cell.notebook)
        query = query.join(api.Notebook.assignment).where(api.Assignment.name == coursework.name)
        return {
            id_: names[n, name] for id_, n, name in self.db.execute(query) if (n, name) in names
        }

    def grade_rows(self, cell_ids: Collection[str]) -> Iterable[Any]:
        """The class's grades for some cells, to be read only, in an order that hides who is who."""
        columns = [c for c in api.Grade.__table__.c if c.name != "id"]
        query = select(*columns, SUBMITTED.c.student_id).select_from(
            api.Grade.__table__.join(api.SubmittedNotebook.__table__).join(SUBMITTED)
        )
        query = query.where(api.Grade.cell_id.in_(cell_ids))
        return self.db.execute(query.order_by(api.Grade.cell_id, api.Grade.notebook_id)).all()

    def extensions(self, coursework: Coursework) -> list[tuple[str, timedelta]]:
        """Each student who was granted one in nbgrader, with its length."""
        query = select(SUBMITTED.c.student_id, SUBMITTED.c.extension).join(api.Assignment.__table__)
        rows = self.db.execute(query.where(api.Assignment.name == coursework.name))
        return [(student, span) for student, span in rows if span]

    def record(self, notebook: api.SubmittedNotebook) -> Record:
        """A notebook's marking record, which is empty where only nbgrader has marked it."""
        return cast(Record, self.get(MARKED.of(notebook.id)) or {})

    def get(self, key: Key[Value]) -> Value | None:
        row = self.db.execute(RECORDS.select().where(RECORDS.c.key == key)).first()
        return json.loads(row.value) if row else None

    def get_many(self, kind: Keys[Value], ids: Collection[str]) -> Iterator[tuple[str, Value]]:
        """The values of those keys KIND/ID that exist, by id."""
        return ((id_, json.loads(value)) for id_, value in self.texts(kind, ids))

    def texts(self, kind: Keys[Value], ids: Collection[str]) -> Iterator[tuple[str, str]]:
        """As `get_many`, but not yet decoded."""
        keys = [kind.of(id_) for id_ in ids]
        for start in range(0, len(keys), BATCH):
            query = RECORDS.select().where(RECORDS.c.key.in_(keys[start : start + BATCH]))
            for key, value in self.db.execute(query).all():
                yield key.removeprefix(kind.of("")), value

    def lock(self, coursework: Coursework) -> None:
        """Keep other writers out until the next commit, and forget what was read before."""
        self.db.flush()
        table = api.Assignment.__table__
        self.db.execute(table.update().where(table.c.name == coursework.name).values(id=table.c.id))
        self.db.expire_all()

    def lock_records(self) -> None:
        """Keep other writers out of our whole table until the next commit."""
        self.db.execute(RECORDS.update().values(key=RECORDS.c.key))

    def remove(self, key: Key[Any]) -> None:
        self.db.execute(RECORDS.delete().where(RECORDS.c.key == key))

    def put(self, key: Key[Value], value: Value) -> None:
        self.remove(key)
        self.db.execute(RECORDS.insert().values(key=key, value=json.dumps(value)))

    def add_indexes(self) -> None:
        if self.book.engine.name in ("sqlite", "postgresql"):  # MySQL indexes foreign keys itself
            for table, column in INDEXES.items():
                index = f"courseware_{table}_{column}"
                self.db.execute(text(f"CREATE INDEX IF NOT EXISTS {index} ON {table} ({column})"))
            self.commit()

    def commit(self) -> None:
        self.db.commit()


@lru_cache(maxsize=8)
def cell_names(coursework: Coursework) -> dict[tuple[str, str], str]:
    """`Cell.name`, by nbgrader's names for the notebook and the cell."""
    return {(coursework.notebook_of(c), c.grade_id): c.name for c in coursework.cells}


def score_of(grade: api.Grade) -> float:
    base = grade.auto_score if grade.manual_score is None else grade.manual_score
    return float(base or 0) + float(grade.extra_credit or 0)


def by_a_person(grade: api.Grade) -> bool:
    return grade.manual_score is not None or bool(grade.extra_credit)
