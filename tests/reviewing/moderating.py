"""Second marks for tests that have no review page."""

from courseware.marks import entering, rubric, sheet
from courseware.marks.moderation import second_marks


def second_mark(gradebook, result, name, comment="", mark=0):
    """Object to an automatic mark, or give this one in place of a person's. The caller commits."""
    coursework = result.submission.coursework
    exercise = next(exercise for exercise in coursework.exercises if exercise.id == name)
    items = rubric.stored(gradebook, coursework).get(name, [])
    marks, due = (
        second_marks.read(gradebook, result.key),
        second_marks.due(result.record, coursework),
    )
    entry = (
        entering.entry_of(exercise, items, "Marker B", [], mark) if name in due.by_hand else None
    )
    draft = {"entry": entry, "objects": not entry, "comment": comment, "who": "Marker B"}
    marks.enter(name, draft | {"subject": marks.subject(due.bases[name], items)})
    marks.finish(sheet.read(result.submission, gradebook), exercise, items)
    marks.store(gradebook)
