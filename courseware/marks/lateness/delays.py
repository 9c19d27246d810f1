"""How late a submission was, after any extension. ValueError says why that is unclear."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from courseware.course import Course
from courseware.marks.lateness import times
from courseware.marks.lateness.late_table import Entry
from courseware.submissions.submission import Submission

NO_TIME = timedelta()


@dataclass(frozen=True)
class Extension:
    words: str = ""
    length: timedelta | None = NO_TIME  # beyond what Moodle allowed for; None if unknown
    until: datetime | None = None  # the latest that it can end, if known
    has_effect: bool = False

    @property
    def is_open(self) -> bool:
        return bool(self.until and self.until > datetime.now(UTC).replace(tzinfo=None))


@contextmanager
def reading(where: str) -> Iterator[None]:
    try:
        yield
    except (ValueError, OverflowError) as error:
        raise ValueError(f"{where}: {error}") from None


def course_zone(course: Course) -> str:
    return str(course.config.get("Exchange", {}).get("timezone", "UTC"))


def timestamp(submission: Submission) -> datetime | None:
    """The time in timestamp.txt. With no zone it is in UTC, which is nbgrader's rule."""
    path = submission.folder / "timestamp.txt"
    if not path.is_file():
        return None
    with reading(f"{submission.student}/{submission.coursework.name}/{path.name}"):
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            text = file.read(200).strip()
        return times.moment(text, UTC, course_zone(submission.course)) if text else None


def extension(
    entry: Entry, due: datetime | None, granted: timedelta | None = None, local: str = "UTC"
) -> Extension:
    """The extension: the longer of the table's and one `granted` in nbgrader, on top of Moodle's.

    None of them can bring the deadline forward.
    """
    moodles = entry.status.extension and f"in Moodle, until {entry.status.extension}"
    start = max(filter(None, [entry.status.until, due]), default=None)
    is_date = re.search(r"\d{4}|\d[:/-]\d", entry.extension)
    typed = times.length(entry.extension) if entry.extension and not is_date else NO_TIME
    span = max(typed, granted or NO_TIME)
    words = ", and ".join(filter(None, [moodles, times.in_words(span) if span else ""]))
    # To a student a day ends at the same time by the clock, but an hour is an hour.
    if start and span.days and (span != typed or re.search(r"(?i)\d ?[dw]", entry.extension)):
        span += times.clocks_go_back(start, span, local)
    end = start + span if start else None
    if not is_date:
        return Extension(words, span, end if words else None, bool(words))
    until = times.moment(entry.extension)
    dated = f"until {until:%Y-%m-%d %H:%M} UTC"
    if end and until <= end and not moodles:  # the zone of Moodle's is not known
        void = f"{dated}, which is no later than the deadline, and so changes nothing"
        return Extension("; ".join(filter(None, [words, void])), span, end, bool(words))
    length = until - due if due and not moodles else None
    return Extension(dated, length, max(until, due or until), True)


def delay(
    entry: Entry, arrived: datetime | None, due: datetime | None, allowed: Extension
) -> timedelta | None:
    """How late it was, or None. The lecturer's word comes first, and then the platform's."""
    deadline = allowed.until or due
    if entry.late_by and entry.submitted:
        raise ValueError("Fill in Submitted or Late by, and not both.")
    if entry.submitted:
        arrived = times.moment(entry.submitted)
        if not deadline:
            raise ValueError("There is no due date in the gradebook. Set one, or use Late by.")
    elif (
        stated := times.length(entry.late_by) if entry.late_by else entry.status.delay
    ) is not None:
        if stated and allowed.length is None:
            raise ValueError("Write this extension as a length, such as 2 days.")
        return max(stated - (allowed.length or NO_TIME), NO_TIME)
    return max(arrived - deadline, NO_TIME) if arrived and deadline else None
