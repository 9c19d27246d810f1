"""A plain table of marks, for where there is no worksheet."""

from courseware.lms.filling import Filled
from courseware.marks.results import Result
from courseware.model.coursework import Coursework
from courseware.text.spreadsheet import as_text


def plain(coursework: Coursework, results: list[Result]) -> Filled:
    exercises = coursework.exercises
    filled = Filled(
        [["Student", "Name", *(e.id for e in exercises), "Late penalty", "Total", "State"]]
    )
    for result in results:
        receipt = result.submission.receipt
        marks = [""] * (len(exercises) + 2)
        if total := filled.mark_for(result.label, result, coursework.points):
            marks = [*(f"{result.score(e):g}" for e in exercises), f"{result.penalty:g}", total]
        state = "lateness unclear" if result.lateness.undecided else result.reason
        texts = [result.submission.student, receipt.name if receipt else ""]
        filled.rows.append([*map(as_text, texts), *marks, as_text(state)])
    return filled
