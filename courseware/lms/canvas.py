"""Fill in Canvas's gradebook."""

import re

from courseware.errors import CourseError
from courseware.lms import filling
from courseware.lms.filling import Choices, Filled, GivenMark
from courseware.lms.past_exports import ExportLog
from courseware.marks.results import Result
from courseware.marks.upload import Gate, Row
from courseware.model.stored import SentRow
from courseware.text.spreadsheet import Spreadsheet, as_text, folded

CANVAS_LEADING = re.compile(
    "(student|lastname,firstname),id,"
    "(sis user id,)?(sis login id,)?(integration id,)?(root account,)?section"
)
MEMBERS = (
    "With no file under their own number, as Canvas downloads one copy for a group. To give each "
    "member a row, add a column called Group to the end of the gradebook, and export again:"
)


def canvas(
    sheet: Spreadsheet, results: list[Result], gate: Gate, past: ExportLog, choices: Choices
) -> Filled:
    key, section = sheet.require("ID"), sheet.require("Section")
    if not CANVAS_LEADING.fullmatch(",".join(map(folded, sheet.headings[: section + 1]))):
        raise CourseError(
            f"{sheet.name} must start with the columns from Student to Section in Canvas's own "
            "order, since Canvas reads them by position. Export the gradebook again."
        )
    column = _canvas_column(sheet, choices.column or gate.coursework.name, section)
    maxima = [n for n, cells in sheet.rows.items() if folded(cells[0]) == "points possible"]
    if not maxima:
        raise CourseError(f"{sheet.name} has no Points Possible row, so marks cannot be rescaled.")
    maximum = filling.maximum_in(sheet, maxima[0], column)
    # Other assignments are left out, or the upload could undo changes made to them since.
    filled = Filled(gate, [[*sheet.headings[: section + 1], as_text(sheet.headings[column])]])
    filled.rows.append(["Points Possible", *[""] * section, f"{maximum:g}"])
    users = users_of(sheet)
    filling.require_once(sheet, users)
    by_row = _match(sheet, users, results)
    # A group's one copy bears the group's name and one member's number.
    in_groups = sheet.column("Group") is None and any(
        _is_a_groups(result, " ".join(sheet.rows[number][:key]))
        for number, result in by_row.items()
    )
    places = filling.decimal_places(sheet, column)
    for number, user in users.items():
        cells, result = sheet.rows[number], by_row.get(number)
        who, shown = f"{cells[0]} ({user})", cells[column].strip()
        if not result:
            filled.lists[MEMBERS if in_groups else filling.ABSENT].append(who)
            continue
        other = filling.other_grade(shown, past.marks_sent(user, result, maximum), places)
        row = Row(is_locked=folded(shown) == "ex", other_grade="" if choices.overwrite else other)
        # To Canvas a blank erases a mark, so a student with none gets no row.
        if mark := filled.mark_for(who, result, maximum, row):
            filled.rows.append([*map(as_text, cells[: section + 1]), mark])
            sent = SentRow(modified="", mark=mark, shown=shown, submitted="")
            filled.given[user] = GivenMark(result.submission.student, sent)
    filled.hold_unmatched(results, {result.submission.student for result in by_row.values()})
    return filled


def users_of(sheet: Spreadsheet) -> dict[int, str]:
    """Canvas's number for each student, by row."""
    key = sheet.require("ID")
    users = {n: cells[key].strip().removesuffix(".0") for n, cells in sheet.rows.items()}
    return {number: user for number, user in users.items() if user}


def _match(sheet: Spreadsheet, users: dict[int, str], results: list[Result]) -> dict[int, Result]:
    """The result for each row. The lecturer's column Group shares out a group's one copy."""
    by_student = {result.submission.student: result for result in results}
    by_user = filling.sole(
        [(filling.key_of(s, r.submission.receipt, "canvas"), s) for s, r in by_student.items()]
    )
    found = {number: by_user[user] for number, user in users.items() if user in by_user}
    if not found:
        raise filling.no_match(sheet)
    if (column := sheet.column("Group")) is not None:
        groups = {number: folded(sheet.rows[number][column]) for number in users}
        by_group = filling.sole([(groups[number], student) for number, student in found.items()])
        found = {n: by_group[group] for n, group in groups.items() if group in by_group} | found
    return {number: by_student[student] for number, student in found.items()}


def _is_a_groups(result: Result, member: str) -> bool:
    receipt, words = result.submission.receipt, set(re.findall(r"[^\W_]+", member.casefold()))
    rest = re.sub(r"[\W_]", "", receipt.name.casefold()) if receipt else ""
    for word in sorted(words, key=len, reverse=True):
        rest = rest.replace(word, "")
    return bool(rest)


def _canvas_column(sheet: Spreadsheet, title: str, section: int) -> int:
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
