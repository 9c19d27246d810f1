"""Fill in Moodle's grading worksheet."""

import html
import re
from collections import defaultdict

from courseware.errors import CourseError
from courseware.lms import filling
from courseware.lms.downloads import moodle_prefix
from courseware.lms.filling import Filled, GivenMark
from courseware.lms.history import ExportLog
from courseware.lms.roster import ALIKE, Person, Roster, as_in_zip, folder_for
from courseware.marks.lateness import late_table
from courseware.marks.lateness.late_table import Entry
from courseware.marks.results import Result, State
from courseware.text.numbers import number, rounded
from courseware.text.spreadsheet import Spreadsheet, as_text, folded

# Moodle's importer wants these spelt exactly.
IMPORTED = ["Identifier", "Grade", "Last modified (grade)", "Feedback comments"]
# Moodle strips the <br> from a download, so only the whole sentence shows that it is ours.
OUR_COMMENT = (
    r"\s*(?:<br ?/?>)?Mark for (?:{names}): {n} out of {n}"
    r"(?:, after a late penalty of {n})?(?:, capped at {n})?"
    r"\. See the feedback file\.(?:<br ?/?>)?\s*"
)

MOVED = "Left blank, as their lateness has changed (collect again, with a fresh zip and worksheet):"
RENAMED = "Named differently in the download (check that this is the right worksheet):"
CHANGED_THERE = (
    "Left alone, as Moodle has a grade that we never exported (change the mark here to match, or "
    "replace it with --overwrite):"
)
UNEVEN = "Teams whose members' copies have different marks:"


def moodle(sheet: Spreadsheet, results: list[Result], past: ExportLog, overwrite: bool) -> Filled:
    if sheet.column("Scale") is not None:
        raise CourseError(f"{sheet.name} is graded on a scale. Set the assignment to use points.")
    _, grade, modified = map(sheet.require, IMPORTED[:3])
    maximum, comment = sheet.require("Maximum grade"), sheet.column(IMPORTED[3])
    changeable = sheet.column("Grade can be changed")
    spellings = {folded(heading): heading for heading in IMPORTED}
    filled = Filled(
        [[spellings.get(folded(heading), as_text(heading)) for heading in sheet.headings]]
    )
    by_student = {result.submission.student: result for result in results}
    roster = Roster(sheet, {student: r.submission.receipt for student, r in by_student.items()})
    moved, marks_of_team = _moved(roster, results[0]), defaultdict(set)
    places = _decimal_places(sheet, grade, maximum)

    for line, cells in sheet.rows.items():
        person = roster.people[line]
        student = roster.students.get(person, "")
        result, who = by_student.get(student), person.label
        row = [_as_comment(cell) if n == comment else as_text(cell) for n, cell in enumerate(cells)]
        filled.rows.append(row)
        if not _is_handed_in(filled, roster, person, result, past.name) or not result:
            continue
        out_of, shown = filling.maximum_in(sheet, line, maximum), cells[grade].strip()
        ours = past.marks_sent(person.key, result, out_of)
        is_final = result.state is State.COMPLETE and not result.lateness.undecided
        if changeable is not None and folded(cells[changeable]) in ("no", "false", "0"):
            filled.lists[filling.LOCKED].append(who)
        elif student in moved:
            filled.fault(MOVED, f"{who}: {moved[student]}")
        elif is_final and not overwrite and _is_new(shown, ours, places):
            filled.fault(CHANGED_THERE, f"{who}: {shown} in Moodle, {ours[-1]} here")
        elif mark := filled.mark_for(who, result, out_of):
            row[grade] = mark
            if comment is not None:
                row[comment] = _as_comment(_with_our_line(cells[comment], result))
            prefix, stamp = moodle_prefix(person.name, person.key), folded(cells[modified])
            filled.given[person.key] = GivenMark(who, student, prefix, mark, stamp, shown)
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


def _is_handed_in(
    filled: Filled, roster: Roster, person: Person, result: Result | None, name: str
) -> bool:
    """Otherwise list why not. Work put into submitted/ by hand counts, whatever Moodle says."""
    state, item = folded(person.status), f"{person.label}: {person.status}"
    if result and (state.startswith("submitted") or not result.submission.receipt):
        return True
    if not result and state.startswith("no submission"):
        filled.lists[filling.ABSENT].append(person.label)
    elif not state.startswith("submitted"):
        filled.lists[filling.NOT_SUBMITTED].append(item)
    elif not roster.is_refused(person):
        if roster.has_teams:  # nor does a download number the students who are in no team
            item += f". Or put the work in submitted/{folder_for(person.team)}/{name}/"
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


def _decimal_places(sheet: Spreadsheet, *columns: int) -> int:
    """Moodle shows as many as it is set to, and a spreadsheet drops the zeros at the end."""
    found = (re.search(r"[.,](\d+)", cells[n]) for cells in sheet.rows.values() for n in columns)
    return min(max((len(decimals[1]) for decimals in found if decimals), default=0), 5)


def _is_new(shown: str, ours: list[str], places: int) -> bool:
    """Whether somebody has put a grade of their own into Moodle."""
    marks = {rounded(float(mark), places) for mark in ours}
    return shown not in ("", "-") and filling.number_in(shown) not in marks


def _with_our_line(comment: str, result: Result) -> str:
    """In place of any that an earlier export added."""
    coursework, (late, capped) = result.submission.coursework, filling.deductions(result)
    names = "|".join(map(re.escape, [coursework.name, name := html.escape(coursework.name)]))
    parts = re.split(OUR_COMMENT.format(names=names, n=r"\d[\d.e-]*"), comment)
    mark = f"{number(result.total)} out of {number(coursework.points)}"
    mark += f", after a late penalty of {number(late)}" if late else ""
    mark += f", capped at {number(result.total)}" if capped else ""
    kept = " ".join(part for part in parts if part.strip())
    return f"{kept}<br>" * bool(kept) + f"Mark for {name}: {mark}. See the feedback file."


def _as_comment(text: str) -> str:
    """An empty tag stops a formula as a quotation mark would, and the student does not see it."""
    is_prose = re.fullmatch(r"[-+@][^(|!]*", text)  # such as a list, which can call nothing
    return text if is_prose or as_text(text) == text else f"<span></span>{text}"
