"""The lecturer's side of second marking: the sample, the agreement, and each difference."""

from collections import Counter

from courseware.errors import CourseError
from courseware.marks import moderation
from courseware.marks.moderation import Moderation, sample, second_marks, settling
from courseware.marks.moderation.comparing import Comparison
from courseware.marks.sheet import MarkSheet, read_all
from courseware.model.coursework import Exercise, Json, digest
from courseware.reviewing import answers
from courseware.reviewing.desk import CHANGED, LECTURER, Conflict, Desk, Refusal


def appoint(desk: Desk, moderator: str) -> Moderation:
    """Give a moderator a link. The sample is drawn for the first, and any others share it."""
    name = desk.checked_name(moderator, is_moderator=True)
    if not sample.stored(desk.gradebook, desk.coursework):
        sample.draw(desk.gradebook, desk.coursework)
    desk.add_link(name, is_moderator=True)
    return record_of(desk)


def record_of(desk: Desk) -> Moderation:
    if record := moderation.read(desk.gradebook, desk.coursework):
        return record
    raise Refusal(
        f"No sample has been drawn. Run `courseware review {desk.name} --moderator NAME`."
    )


def overview(desk: Desk) -> Json:
    finished = Counter(
        (exercise.id, settling.marked_by(sheet, exercise))
        for student, sheet in read_all(desk.coursework, desk.gradebook)
        if desk.has_folder(student)
        for exercise in desk.coursework.exercises
    )
    coverage = sample.coverage(desk.gradebook, desk.coursework)
    return {"moderation": record_of(desk), "coverage": coverage, "finished": finished}


def difference(desk: Desk, student: str, exercise: Exercise) -> Json:
    comparison, (submission, sheet) = _comparison(desk, student, exercise), desk.find(student)
    return answers.shown(desk, sheet, exercise, answers.cells_of(submission)) | {
        "exercise": exercise,
        "comparison": comparison,
        "breakdown": answers.tested(submission, sheet, exercise),
        "scheme": desk.items(exercise),
        "entries": [sheet.entry(exercise), comparison.marks[-1]["entry"]],
        "comment": sheet.comment(exercise.answer),
        "version": _version(desk, sheet, exercise),
    }


def settle(
    desk: Desk,
    student: str,
    exercise: Exercise,
    version: str,
    mark: float,
    reason: str,
    comment: str,
) -> None:
    desk.require_current(student)
    with desk.editing(student, exercise, None) as sheet:
        if version != _version(desk, sheet, exercise):
            raise Conflict(CHANGED)
        _comparison(desk, student, exercise)
        items = desk.items(exercise)
        settling.settle(sheet, exercise, items, LECTURER, desk.gradebook, mark, reason, comment)
    desk.gradebook.commit()


def send_back(desk: Desk, exercise: Exercise, marker: str, reason: str) -> None:
    settling.send_back(desk.gradebook, desk.coursework, exercise, marker, LECTURER, reason)
    desk.gradebook.commit()


def add_to_sample(desk: Desk, student: str | None = None) -> Json:
    """Add that student or, by the same rule as before, some of those marked since the drawing."""
    before = len(record_of(desk).members)
    if student is None:
        try:
            sample.draw(desk.gradebook, desk.coursework)
        except CourseError as error:
            raise Refusal(str(error)) from None
    elif (sheet := desk.find(student).sheet).awaiting:
        raise Refusal("This student is not fully marked yet.")
    else:
        sample.add(desk.gradebook, desk.coursework, sheet)
    return {"news": f"Students added to the sample: {len(record_of(desk).members) - before}."}


def _comparison(desk: Desk, student: str, exercise: Exercise) -> Comparison:
    for comparison in record_of(desk).comparisons:
        is_asked = comparison.student == student and comparison.exercise.id == exercise.id
        if is_asked and comparison.now is not None:
            return comparison
    raise Refusal("The moderator has not marked this answer in this sitting.")


def _version(desk: Desk, sheet: MarkSheet, exercise: Exercise) -> str:
    second = second_marks.read(desk.gradebook, sheet.key).history(exercise.id)
    return digest([desk.version(sheet, exercise), second])
