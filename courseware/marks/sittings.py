"""Keep an exported sitting when its student hands in again."""

import itertools
import os
from collections.abc import Sequence
from pathlib import Path

from courseware import files
from courseware.marks import lateness
from courseware.marks.gradebook import Gradebook, by_a_person, score_of
from courseware.marks.sheet import Concern, MarkSheet, editing
from courseware.model.coursework import Exercise
from courseware.model.record import Record
from courseware.model.stored import EXPORT, SITTINGS, Export, KeptExercise, Sitting
from courseware.submissions.submission import EARLIER, Submission
from courseware.text.numbers import rounded_parts


def exports_of(gradebook: Gradebook, name: str) -> list[Export]:
    """The record of each export of a coursework, oldest first."""
    stored = (gradebook.get(EXPORT.of(n, name)) for n in itertools.count())
    return [export for export in itertools.takewhile(bool, stored) if export]


def earlier(submission: Submission, gradebook: Gradebook) -> list[Sitting]:
    """The earlier sittings, oldest first. Where there are any, the submission is a resit."""
    notebook = gradebook.notebook(submission)
    kept = gradebook.get(SITTINGS.of(notebook.id)) if notebook else None
    return kept["earlier"] if kept else []


def end_if_replaced(submission: Submission, record: Record, gradebook: Gradebook) -> None:
    """End the sitting if `record` is of new work that came by another way than `collect`.

    Call it before storing `record`. Merely opening a notebook in Jupyter changes its folder, so
    that alone is no new sitting.
    """
    notebook = gradebook.notebook(submission)
    before = gradebook.record(notebook) if notebook else None
    if not before or before["submission"] == record["submission"]:
        return
    then, now = (
        [(e["answer"], e["scores"]) for e in r["exercises"].values()] for r in (before, record)
    )
    if then != now or not now or submission.is_from_the_exchange:
        end(submission, gradebook, exports_of(gradebook, submission.coursework.name))


def end(
    submission: Submission,
    gradebook: Gradebook,
    exports: Sequence[Export],
    moved_to: Path | None = None,
) -> bool:
    """Keep the present sitting if it has been exported, and say whether. The caller commits."""
    kept, student = earlier(submission, gradebook), submission.student
    since = [e for e in exports[kept[-1]["exports"] if kept else 0 :] if student in e["students"]]
    if not since or not gradebook.notebook(submission):
        return False
    sent = since[-1]["students"][student]
    grounds = sent.get("grounds", sorted(lateness.read(submission, gradebook).grounds))
    folders = [moved_to, _keep_files(submission, len(kept) + 1)]
    with editing(submission, gradebook) as sheet:
        sitting = Sitting(
            exports=len(exports),
            when=since[-1]["when"],
            total=sent["total"],
            points=sent.get("points", submission.coursework.points),
            account=sent.get("account", ""),
            grounds=grounds,
            exercises=_exercises(submission, sheet),
            folders=[os.path.relpath(path, submission.course.root) for path in folders if path],
        )
        gradebook.put(SITTINGS.of(sheet.key), {"earlier": [*kept, sitting]})
        for exercise in submission.coursework.exercises:
            _doubt(sheet, exercise)
    return True


def _exercises(submission: Submission, sheet: MarkSheet) -> list[KeptExercise]:
    exercises = submission.coursework.exercises
    grades = [[sheet.grades[cell.name] for cell in e.graded_cells] for e in exercises]
    marks = rounded_parts([sum(map(score_of, some)) for some in grades])
    return [
        KeptExercise(
            id=exercise.id,
            title=exercise.title,
            marks=mark,
            points=exercise.points,
            by_hand=any(map(by_a_person, some)),
            comments=list(filter(None, map(sheet.comment, (exercise.answer, exercise.scheme)))),
        )
        for exercise, some, mark in zip(exercises, grades, marks)
    ]


def _doubt(sheet: MarkSheet, exercise: Exercise) -> None:
    """What a person gave stays in view, but counts for the resit only once they confirm it."""
    cells = [cell.name for cell in exercise.graded_cells]
    given = [name for name in cells if by_a_person(sheet.grades[name])]
    if given or (cells and sheet.is_commented(exercise)):
        sheet.doubt(exercise, Concern.RESAT, given or cells[:1])


def _keep_files(submission: Submission, number: int) -> Path | None:
    """Copy the marked notebooks and the feedback, and return where to."""
    course, name, student = submission.course, submission.coursework.name, submission.student
    paths = [*(course.autograded / student / name).glob("*.ipynb")]
    paths += (course.feedback / student / name).rglob("*.html")
    folder = submission.folder.parent / EARLIER / f"{name}-sitting-{number}"
    files.write_all(folder, {path.name: path.read_bytes() for path in paths})
    return folder if paths else None
