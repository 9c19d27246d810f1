"""What filling in any worksheet needs: rescaling marks, and saying why one is left blank."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from decimal import ROUND_HALF_UP, Decimal

from courseware.errors import CourseError
from courseware.marks.results import Result, State
from courseware.submissions.submission import Receipt
from courseware.text.spreadsheet import Spreadsheet

ABSENT = "Left blank, with no submission:"
UNFINISHED = "Left blank, not fully marked:"
UNDECIDED = "Left blank until their lateness is clear:"
UNCOLLECTED = "Left blank, submitted but not collected (download the submissions again):"
NOT_SUBMITTED = "Left blank, as a draft or withdrawn:"
LOCKED = "Left alone, as the platform has locked or excused the grade:"
UNMATCHED = "Left out, with no row of their own in the worksheet:"
CAPPED = "Capped at the maximum:"


@dataclass(frozen=True)
class Given:
    """A mark put into one row of Moodle's worksheet."""

    who: str
    student: str  # whose submission it is for
    prefix: str  # of a feedback file for this person alone
    mark: str
    modified: str  # when, by that row, Moodle's record had last changed


@dataclass
class Filled:
    rows: list[list[str]] = field(default_factory=list)
    exported: dict[str, Result] = field(default_factory=dict)  # by student
    lists: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    given: dict[str, Given] = field(default_factory=dict)  # by participant
    needs_attention: bool = False

    def fault(self, heading: str, item: str) -> None:
        self.lists[heading].append(item)
        self.needs_attention = True

    def mark_for(self, who: str, result: Result | None, maximum: float) -> str | None:
        """Return the rescaled mark, or list the reason for giving none."""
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
        mark = Decimal(f"{min(result.total, points):.6f}") * Decimal(str(maximum))
        return str((mark / Decimal(points or 1)).quantize(Decimal("0.01"), ROUND_HALF_UP))

    def list_unmatched(self, results: list[Result], matched: Collection[str]) -> None:
        for result in results:
            if result.submission.student not in matched:
                self.fault(UNMATCHED, result.label)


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
