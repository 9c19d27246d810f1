"""Fill in Moodle's grading worksheet."""

import html
import re
from collections import defaultdict

from courseware.errors import CourseError
from courseware.lms import filling
from courseware.lms.downloads import moodle_prefix
from courseware.lms.filling import Choices, Filled, GivenMark
from courseware.lms.past_exports import ExportLog
from courseware.lms.roster import ALIKE, Person, Roster, folder_for
from courseware.marks.erased import Erased
from courseware.marks.results import Result
from courseware.marks.upload import Gate, Row
from courseware.model.stored import SentRow
from courseware.text.numbers import number
from courseware.text.spreadsheet import Spreadsheet, as_text, folded

# Moodle's importer wants these spelt exactly.
REQUIRED, COMMENTS = ["Identifier", "Grade", "Last modified (grade)"], "Feedback comments"
# Moodle strips the <br> from a download, so only the whole sentence shows that it is ours.
OUR_COMMENT = (
    r"\s*(?:<br ?/?>)?Mark for (?:{names}): {n} out of {n}"
    r"(?:, after a late penalty of {n})?(?:, capped at {n})?"
    r"\. (?:See the feedback file|Feedback will follow)\.(?:<br ?/?>)?\s*"
)

ZEROS = (
    "Check these zeros in Moodle after uploading. It skips a 0 where somebody has saved a blank "
    "grade:"
)
RENAMED = "Named differently in the download (check that this is the right worksheet):"
UNEVEN = "Teams whose members' copies have different marks:"


def moodle(
    sheet: Spreadsheet, results: list[Result], gate: Gate, past: ExportLog, choices: Choices
) -> Filled:
    """Fill in the rows that we mark. No other goes back, as it would restore an old comment."""
    if sheet.column("Scale") is not None:
        raise CourseError(f"{sheet.name} is graded on a scale. Set the assignment to use points.")
    _, grade, modified = map(sheet.require, REQUIRED)
    maximum, comment = sheet.require("Maximum grade"), sheet.column(COMMENTS)
    spellings = {folded(heading): heading for heading in [*REQUIRED, COMMENTS]}
    headings = [spellings.get(folded(heading), as_text(heading)) for heading in sheet.headings]
    filled, marks_of_team = Filled(gate, [headings]), defaultdict(set)
    by_student = {result.submission.student: result for result in results}
    roster = Roster(sheet, {student: r.submission.receipt for student, r in by_student.items()})
    statuses, places = roster.statuses(), filling.decimal_places(sheet, grade, maximum)
    erased = Erased(gate.gradebook)

    for line, cells in sheet.rows.items():
        person = roster.people[line]
        if not (student := roster.students.get(person)):
            if not erased.covers(past.name, f"moodle-{person.key}"):
                _list_without_work(filled, roster, person)
            continue
        result, out_of = by_student[student], filling.maximum_in(sheet, line, maximum)
        ours, shown = past.marks_sent(person.key, result, out_of), cells[grade].strip()
        submitted = f"{person.status} {sheet.cell(line, 'Last modified (submission)')}"
        sent = SentRow(
            modified=folded(cells[modified]),
            mark=ours[-1],
            shown=shown,
            submitted=folded(submitted),
        )
        row = Row(
            is_draft=not folded(person.status).startswith("submitted"),
            is_locked=folded(sheet.cell(line, "Grade can be changed")) in ("no", "false", "0"),
            status=statuses[student].status,
            other_grade="" if choices.overwrite else filling.other_grade(shown, ours, places),
            is_outdated=not choices.not_uploaded
            and past.would_be_skipped(person.key, sent, result),
            shared_number=roster.shared_number(person, choices.teams),
        )
        if not (mark := filled.mark_for(person.label, result, out_of, row)):
            continue
        written = [as_text(cell) for cell in cells]
        written[grade] = mark
        if comment is not None:
            has_page = student in filled.final_pages
            written[comment] = _as_comment(_with_our_line(cells[comment], result, has_page))
        filled.rows.append(written)
        prefix = "" if row.shared_number else moodle_prefix(person.name, person.key)
        filled.given[person.key] = GivenMark(student, sent, prefix)
        marks_of_team[person.team].add(mark)
        if roster.likeness(person).is_somebody_else:  # a site never gives a number out twice
            filled.lists[RENAMED].append(f"{person.label}: {result.label}")
        if float(mark) == 0 and shown in ("", "-"):
            filled.lists[ZEROS].append(person.label)
    filled.lists[UNEVEN] = [t for t, marks in marks_of_team.items() if t and len(marks) > 1]
    for teams in roster.refused:
        filled.fault(ALIKE, teams)
    filled.hold_unmatched(results, set(roster.students.values()))
    return filled


def _list_without_work(filled: Filled, roster: Roster, person: Person) -> None:
    if not folded(person.status).startswith("submitted"):
        filled.lists[filling.ABSENT].append(person.label)
    elif not roster.is_refused(person):
        item = f"{person.label}: {person.status}"
        if roster.has_teams:  # a download does not number the students who are in no team
            folder = f"submitted/{folder_for(person.team)}/{filled.gate.coursework.name}/"
            item += f". Or put the work in {folder}"
        filled.fault(filling.UNCOLLECTED, item)


def _with_our_line(comment: str, result: Result, has_page: bool) -> str:
    """The comment with our line on the mark, in place of any that an earlier export added."""
    coursework, (late, capped) = result.submission.coursework, filling.deductions(result)
    names = "|".join(map(re.escape, [coursework.name, name := html.escape(coursework.name)]))
    parts = re.split(OUR_COMMENT.format(names=names, n=r"\d[\d.e-]*"), comment)
    mark = f"{number(result.total)} out of {number(coursework.points)}"
    mark += f", after a late penalty of {number(late)}" if late else ""
    mark += f", capped at {number(result.total)}" if capped else ""
    kept = " ".join(part for part in parts if part.strip())
    ending = "See the feedback file" if has_page else "Feedback will follow"
    return "<br>".join(filter(None, [kept, f"Mark for {name}: {mark}. {ending}."]))


def _as_comment(text: str) -> str:
    """The text, behind an empty tag if a spreadsheet would take it for a formula."""
    is_prose = re.fullmatch(r"[-+@][^(|!]*", text)  # such as a list, which can call nothing
    return text if is_prose or as_text(text) == text else f"<span></span>{text}"
