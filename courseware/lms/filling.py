"""Fill in Moodle's grading worksheet, Canvas's gradebook, or a plain table."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from decimal import ROUND_HALF_UP, Decimal

from courseware.errors import CourseError
from courseware.lms.spreadsheet import Sheet, as_text, folded
from courseware.marks.results import Result, State
from courseware.model.coursework import Coursework

MOODLE, CANVAS = ("Identifier", "Grade"), ("ID", "Section")
CANVAS_LEADING = re.compile(
    "(student|lastname,firstname),id,"
    "(sis user id,)?(sis login id,)?(integration id,)?(root account,)?section"
)
OUR_COMMENT = re.compile(r"(<br ?/?>)?Mark for [\w-]+: [^<]*? See the feedback file\.")

ABSENT = "Left blank, with no submission:"
UNFINISHED = "Left blank, not fully marked:"
UNCOLLECTED = "Left blank, submitted but not collected (download the submissions again):"
NOT_SUBMITTED = "Left blank, as a draft or withdrawn:"
LOCKED = "Left alone, as the platform has locked or excused the grade:"
LATE = "Late (only penalties in the gradebook have been applied):"
UNMATCHED = "Left out, with no row of their own in the worksheet:"
CAPPED = "Capped at the maximum:"


@dataclass
class Filled:
    rows: list[list[str]] = field(default_factory=list)
    exported: dict[str, Result] = field(default_factory=dict)  # by student
    lists: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))

    def mark_for(self, who: str, result: Result | None, maximum: float) -> str | None:
        """Return the rescaled mark, or list the reason for giving none."""
        if not result or result.state is not State.COMPLETE:
            self.lists[UNFINISHED if result else ABSENT].append(
                f"{who}: {result.reason}" if result else who
            )
            return None
        self.exported[result.submission.student] = result
        points = result.submission.coursework.points
        if result.total > points:
            self.lists[CAPPED].append(who)
        mark = Decimal(f"{min(result.total, points):.6f}") * Decimal(str(maximum)) / Decimal(points)
        return str(mark.quantize(Decimal("0.01"), ROUND_HALF_UP))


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
        texts = [result.submission.student, receipt.name if receipt else ""]
        filled.rows.append([*map(as_text, texts), *marks, as_text(result.reason)])
    return filled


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
    matcher = _Matcher(sheet, results, "moodle", by_name=team is not None)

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
    matcher = _Matcher(sheet, results, "canvas", by_name=False)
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


def _comment(result: Result) -> str:
    coursework = result.submission.coursework
    penalty = f", after a late penalty of {result.penalty:g}" if result.penalty else ""
    mark = f"{result.total:g} out of {coursework.points:g}{penalty}"
    return f"Mark for {coursework.name}: {mark}. See the feedback file."


class _Matcher:
    """Pairs rows with submissions, and never guesses between two."""

    def __init__(self, sheet: Sheet, results: list[Result], platform: str, by_name: bool) -> None:
        self._sheet, self._results, self._seen = sheet, results, set[str]()
        self._taken: set[str] = set()
        keys = [folded(self._key(result, platform, by_name)) for result in results]
        counts = Counter(keys)
        self._by_key = {key: r for key, r in zip(keys, results) if key and counts[key] == 1}

    @staticmethod
    def _key(result: Result, platform: str, by_name: bool) -> str:
        receipt = result.submission.receipt
        if not receipt:  # put there by hand, in a folder named after the platform's number
            return result.submission.student.removeprefix(f"{platform}-")
        if receipt.platform != platform:
            return ""
        return receipt.name if by_name else receipt.key

    def take(self, number: int, person: str, key: str) -> Result | None:
        if person in self._seen:
            raise CourseError(f"{self._sheet.name}, row {number} repeats the student {person}.")
        self._seen.add(person)
        if result := self._by_key.get(folded(key)):
            self._taken.add(result.submission.student)
        return result

    def left_over(self) -> list[str]:
        if not self._taken:
            raise CourseError(
                f"No row of {self._sheet.name} matches a submission. Is it for another assignment?"
            )
        return [r.label for r in self._results if r.submission.student not in self._taken]
