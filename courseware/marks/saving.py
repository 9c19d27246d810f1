"""Store what marking found, one whole submission to a transaction."""

import re

from nbgrader import api

from courseware.errors import CourseError
from courseware.marks import lateness, marked_files
from courseware.marks.gradebook import Gradebook, by_a_person
from courseware.model.coursework import Json
from courseware.model.record import Record
from courseware.submissions.submission import VERSION, Submission


def require_safe_id(student: str) -> None:
    if re.search(r"[<>&\"\ud800-\udfff]", student):  # formgrader shows ids unescaped
        raise CourseError(f'Rename the folder submitted/{student}: an id cannot hold < > & or ".')


def store(submission: Submission, notebook: Json, gradebook: Gradebook) -> None:
    """The gradebook is written last, so an interrupted submission is simply marked again."""
    record: Record = notebook["metadata"]["courseware"]
    record["fingerprint"], record["submission"] = submission.fingerprint, submission.digest
    record["version"] = VERSION
    marked_files.write_marked(submission, notebook)
    save(submission, record, gradebook)


def save(submission: Submission, record: Record, gradebook: Gradebook) -> None:
    """Replace the automatic marks. A person's stay, flagged if their answer has changed."""
    notebook = gradebook.notebook(submission) or _add(submission, gradebook)
    before = gradebook.record(notebook)
    if receipt := submission.receipt:
        # Formgrader puts names into its pages unescaped, and shows them only if it has both.
        notebook.student.last_name = re.sub(r"[<>&\"]", " ", receipt.name)[:128]
        notebook.student.first_name = submission.student
    grades, comments = gradebook.grades(submission), gradebook.comments(submission)
    for exercise in submission.coursework.exercises:
        now = record["exercises"].get(exercise.id)
        changed = bool(before) and _answer(before, exercise.id) != _answer(record, exercise.id)
        for cell in exercise.graded_cells:
            grade = grades.pop(cell.name)
            grade.auto_score = now["scores"][cell.name] if now else None
            if grade.manual_score is None:
                grade.needs_manual_grade = grade.auto_score is None
            # Left alone otherwise, in case formgrader is changing it at this moment.
            if by_a_person(grade) and (changed or (grade.manual_score or 0) > cell.points):
                grade.needs_manual_grade = True
        if comment := comments.get(exercise.id):
            comment.auto_comment = "No response." if now and now["blank"] else None
            notebook.flagged |= changed and bool(comment.manual_comment)
    for grade in grades.values():  # the mark schemes, which carry no marks
        grade.auto_score, grade.needs_manual_grade = 0, False
    gradebook.put(f"marked/{notebook.id}", record)
    lateness.settle(submission, gradebook)
    gradebook.commit()


def _add(submission: Submission, gradebook: Gradebook) -> api.SubmittedNotebook:
    gradebook.book.update_or_create_student(submission.student)
    with gradebook.db.no_autoflush:  # or nbgrader's half-made rows draw warnings
        gradebook.book.add_submission(submission.coursework.name, submission.student)
    return gradebook.notebooks(submission)[0]


def _answer(record: Record, exercise: str) -> str:
    """What a person's mark was given for: the answer or, where none was found, all the files."""
    outcome = record["exercises"].get(exercise)
    return outcome["answer"] if outcome else record["submission"]
