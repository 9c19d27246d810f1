"""Fill in Moodle's grading worksheet."""

import html
import re
from collections import defaultdict

from courseware.errors import CourseError
from courseware.lms import filling
from courseware.lms.downloads import moodle_prefix
from courseware.lms.filling import Filled, Given
from courseware.lms.roster import ALIKE, Person, Roster, as_in_zip
from courseware.marks.lateness import late_table
from courseware.marks.lateness.late_table import Entry
from courseware.marks.results import Result
from courseware.text.spreadsheet import Spreadsheet, as_text, folded

MOODLE = ("Identifier", "Grade")
# Moodle's importer wants these spelt exactly.
IMPORTED = ["Identifier", "Grade", "Last modified (grade)", "Feedback comments"]
OUR_COMMENT = re.compile(r"(<br ?/?>)?Mark for [^<]*?: [^<]*? See the feedback file\.")

MOVED = "Left blank, as their lateness has changed (collect again, with a fresh zip and worksheet):"
RENAMED = "Named differently in the download (check that this is the right worksheet):"
UNEVEN = "Teams whose members' copies have different marks:"


def moodle(sheet: Spreadsheet, results: list[Result]) -> Filled:
    if sheet.column("Scale") is not None:
        raise CourseError(f"{sheet.name} is graded on a scale. Set the assignment to use points.")
    identifier, grade, modified = map(sheet.require, IMPORTED[:3])
    maximum, comment = sheet.require("Maximum grade"), sheet.column(IMPORTED[3])
    changeable = sheet.column("Grade can be changed")
    spellings = {folded(heading): heading for heading in IMPORTED}
    filled = Filled([[spellings.get(folded(heading), heading) for heading in sheet.headings]])
    by_student = {result.submission.student: result for result in results}
    roster = Roster(sheet, {student: r.submission.receipt for student, r in by_student.items()})
    moved, marks_of_team = _moved(roster, results[0]), defaultdict(set)

    for number, cells in sheet.rows.items():
        person, imported = roster.people[number], (identifier, grade, modified, comment)
        student = roster.students.get(person, "")
        result, who = by_student.get(student), person.label
        row = [cell if n in imported else as_text(cell) for n, cell in enumerate(cells)]
        filled.rows.append(row)
        if not _is_handed_in(filled, roster, person, result):
            continue
        if changeable is not None and folded(cells[changeable]) in ("no", "false", "0"):
            filled.lists[filling.LOCKED].append(who)
        elif student in moved:
            filled.fault(MOVED, f"{who}: {moved[student]}")
        elif result and (mark := filled.mark_for(who, result, sheet.maximum(number, maximum))):
            row[grade] = mark
            if comment is not None:
                kept = OUR_COMMENT.sub("", cells[comment])
                row[comment] = f"{kept}<br>" * bool(kept.strip()) + _comment(result)
            prefix = moodle_prefix(person.name, person.key)
            filled.given[person.key] = Given(who, student, prefix, mark, folded(cells[modified]))
            marks_of_team[person.team].add(mark)
            if _is_renamed(person, result):
                filled.lists[RENAMED].append(f"{who}: {result.label}")
    filled.lists[UNEVEN] = [
        team for team, marks in marks_of_team.items() if team and len(marks) > 1
    ]
    for teams in roster.refused:
        filled.fault(ALIKE, teams)
    filled.list_unmatched(results, set(roster.students.values()))
    return filled


def _is_handed_in(filled: Filled, roster: Roster, person: Person, result: Result | None) -> bool:
    """Otherwise list why not. Work put into submitted/ by hand counts, whatever Moodle says."""
    state, item = folded(person.status), f"{person.label}: {person.status}"
    if result and (state.startswith("submitted") or not result.submission.receipt):
        return True
    if not result and state.startswith("no submission"):
        filled.lists[filling.ABSENT].append(person.label)
    elif not state.startswith("submitted"):
        filled.lists[filling.NOT_SUBMITTED].append(item)
    elif not roster.is_refused(person):
        filled.fault(filling.UNCOLLECTED, item)
    return False


def _moved(roster: Roster, result: Result) -> dict[str, str]:
    """Those who have submitted again since `collect`, or been granted an extension."""
    table = late_table.read(result.submission.course, result.submission.coursework.name)
    return {
        student: f"was {then}, is {now.late}"
        for student, (_, now) in roster.statuses().items()
        if (then := table.get(student.casefold(), Entry()).status.late)
        and now.late not in ("", then)
    }


def _is_renamed(person: Person, result: Result) -> bool:
    receipt = result.submission.receipt
    if not receipt or person.team or receipt.name == "Participant":
        return False
    return as_in_zip(person.name) not in as_in_zip(receipt.name)


def _comment(result: Result) -> str:
    coursework = result.submission.coursework
    penalty = f", after a late penalty of {result.penalty:g}" if result.penalty else ""
    mark = f"{result.total:g} out of {coursework.points:g}{penalty}"
    return f"Mark for {html.escape(coursework.name)}: {mark}. See the feedback file."
