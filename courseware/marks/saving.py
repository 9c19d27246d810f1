"""Store what marking found, one whole submission to a transaction."""

import math
import re

from courseware.errors import CourseError
from courseware.marks import marked_files, sittings
from courseware.marks.gradebook import Gradebook, by_a_person
from courseware.marks.sheet import (
    Concern,
    MarkSheet,
    answer_digest,
    cells_near,
    earlier_key,
    editing,
)
from courseware.model.coursework import Exercise, Json
from courseware.model.record import Outcome, Record
from courseware.model.stored import MARKED, NAME
from courseware.submissions.submission import VERSION, Submission


def require_safe_id(student: str) -> None:
    if re.search(r"[<>&\"\ud800-\udfff]", student):  # formgrader shows ids unescaped
        raise CourseError(f'Rename the folder submitted/{student}: an id cannot hold < > & or ".')


def store(submission: Submission, notebook: Json, gradebook: Gradebook) -> None:
    """Store a marked notebook. The gradebook comes last, so one cut short is marked again."""
    record: Record = notebook["metadata"]["courseware"]
    record["fingerprint"], record["submission"] = submission.fingerprint, submission.digest
    record["version"] = VERSION
    save(submission, record, gradebook, notebook)


def save(
    submission: Submission, record: Record, gradebook: Gradebook, notebook: Json | None = None
) -> None:
    """Replace the automatic marks. A person's stay, and are doubted if their grounds have gone."""
    if not gradebook.notebook(submission):
        _add(submission, gradebook)
    sittings.end_if_replaced(submission, record, gradebook)
    with editing(submission, gradebook) as sheet:
        for exercise in submission.coursework.exercises:
            if _answer_changed(sheet, exercise, record) and _is_first_change(sheet, exercise):
                earlier = {"cells": _earlier_cells(submission, sheet, exercise)}
                gradebook.put(earlier_key(sheet, exercise), earlier)
            _save_exercise(sheet, exercise, record)
        if notebook:
            marked_files.write_marked(submission, notebook)
        graded = {c.name for e in submission.coursework.exercises for c in e.graded_cells}
        for name in sheet.grades.keys() - graded:  # the mark schemes, which carry no marks
            sheet.grades[name].auto_score, sheet.grades[name].needs_manual_grade = 0, False
        gradebook.put(MARKED.of(sheet.key), record)
        _name(submission, gradebook)
    gradebook.commit()


def _save_exercise(sheet: MarkSheet, exercise: Exercise, record: Record) -> None:
    now, before = (r.get("exercises", {}).get(exercise.id) for r in (record, sheet.record))
    referral = now.get("referral", "") if now else ""
    given = [c.name for c in exercise.graded_cells if by_a_person(sheet.grades[c.name])]
    changed, was = _answer_changed(sheet, exercise, record), sheet.kind_of_doubt(exercise)
    if was is Concern.REFERRED:
        del sheet.doubts[exercise.id]  # and raised again below, if it still holds
    retested = _set_scores(sheet, exercise, now)
    if comment := sheet.comments.get(exercise.id):
        comment.auto_comment = "No response." if now and now["blank"] and not referral else None

    first = [cell.name for cell in exercise.graded_cells[:1]]
    is_settled = given or (before and before.get("referral") and not changed)
    if changed and (given or sheet.is_commented(exercise)):
        detail = "" if before else "It was marked by hand, from the files."
        sheet.doubt(exercise, Concern.CHANGED, given or first, detail)
    elif before and retested:
        sheet.doubt(exercise, Concern.RETESTED, retested)
    elif referral and (was is Concern.REFERRED or not is_settled):
        sheet.doubt(exercise, Concern.REFERRED, first, referral)


def _set_scores(sheet: MarkSheet, exercise: Exercise, outcome: Outcome | None) -> list[str]:
    """Return the overridden cells whose tests give neither their old mark nor the person's."""
    doubt, retested = sheet.doubts.get(exercise.id), []
    held = sheet.awaiting.intersection(doubt["cells"] if doubt else ())
    for cell in exercise.graded_cells:
        grade, score = sheet.grades[cell.name], outcome["scores"][cell.name] if outcome else None
        if by_a_person(grade) and score is not None and grade.auto_score is not None:
            known = (grade.auto_score, grade.manual_score)
            if not any(mark is not None and math.isclose(mark, score) for mark in known):
                retested.append(cell.name)
        grade.auto_score = score
        if grade.manual_score is None:
            grade.needs_manual_grade = score is None or cell.name in held
        elif cell.name not in held and not sheet.entry(exercise):
            grade.needs_manual_grade = False  # nbgrader's own autograde asks again for every mark
    return retested


def _answer_changed(sheet: MarkSheet, exercise: Exercise, record: Record) -> bool:
    before = sheet.record
    return bool(before) and answer_digest(before, exercise) != answer_digest(record, exercise)


def _is_first_change(sheet: MarkSheet, exercise: Exercise) -> bool:
    """Whether the answer that a person saw is about to go. Later changes leave that one kept."""
    is_marked = any(by_a_person(sheet.grades[cell.name]) for cell in exercise.graded_cells)
    is_kept = sheet.kind_of_doubt(exercise) is Concern.CHANGED
    return (is_marked or sheet.is_commented(exercise)) and not is_kept


def _earlier_cells(submission: Submission, sheet: MarkSheet, exercise: Exercise) -> list[Json]:
    """The cells of the answer being replaced, if the gradebook's marked notebook is there."""
    try:
        notebook = marked_files.read_marked(submission)
        made_from = notebook["metadata"]["courseware"]["submission"]
        was_blank = sheet.record["exercises"][exercise.id]["blank"]
    except (FileNotFoundError, ValueError, KeyError):
        return []
    near = cells_near(notebook["cells"], exercise, submission.coursework)
    cells = [c for c in notebook["cells"] if c in near or was_blank and c["metadata"].get("own")]
    return cells if made_from == sheet.record["submission"] else []


def _name(submission: Submission, gradebook: Gradebook) -> None:
    """Name the student as the platform does, unless a person has given another name."""
    if not submission.receipt:
        return
    # Formgrader puts names into its pages unescaped, and shows them only if it has both.
    name = [submission.student, re.sub(r"[<>&\"]", " ", submission.receipt.name)[:128]]
    key, row = NAME.of(submission.student), gradebook.book.find_student(submission.student)
    ours = (gradebook.get(key) or {}).get("name")
    if [row.first_name, row.last_name] in ([None, None], name, ours):
        row.first_name, row.last_name = name
        gradebook.put(key, {"name": name})


def _add(submission: Submission, gradebook: Gradebook) -> None:
    gradebook.book.update_or_create_student(submission.student)
    with gradebook.db.no_autoflush:  # or nbgrader's half-made rows draw warnings
        gradebook.book.add_submission(submission.coursework.name, submission.student)
