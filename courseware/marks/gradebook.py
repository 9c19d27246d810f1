"""Read and write nbgrader's gradebook, one whole submission to a transaction.

One extra table there records what each mark was made from, so that it changes with the marks.
"""

import json
import os
import re
import sysconfig
from collections.abc import Iterator
from contextlib import contextmanager

from nbgrader import api, utils
from nbgrader.preprocessors import AssignLatePenalties
from sqlalchemy import Column, MetaData, String, Table, Text
from sqlalchemy.exc import SQLAlchemyError

from courseware.course import Course
from courseware.errors import CourseError, MarkerFault
from courseware.model.coursework import Cell, Coursework, Json, Role
from courseware.submissions.submission import Submission

LOCK_SECONDS = 60  # formgrader holds the lock for moments; anything longer is a fault
RECORDS = Table(
    "courseware_record",
    MetaData(),
    Column("key", String(200), primary_key=True),
    Column("value", Text, nullable=False),
)


@contextmanager
def open_gradebook(course: Course) -> Iterator["Gradebook"]:
    url = course.directory.db_url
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
        self._course, self.book, self._db = course, book, book.db

    def define(self, courseworks: list[Coursework]) -> None:
        """Bring the assignments into line with their sources, keeping every mark that can be."""
        for coursework in courseworks:
            self.book.update_or_create_assignment(coursework.name)
            self.book.update_or_create_notebook(coursework.name, coursework.name)
        for coursework in courseworks:
            notebook = self.book.find_notebook(coursework.name, coursework.name)
            notebook.kernelspec = json.dumps(coursework.metadata.get("kernelspec", {}))
            self._define_cells(notebook, [c for c in coursework.cells if "nbgrader" in c.metadata])
            self._put(f"built/{coursework.name}", {"digest": coursework.digest})
        self._db.commit()

    def _define_cells(self, notebook: api.Notebook, cells: list[Cell]) -> None:
        kinds = {api.GradeCell: "grade", api.SolutionCell: "solution", api.TaskCell: "task"}
        wanted = {
            (kind, cell.name): cell
            for cell in cells
            for kind, flag in kinds.items()
            if cell.metadata["nbgrader"].get(flag)
        }
        rows = notebook.grade_cells + notebook.solution_cells + notebook.task_cells
        existing = {(type(row), row.name): row for row in rows}
        for key in existing.keys() - wanted.keys():
            self._remove(existing[key])
        for (kind, name), cell in wanted.items():
            row = existing.get((kind, name)) or self._add_cell(notebook, kind, cell)
            if kind is not api.SolutionCell:
                row.max_score, row.cell_type = cell.points, cell.cell_type

        for row in notebook.source_cells:
            self._db.delete(row)
        self._db.flush()
        for cell in cells:
            tags = cell.metadata["nbgrader"]
            row = api.SourceCell(name=cell.name, notebook_id=notebook.id, cell_type=cell.cell_type)
            row.source, row.checksum = cell.master, tags.get("checksum")
            row.locked = cell.role is not Role.ANSWER and (tags["locked"] or tags["grade"])
            self._db.add(row)

    def _add_cell(self, notebook: api.Notebook, kind: type, cell: Cell) -> api.BaseCell:
        submissions = list(notebook.submissions)  # read first: the row cannot be saved just yet
        row: api.BaseCell = kind(id=api.new_uuid(), name=cell.name, notebook_id=notebook.id)
        self._db.add(row)
        for submitted in submissions:
            if kind is not api.SolutionCell:
                self._db.add(api.Grade(cell_id=row.id, notebook_id=submitted.id))
            if kind is not api.GradeCell:
                self._db.add(api.Comment(cell_id=row.id, notebook_id=submitted.id))
        return row

    def _remove(self, cell: api.BaseCell) -> None:
        grades = self._db.query(api.Grade).filter_by(cell_id=cell.id).all()
        comments = self._db.query(api.Comment).filter_by(cell_id=cell.id).all()
        if any(map(_by_a_person, grades)) or any(comment.manual_comment for comment in comments):
            raise CourseError(
                f"Cell {cell.name} has gone from the source, but a person has marked it or "
                "commented on it. Put it back, or first clear those entries in formgrader."
            )
        for row in [*grades, *comments, cell]:
            self._db.delete(row)

    def require_built(self, coursework: Coursework) -> None:
        try:
            notebook = self.book.find_notebook(coursework.name, coursework.name)
        except api.MissingEntry:
            raise CourseError(f"{coursework.name} is not built. Run `courseware build`.") from None
        stored = {cell.name: cell.max_score for cell in notebook.grade_cells}
        graded = {c.name: c.points for e in coursework.exercises for c in e.graded_cells}
        built = self._get(f"built/{coursework.name}")  # none after nbgrader's own generate
        if stored != graded or (built and built["digest"] != coursework.digest):
            raise CourseError(f"{coursework.name} has changed. Run `courseware build` first.")

    def notebook(self, submission: Submission) -> api.SubmittedNotebook | None:
        name = submission.coursework.name
        try:
            return self.book.find_submission_notebook(name, name, submission.student)
        except api.MissingEntry:
            return None

    def record(self, notebook: api.SubmittedNotebook) -> Json:
        return self._get(f"marked/{notebook.id}") or {}

    def save(self, submission: Submission, record: Json) -> None:
        """Replace the automatic marks. A person's stay, flagged if their answer has changed."""
        notebook = self.notebook(submission) or self._add(submission)
        before = self.record(notebook)
        if receipt := submission.receipt:
            # Formgrader puts names into its pages unescaped, and shows them only if it has both.
            notebook.student.last_name = re.sub(r"[<>&\"]", " ", receipt.name)[:128]
            notebook.student.first_name = submission.student
        grades = {grade.name: grade for grade in notebook.grades}
        comments = {comment.name: comment for comment in notebook.comments}
        for exercise in submission.coursework.exercises:
            now = record["exercises"].get(exercise.id)
            changed = bool(before) and _answer(before, exercise.id) != _answer(record, exercise.id)
            for cell in exercise.graded_cells:
                grade = grades.pop(cell.name)
                grade.auto_score = now["scores"][cell.name] if now else None
                if grade.manual_score is None:
                    grade.needs_manual_grade = grade.auto_score is None
                # Left alone otherwise, in case formgrader is changing it at this moment.
                if _by_a_person(grade) and (changed or (grade.manual_score or 0) > cell.points):
                    grade.needs_manual_grade = True
            comment = comments[exercise.id]
            comment.auto_comment = "No response." if now and now["blank"] else None
            notebook.flagged |= changed and bool(comment.manual_comment)
        for grade in grades.values():  # the mark schemes, which carry no marks
            grade.auto_score, grade.needs_manual_grade = 0, False
        self._put(f"marked/{notebook.id}", record)
        self.settle_lateness(submission, notebook)
        self._db.commit()

    def settle_lateness(self, submission: Submission, notebook: api.SubmittedNotebook) -> None:
        """Apply nbgrader's late policy to today's score. A penalty set by hand is left alone."""
        stamp = submission.folder / "timestamp.txt"
        assignment = notebook.assignment
        try:
            if stamp.is_file():
                assignment.timestamp = utils.parse_utc(stamp.read_text().strip() or None)
        except (ValueError, OverflowError):
            raise CourseError(f"{stamp} does not hold a date and time.") from None
        if not (assignment.timestamp and assignment.assignment.duedate):
            return
        penalty, key = None, f"penalty/{notebook.id}"
        if assignment.total_seconds_late:
            policy = AssignLatePenalties(config=self._course.config)
            policy.init_plugin()
            score = sum(score_of(grade) for grade in notebook.grades)
            late = assignment.total_seconds_late
            penalty = policy.plugin_inst.late_submission_penalty(submission.student, score, late)
            penalty = penalty and min(max(penalty, 0), score)
        applied = (self._get(key) or {}).get("penalty")
        if notebook.late_submission_penalty == applied != penalty:
            notebook.late_submission_penalty = penalty
            self._put(key, {"penalty": penalty})

    def commit(self) -> None:
        self._db.commit()

    def _add(self, submission: Submission) -> api.SubmittedNotebook:
        self.book.update_or_create_student(submission.student)
        with self._db.no_autoflush:  # or nbgrader's half-made rows draw warnings
            added = self.book.add_submission(submission.coursework.name, submission.student)
        return added.notebooks[0]

    def _get(self, key: str) -> Json | None:
        row = self._db.execute(RECORDS.select().where(RECORDS.c.key == key)).first()
        return dict(json.loads(row.value)) if row else None

    def _put(self, key: str, value: Json) -> None:
        self._db.execute(RECORDS.delete().where(RECORDS.c.key == key))
        self._db.execute(RECORDS.insert().values(key=key, value=json.dumps(value)))


def score_of(grade: api.Grade) -> float:
    base = grade.auto_score if grade.manual_score is None else grade.manual_score
    return float(base or 0) + float(grade.extra_credit or 0)


def _by_a_person(grade: api.Grade) -> bool:
    return grade.manual_score is not None or bool(grade.extra_credit)


def _answer(record: Json, exercise: str) -> str:
    """What a person's mark was given for: the answer or, where none was found, all the files."""
    return str(record["exercises"].get(exercise, {}).get("answer", record["submission"]))
