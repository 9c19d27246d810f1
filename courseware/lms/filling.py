"""What filling in any worksheet needs: rescaling marks, and saying why one is left blank."""

import re
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

from courseware.errors import CourseError
from courseware.marks.results import Result
from courseware.marks.upload import Gate, Hold, Row
from courseware.model.stored import SentRow
from courseware.submissions.submission import Receipt
from courseware.text import spreadsheet
from courseware.text.numbers import rounded
from courseware.text.spreadsheet import Spreadsheet

MOODLE, CANVAS = ("Identifier", "Grade"), ("ID", "Section")
NOT_A_WORKSHEET = (
    "has neither Moodle's headings (Identifier, Grade) nor Canvas's (ID, Section). "
    "Download it again, with the platform's language set to English."
)
ABSENT = "With no submission:"
UNCOLLECTED = "Submitted, but not collected (download the submissions again):"
CAPPED = "Capped at the maximum:"


@dataclass(frozen=True)
class Choices:
    """The flags of `export`."""

    column: str | None
    teams: str | None
    overwrite: bool
    not_uploaded: bool
    pages_now: bool


@dataclass(frozen=True)
class GivenMark:
    """A mark put into one row of a worksheet."""

    student: str  # whose submission it is for
    row: SentRow
    prefix: str = ""  # of a feedback file for this person alone; empty if their page is held


@dataclass
class Filled:
    gate: Gate
    rows: list[list[str]] = field(default_factory=list)
    exported: dict[str, Result] = field(default_factory=dict)  # by student, those whose marks go
    with_page: set[str] = field(default_factory=set)  # those whose pages go too
    final_pages: set[str] = field(default_factory=set)  # those, and any to be attached by hand
    held: list[tuple[str, Hold]] = field(default_factory=list)  # each with whose it is
    by_worksheet: dict[str, dict[str, str]] = field(default_factory=dict)  # see `Export.held`
    lists: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    given: dict[str, GivenMark] = field(default_factory=dict)  # by participant
    has_faults: bool = False  # in the worksheet, apart from what the gate holds

    @property
    def needs_attention(self) -> bool:
        return self.has_faults or any(hold.reason.needs_attention for _, hold in self.held)

    def fault(self, heading: str, item: str) -> None:
        self.lists[heading].append(item)
        self.has_faults = True

    def mark_for(self, who: str, result: Result, maximum: float, row: Row) -> str | None:
        """Return the rescaled mark if the gate lets it go, and note whatever it holds."""
        student, holds = result.submission.student, self.gate.holds(result, row)
        self.held += [(who, hold) for hold in holds]
        for hold in holds:
            if hold.reason.is_the_worksheets:
                self.by_worksheet.setdefault(student, {})[hold.reason.name] = hold.detail
        if any(hold.reason.holds_mark for hold in holds):
            return None
        self.exported[student] = result
        if not holds:
            self.with_page.add(student)
        if all(hold.reason.is_the_worksheets for hold in holds):
            self.final_pages.add(student)
        points = result.submission.coursework.points
        if result.total > points:
            self.lists[CAPPED].append(who)
        return rescaled(result.total, points, maximum)

    def hold_unmatched(self, results: list[Result], matched: Collection[str]) -> None:
        for result in results:
            if result.submission.student not in matched:
                self.mark_for(result.label, result, 0, Row(is_missing=True))


def read_worksheet(path: Path) -> Spreadsheet:
    return spreadsheet.read(path, [MOODLE, CANVAS], NOT_A_WORKSHEET)


def number_in(cell: str) -> float | None:
    """A cell's number, with a decimal point or comma. No platform separates thousands."""
    is_number = re.fullmatch(r"\d+([.,]\d+)?", text := cell.strip())
    return float(text.replace(",", ".")) if is_number else None


def other_grade(shown: str, ours: list[str], places: int) -> str:
    """Describe a grade on the platform that is none of ours, of which the last is today's."""
    marks = {rounded(float(mark), places) for mark in ours}
    is_ours = shown in ("", "-") or number_in(shown) in marks
    return "" if is_ours else f"{shown} there, {ours[-1]} here"


def decimal_places(sheet: Spreadsheet, *columns: int) -> int:
    """How many decimals the platform shows, judged by every row, as spreadsheets drop zeros."""
    found = (re.search(r"[.,](\d+)", cells[n]) for cells in sheet.rows.values() for n in columns)
    return min(max((len(decimals[1]) for decimals in found if decimals), default=0), 5)


def maximum_in(sheet: Spreadsheet, row: int, column: int) -> float:
    """Read a maximum mark, but not 1,000 or 1.000, which a spreadsheet may have made."""
    text = sheet.rows[row][column].strip()
    if (maximum := number_in(text)) and not re.fullmatch(r"(\d,|1\.)\d{3}", text):
        return maximum
    raise CourseError(
        f"{sheet.name}, row {row}: the maximum mark is {text!r}. Write it like 100 or 100.00."
    )


def rescaled(total: float, points: float, maximum: float) -> str:
    return f"{rounded(min(total, points) * maximum / (points or 1)):.2f}"


def deductions(result: Result) -> tuple[float, float]:
    """What lateness and the cap take off, rounded so that they lead to the rounded total."""
    before = sum(result.scores.values())
    between = rounded(max(before - result.lateness.for_lateness, 0))
    return rounded(rounded(before) - between), rounded(between - rounded(result.total))


def key_of(student: str, receipt: Receipt | None, platform: str) -> str:
    """The platform's number for a submission, which is the folder's name if put there by hand."""
    if not receipt:
        return student.removeprefix(f"{platform}-")
    return receipt.key if receipt.platform == platform else ""


def require_once(sheet: Spreadsheet, keys: dict[int, str]) -> None:
    first: dict[str, int] = {}
    for number, key in keys.items():
        if first.setdefault(key, number) != number:
            raise CourseError(f"{sheet.name}, row {number} repeats the student {key}.")


def no_match(sheet: Spreadsheet) -> CourseError:
    return CourseError(
        f"No row of {sheet.name} matches a submission. Is it for another assignment?"
    )


def sole(pairs: list[tuple[str, str]]) -> dict[str, str]:
    """The pairs as a dictionary, without the keys that come twice: a match is never a guess."""
    found = defaultdict(list)
    for key, value in pairs:
        found[key].append(value)
    return {key: values[0] for key, values in found.items() if key and len(values) == 1}
