"""A plain table of marks, for where there is no worksheet."""

from courseware.lms.filling import Filled, deductions
from courseware.marks.results import Result
from courseware.model.coursework import Coursework
from courseware.text.numbers import number, rounded_parts
from courseware.text.spreadsheet import as_text


def plain(coursework: Coursework, results: list[Result]) -> Filled:
    exercises, has_caps = coursework.exercises, any(r.lateness.capped for r in results)
    taken = ["Late penalty", *["Over the cap"] * has_caps]
    filled = Filled([["Student", "Name", *(e.id for e in exercises), *taken, "Total", "State"]])
    for result in results:
        receipt = result.submission.receipt
        marks = [""] * (len(exercises) + len(taken) + 1)
        if total := filled.mark_for(result.label, result, coursework.points):
            parts = rounded_parts([result.score(exercise) for exercise in exercises])
            marks = [*map(number, [*parts, *deductions(result)[: len(taken)]]), total]
        state = "lateness unclear" if result.lateness.undecided else result.reason
        texts = [result.submission.student, receipt.name if receipt else ""]
        filled.rows.append(
            [*map(as_text, texts), *marks, as_text(result.submission.doubt or state)]
        )
    return filled
