"""How late a submission was, after any extension. ValueError says why that is unclear."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from courseware.marks.lateness import times
from courseware.marks.lateness.late_table import Entry
from courseware.submissions.submission import Submission

NO_TIME = timedelta()


@dataclass(frozen=True)
class Extension:
    words: str = ""
    length: timedelta | None = NO_TIME  # beyond what Moodle allowed for; None if unknown
    until: datetime | None = None  # the latest that it can end, if known

    @property
    def is_open(self) -> bool:
        return bool(self.until and self.until > datetime.now(UTC).replace(tzinfo=None))


@contextmanager
def reading(where: str) -> Iterator[None]:
    try:
        yield
    except (ValueError, OverflowError) as error:
        raise ValueError(f"{where}: {error}") from None


def timestamp(submission: Submission) -> datetime | None:
    """With no zone it is in UTC, which is nbgrader's rule."""
    path = submission.folder / "timestamp.txt"
    if not path.is_file():
        return None
    local = submission.course.config.get("Exchange", {}).get("timezone", "UTC")
    with reading(f"{submission.student}/{submission.coursework.name}/{path.name}"):
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            text = file.read(200).strip()
        return times.moment(text, UTC, local) if text else None


def extension(entry: Entry, due: datetime | None, granted: timedelta | None = None) -> Extension:
    """The table's comes in place of one `granted` in nbgrader, and on top of Moodle's."""
    moodles = entry.status.extension and f"in Moodle, until {entry.status.extension}"
    if re.search(r"\d{4}|\d[:/-]\d", entry.extension):
        until = times.moment(entry.extension)
        span = max(until - due, NO_TIME) if due and not moodles else None
        return Extension(f"until {until:%Y-%m-%d %H:%M} UTC", span, until)
    span = times.length(entry.extension) if entry.extension else granted or NO_TIME
    words = ", and ".join(filter(None, [moodles, times.in_words(span) if span > NO_TIME else ""]))
    start = entry.status.until or due
    return Extension(words, span, start + span if words and start else None)


def delay(
    entry: Entry, arrived: datetime | None, due: datetime | None, allowed: Extension
) -> timedelta | None:
    """None where nothing says. The lecturer's word comes first, and then the platform's."""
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
