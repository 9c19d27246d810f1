"""What filling in any platform's worksheet needs: matching rows, and rescaling marks."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from decimal import ROUND_HALF_UP, Decimal

from courseware.errors import CourseError
from courseware.lms.spreadsheet import Sheet, folded
from courseware.marks.results import Result, State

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


class Matcher:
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
