"""A plain table of marks, for where there is no worksheet."""

from courseware.lms.filling import Filled, deductions
from courseware.marks.results import Result
from courseware.marks.upload import Gate, Row
from courseware.text.numbers import number, rounded_parts
from courseware.text.spreadsheet import as_text


def plain(results: list[Result], gate: Gate) -> Filled:
    exercises, taken = gate.coursework.exercises, ["Late penalty"]
    if any(result.lateness.capped for result in results):
        taken.append("Over the cap")
    headings = ["Student", "Name", *(exercise.id for exercise in exercises), *taken, "Total"]
    filled = Filled(gate, [[*headings, "State"]])
    for result in results:
        cells = [as_text(result.submission.student), as_text(result.name)]
        if total := filled.mark_for(result.label, result, gate.coursework.points, Row()):
            parts = rounded_parts([result.score(exercise) for exercise in exercises])
            cells += [*map(number, [*parts, *deductions(result)[: len(taken)]]), total]
            state = result.state.value
        else:
            state = "held, as " + " and ".join(hold.reason.cause for hold in gate.holds(result))
        filled.rows.append([*cells, *[""] * (len(headings) - len(cells)), state])
    return filled
