"""What the lecturer does about a difference between two marks. The caller commits."""

from courseware.marks import entering, rubric
from courseware.marks.entering import BadEntry
from courseware.marks.gradebook import Gradebook
from courseware.marks.moderation import sample as samples
from courseware.marks.moderation import second_marks
from courseware.marks.sheet import Concern, MarkSheet, editing, now, read_all
from courseware.model.coursework import Coursework, Exercise
from courseware.model.sampled import Return, SecondMark, Settlement
from courseware.submissions.submission import Submission


def settle(
    sheet: MarkSheet,
    exercise: Exercise,
    items: list[rubric.Item],
    who: str,
    gradebook: Gradebook,
    mark: float,
    reason: str,
    comment: str,
) -> None:
    """Give the final mark. The reason is for the record, and the comment for the student."""
    marks, reason = second_marks.read(gradebook, sheet.key), entering.require_reason(reason)
    second = marks.history(exercise.id)[-1]
    if second_marks.is_waiting(sheet, exercise):
        raise BadEntry("This answer is waiting to be marked again. Settle it after that.")
    if not 0 <= mark <= exercise.points and mark != sheet.mark(exercise):
        raise BadEntry(f"The mark must be from 0 to {exercise.points:g}.")
    entering.write_comment(sheet, exercise, who, comment, gradebook)
    if mark == sheet.mark(exercise):
        entering.require_explained(sheet, exercise)
    elif entering.cells_to_set(sheet, exercise):
        entering.override(sheet, exercise, who, mark)
    else:
        ticks = _ticks(sheet, second, exercise, items, mark)
        by = round(mark - rubric.score(exercise, items, ticks, 0), 6)
        entering.enter(sheet, exercise, items, who, gradebook, ticks, by, comment)
    if exercise.id in sheet.awaiting:
        raise BadEntry("The items do not give this mark, so write the student a comment on why.")
    marks.settle(exercise.id, Settlement(mark=sheet.mark(exercise), reason=reason, when=now()))
    marks.store(gradebook)
    sheet.log(who, exercise, f"settled a difference with the moderator at {mark:g}: {reason}")


def _ticks(
    sheet: MarkSheet, second: SecondMark, exercise: Exercise, items: list[rubric.Item], mark: float
) -> list[int]:
    """Of the two sets of ticks, the one nearer to the mark, since the student may see them."""
    choices = [entry["ticks"] for entry in (second["entry"], sheet.entry(exercise)) if entry]
    return min(choices or [[]], key=lambda t: abs(rubric.score(exercise, items, t, 0) - mark))


def marked_by(sheet: MarkSheet, exercise: Exercise) -> str:
    """Who finished an answer that can go back to the queue. Empty if it cannot."""
    can_return = exercise.id in sheet.record["exercises"] and exercise.id not in sheet.awaiting
    return sheet.marker(exercise) if can_return else ""


def send_back(
    gradebook: Gradebook,
    coursework: Coursework,
    exercise: Exercise,
    marker: str,
    who: str,
    reason: str,
) -> None:
    """Requeue all of a marker's answers, sampled or not. Each keeps its mark meanwhile."""
    reason = entering.require_reason(reason)
    gradebook.lock(coursework)
    sample, present = samples.stored(gradebook, coursework), gradebook.course.students(coursework)
    theirs = {
        s for s, sheet in read_all(coursework, gradebook) if marked_by(sheet, exercise) == marker
    }
    if not (sample and marker and (students := theirs.intersection(present))):
        raise BadEntry("That marker has no finished answers to this question.")
    for student in students:
        with editing(Submission(gradebook.course, coursework, student), gradebook) as sheet:
            if sheet.key in sample["members"]:
                second_marks.keep_first_marks(gradebook, coursework, sheet)
            sheet.doubt(exercise, Concern.RETURNED, [exercise.id], reason)
            sheet.log(who, exercise, f"sent back every answer marked by {marker}: {reason}")
    back = Return(
        exercise=exercise.id, marker=marker, count=len(students), reason=reason, when=now()
    )
    sample["returns"].append(back)
    samples.store(gradebook, coursework, sample)
