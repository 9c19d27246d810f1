"""Fill in Moodle's grading worksheet."""

import re

from courseware.errors import CourseError
from courseware.lms.filling import (
    LATE,
    LOCKED,
    NOT_SUBMITTED,
    UNCOLLECTED,
    UNMATCHED,
    Filled,
    Matcher,
)
from courseware.lms.spreadsheet import Sheet, as_text, folded
from courseware.marks.results import Result

MOODLE = ("Identifier", "Grade")
OUR_COMMENT = re.compile(r"(<br ?/?>)?Mark for [\w-]+: [^<]*? See the feedback file\.")


def moodle(sheet: Sheet, results: list[Result]) -> Filled:
    if sheet.column("Scale") is not None:
        raise CourseError(f"{sheet.name} is graded on a scale. Set the assignment to use points.")
    # Moodle's importer wants these spelt exactly.
    exact = ["Identifier", "Grade", "Last modified (grade)", "Feedback comments"]
    identifier, grade, modified = map(sheet.require, exact[:3])
    status, maximum = sheet.require("Status"), sheet.require("Maximum grade")
    comment, team = sheet.column(exact[3]), sheet.column("Group")
    name, changeable = sheet.column("Full name"), sheet.column("Grade can be changed")
    spellings = {folded(heading): heading for heading in exact}
    filled = Filled([[spellings.get(folded(heading), heading) for heading in sheet.headings]])
    # A team's number is not a participant's, so teams can be matched only by name.
    matcher = Matcher(sheet, results, "moodle", by_name=team is not None)

    for number, cells in sheet.rows.items():
        key = re.search(r"\d+$", cells[identifier].strip())
        if not key:
            raise CourseError(
                f"{sheet.name}, row {number}: the Identifier does not end in a number."
            )
        result = matcher.take(number, key[0], cells[team] if team is not None else key[0])
        who = cells[identifier] if name is None else f"{cells[name]} ({cells[identifier]})"
        state = folded(cells[status])
        imported = (identifier, grade, modified, comment)
        row = [cell if n in imported else as_text(cell) for n, cell in enumerate(cells)]
        filled.rows.append(row)
        if result and not state.startswith("submitted"):
            if not state.startswith(("draft", "no submission", "reopened")):
                raise CourseError(
                    f"{sheet.name}, row {number}: {cells[status]!r} is no known Status."
                )
            filled.lists[NOT_SUBMITTED].append(f"{who}: {cells[status]}")
        elif (
            result and changeable is not None and folded(cells[changeable]) in ("no", "false", "0")
        ):
            filled.lists[LOCKED].append(who)
        elif not result and not state.startswith("no submission"):
            heading = UNCOLLECTED if state.startswith("submitted") else NOT_SUBMITTED
            filled.lists[heading].append(f"{who}: {cells[status]}")
        elif mark := filled.mark_for(who, result, sheet.maximum(number, maximum)):
            assert result
            row[grade] = mark
            if comment is not None:
                kept = OUR_COMMENT.sub("", cells[comment])
                row[comment] = f"{kept}<br>" * bool(kept.strip()) + _comment(result)
        if re.search(r"\blate\b", state):
            filled.lists[LATE].append(f"{who}: {cells[status]}")
    filled.lists[UNMATCHED] = matcher.left_over()
    return filled


def _comment(result: Result) -> str:
    coursework = result.submission.coursework
    penalty = f", after a late penalty of {result.penalty:g}" if result.penalty else ""
    mark = f"{result.total:g} out of {coursework.points:g}{penalty}"
    return f"Mark for {coursework.name}: {mark}. See the feedback file."
