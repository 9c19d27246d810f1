"""What filling in any worksheet needs: rescaling marks, and saying why one is left blank."""

import re
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

from courseware.errors import CourseError
from courseware.marks.results import Result, State
from courseware.submissions.submission import Receipt
from courseware.text import spreadsheet
from courseware.text.numbers import rounded
from courseware.text.spreadsheet import Spreadsheet

MOODLE, CANVAS = ("Identifier", "Grade"), ("ID", "Section")
NOT_A_WORKSHEET = (
    "has neither Moodle's headings (Identifier, Grade) nor Canvas's (ID, Section). "
    "Download it again, with the platform's language set to English."
)
ABSENT = "Left blank, with no submission:"
UNFINISHED = "Left blank, not fully marked:"
UNDECIDED = "Left blank until their lateness is clear:"
DOUBTED = "Left blank until it is clear which work counts:"
UNCOLLECTED = "Left blank, submitted but not collected (download the submissions again):"
NOT_SUBMITTED = "Left blank, as a draft or withdrawn:"
LOCKED = "Left alone, as the platform has locked or excused the grade:"
UNMATCHED = "Left out, with no row of their own in the worksheet:"
CAPPED = "Capped at the maximum:"


@dataclass(frozen=True)
class GivenMark:
    """A mark put into one row of Moodle's worksheet."""

    who: str
    student: str  # whose submission it is for
    prefix: str  # of a feedback file for this person alone
    mark: str
    modified: str  # when, by that row, Moodle's record had last changed
    shown: str  # the grade that the row came with


@dataclass
class Filled:
    rows: list[list[str]] = field(default_factory=list)
    exported: dict[str, Result] = field(default_factory=dict)  # by student
    lists: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    given: dict[str, GivenMark] = field(default_factory=dict)  # by participant
    needs_attention: bool = False

    def fault(self, heading: str, item: str) -> None:
        self.lists[heading].append(item)
        self.needs_attention = True

    def mark_for(self, who: str, result: Result | None, maximum: float) -> str | None:
        """Return the rescaled mark, or list the reason for giving none."""
        if result and (doubt := result.submission.doubt):
            self.fault(DOUBTED, f"{who}: {doubt}")
            return None
        if not result or result.state is not State.COMPLETE:
            self.lists[UNFINISHED if result else ABSENT].append(
                f"{who}: {result.reason}" if result else who
            )
            return None
        if result.lateness.undecided:
            self.fault(UNDECIDED, who)
            return None
        self.exported[result.submission.student] = result
        points = result.submission.coursework.points
        if result.total > points:
            self.lists[CAPPED].append(who)
        return rescaled(result.total, points, maximum)

    def list_unmatched(self, results: list[Result], matched: Collection[str]) -> None:
        for result in results:
            if result.submission.student not in matched:
                self.fault(
                    UNMATCHED, f"{result.label}: {result.submission.doubt}".removesuffix(": ")
                )


def read_worksheet(path: Path) -> Spreadsheet:
    return spreadsheet.read(path, [MOODLE, CANVAS], NOT_A_WORKSHEET)


def number_in(cell: str) -> float | None:
    """With a decimal point or comma. The platforms never put a separator between thousands."""
    is_number = re.fullmatch(r"\d+([.,]\d+)?", text := cell.strip())
    return float(text.replace(",", ".")) if is_number else None


def maximum_in(sheet: Spreadsheet, row: int, column: int) -> float:
    """A spreadsheet may have made a thousand into 1,000 or 1.000, so those are not read."""
    text = sheet.rows[row][column].strip()
    if (maximum := number_in(text)) and not re.fullmatch(r"(\d,|1\.)\d{3}", text):
        return maximum
    raise CourseError(
        f"{sheet.name}, row {row}: the maximum mark is {text!r}. Write it like 100 or 100.00."
    )


def rescaled(total: float, points: float, maximum: float) -> str:
    return f"{rounded(min(total, points) * maximum / (points or 1)):.2f}"


def deductions(result: Result) -> tuple[float, float]:
    """For lateness and by the cap, such that the rounded marks less these are the rounded total."""
    before = sum(result.scores.values())
    between = rounded(max(before - result.lateness.for_lateness, 0))
    return rounded(rounded(before) - between), rounded(between - rounded(result.total))


def key_of(student: str, receipt: Receipt | None, platform: str) -> str:
    """Work put there by hand is in a folder named after the platform's number."""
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
    """As a dictionary, without the keys that come twice: a match is never a guess."""
    found = defaultdict(list)
    for key, value in pairs:
        found[key].append(value)
    return {key: values[0] for key, values in found.items() if key and len(values) == 1}
