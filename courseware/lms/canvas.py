"""Fill in Canvas's gradebook."""

import re

from courseware.errors import CourseError
from courseware.lms.filling import (
    LATE,
    LOCKED,
    UNMATCHED,
    Filled,
    Matcher,
)
from courseware.lms.spreadsheet import Sheet, as_text, folded
from courseware.marks.results import Result
from courseware.model.coursework import Coursework

CANVAS = ("ID", "Section")
CANVAS_LEADING = re.compile(
    "(student|lastname,firstname),id,"
    "(sis user id,)?(sis login id,)?(integration id,)?(root account,)?section"
)


def canvas(
    sheet: Sheet, coursework: Coursework, results: list[Result], title: str | None
) -> Filled:
    key, section = sheet.require("ID"), sheet.require("Section")
    if not CANVAS_LEADING.fullmatch(",".join(map(folded, sheet.headings[: section + 1]))):
        raise CourseError(
            f"{sheet.name} must start with the columns from Student to Section in Canvas's own "
            "order, since Canvas reads them by position. Export the gradebook again."
        )
    column = _canvas_column(sheet, title or coursework.name, section)
    maxima = [n for n, cells in sheet.rows.items() if folded(cells[0]) == "points possible"]
    if not maxima:
        raise CourseError(f"{sheet.name} has no Points Possible row, so marks cannot be rescaled.")
    maximum = sheet.maximum(maxima[0], column)
    # Other assignments are left out, or the upload could undo changes made to them since.
    filled = Filled([[*sheet.headings[: section + 1], sheet.headings[column]]])
    filled.rows.append(["Points Possible", *[""] * section, f"{maximum:g}"])
    matcher = Matcher(sheet, results, "canvas", by_name=False)
    for number, cells in sheet.rows.items():
        if not (user := cells[key].strip().removesuffix(".0")):
            continue
        result, who = matcher.take(number, user, user), f"{cells[0]} ({user})"
        if folded(cells[column]) == "ex":
            filled.lists[LOCKED].append(who)
        # To Canvas a blank erases a mark, so a student with none gets no row.
        elif mark := filled.mark_for(who, result, maximum):
            filled.rows.append([*map(as_text, cells[: section + 1]), mark])
        if result and result.submission.receipt and result.submission.receipt.late:
            filled.lists[LATE].append(who)
    filled.lists[UNMATCHED] = matcher.left_over()
    return filled


def _canvas_column(sheet: Sheet, title: str, section: int) -> int:
    def squeezed(text: str) -> str:
        return re.sub(r"[\W_]", "", text).casefold()

    assignments = dict(list(enumerate(sheet.headings))[section + 1 :])
    found = [
        number
        for number, heading in assignments.items()
        if squeezed(title) in (squeezed(heading), squeezed(re.sub(r"\(\d+\)$", "", heading)))
    ]
    if len(found) != 1:
        raise CourseError(
            f"{sheet.name} has {len(found)} columns called {title}. "
            f"Choose one with --column: {'; '.join(list(assignments.values())[:20])}"
        )
    return found[0]
