"""What a person does to a mark. Each function changes a sheet that is being edited."""

from nbgrader import api

from courseware.errors import CourseError
from courseware.marks import rubric
from courseware.marks.gradebook import Gradebook
from courseware.marks.sheet import GAVE, MarkSheet
from courseware.model.coursework import Cell, Exercise
from courseware.model.stored import Scoring

MAX_COMMENT = 10_000
COMMENTED = "commented: "


class BadEntry(CourseError):
    """A mark or a comment that is out of range."""


def enter(
    sheet: MarkSheet,
    exercise: Exercise,
    items: list[rubric.Item],
    who: str,
    gradebook: Gradebook,
    ticks: list[int] | None = None,
    adjustment: float = 0,
    comment: str = "",
    finish: bool = True,
) -> None:
    """Mark an answer by the ids of its items; None leaves the mark as it is.

    It stays in the queue until it is finished, and an adjustment needs its reason first.
    """
    if ticks is not None:
        _tick(sheet, exercise, items, who, ticks, adjustment)
    write_comment(sheet, exercise, who, comment, gradebook)
    grade, entry = sheet.grades[exercise.id], sheet.entry(exercise)
    if items and entry and entry["adjustment"] and not comment.strip():
        grade.needs_manual_grade = True
    elif finish and grade.manual_score is not None:
        if exercise.id in sheet.doubts or (grade.needs_manual_grade and not entry):
            sheet.log(who, exercise, f"confirmed the mark of {grade.manual_score:g}")
        grade.needs_manual_grade = False


def entry_of(
    exercise: Exercise, items: list[rubric.Item], who: str, ticks: list[int], adjustment: float
) -> Scoring:
    """Check and score some ticks. With no items, the adjustment is the mark."""
    points = exercise.points
    if not (-points if items else 0) <= adjustment <= points:
        what = f"adjustment must be from -{points:g}" if items else "mark must be from 0"
        raise BadEntry(f"The {what} to {points:g}.")
    ticks = [item.id for item in items if item.id in ticks]
    score = rubric.score(exercise, items, ticks, adjustment)
    return Scoring(ticks=ticks, adjustment=adjustment, score=score, who=who)


def _tick(
    sheet: MarkSheet,
    exercise: Exercise,
    items: list[rubric.Item],
    who: str,
    ticks: list[int],
    adjustment: float,
) -> None:
    entry, old = entry_of(exercise, items, who, ticks, adjustment), sheet.entry(exercise)
    if old and (old["ticks"], old["adjustment"]) == (entry["ticks"], adjustment):
        return
    sheet.entries[exercise.id] = entry
    sheet.give(exercise.answer, score := entry["score"])
    numbers = [str(n) for n, item in enumerate(items, start=1) if item.id in ticks]
    how = f" (items ticked: {', '.join(numbers) or 'none'}"
    how += f"; adjusted by {adjustment:+g})" if adjustment else ")"
    sheet.log(who, exercise, f"{GAVE}{score:g} of {exercise.points:g}{how if items else ''}")


def within_limit(text: str) -> str:
    if len(text := text.strip()) > MAX_COMMENT:
        raise BadEntry(f"A comment or a reason can have at most {MAX_COMMENT:,} characters.")
    return text


def require_reason(text: str) -> str:
    if not text.strip():
        raise BadEntry("Give a reason.")
    return within_limit(text)


def write_comment(
    sheet: MarkSheet, exercise: Exercise, who: str, text: str, gradebook: Gradebook
) -> None:
    if (text := within_limit(text)) == (old := sheet.comment(exercise.answer).strip()):
        return
    if exercise.id not in sheet.comments:  # nbgrader makes none for a test with no answer cell
        grade = sheet.grades[exercise.id]
        row = api.Comment(cell_id=grade.cell_id, notebook_id=grade.notebook_id)
        gradebook.db.add(sheet.comments.setdefault(exercise.id, row))
    sheet.comments[exercise.id].manual_comment = text or None
    if text and sheet.is_typing(who, exercise, COMMENTED):
        sheet.changes.pop()  # a comment is saved as it is typed, but is one change
    sheet.log(who, exercise, f"{COMMENTED}{text}" if text else f"removed the comment: {old}")


def cells_to_set(sheet: MarkSheet, exercise: Exercise) -> tuple[Cell, ...]:
    """What one mark for the exercise covers. An answer that could be read has its own page."""
    return exercise.tests if exercise.id in sheet.record["exercises"] else exercise.graded_cells


def override(sheet: MarkSheet, exercise: Exercise, who: str, mark: float | None) -> None:
    """Give one mark for the exercise or, with None, go back to the tests' marks.

    The exercise's comment is the reason, so write that first.
    """
    cells = cells_to_set(sheet, exercise)
    points, automatic = (
        sum(c.points for c in cells),
        [sheet.grades[c.name].auto_score for c in cells],
    )
    if not cells or (None in automatic if mark is None else not 0 <= mark <= points):
        raise BadEntry(f"The mark must be from 0 to {points:g}.")
    for cell, share, auto in zip(cells, spread(sheet, cells, mark or 0), automatic):
        is_earned = share == auto == cell.points and cell.name not in sheet.decided
        sheet.give(cell, None if mark is None or is_earned else share)
        grade = sheet.grades[cell.name]
        grade.extra_credit, grade.needs_manual_grade = None, False
    if exercise.answer in cells:
        sheet.entries.pop(exercise.id, None)
    what = "went back to the tests' mark" if mark is None else f"{GAVE}{mark:g} of {points:g}"
    sheet.log(who, exercise, what)
    require_explained(sheet, exercise)


def require_explained(sheet: MarkSheet, exercise: Exercise) -> None:
    automatic = sheet.automatic(exercise) if exercise.tests else None
    if automatic not in (None, sheet.mark(exercise)) and not sheet.comment(exercise.answer):
        raise BadEntry(
            f"The tests gave {automatic:g}, so another mark needs its reason as the comment."
        )


def spread(sheet: MarkSheet, cells: tuple[Cell, ...], total: float) -> list[float]:
    """Share a mark among the cells, departing from their automatic marks as little as may be."""
    shares = [min(sheet.grades[cell.name].auto_score or 0.0, cell.points) for cell in cells]
    for n, cell in enumerate(cells):
        shares[n] = round(min(max(shares[n] + total - sum(shares), 0.0), cell.points), 9)
    shares[0] += round(max(total - sum(shares), 0), 9)  # a bonus, as formgrader allows
    return shares
