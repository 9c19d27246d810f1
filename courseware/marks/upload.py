"""The Upload gate: what holds up this student's mark, or their page?

`export`, `feedback`, `status` and the lecturer's page all ask it, and so agree.
"""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from enum import Enum
from functools import cached_property

from courseware.marks import moderation, people, sittings
from courseware.marks.gradebook import Gradebook
from courseware.marks.lateness import delays, late_table
from courseware.marks.lateness.delays import NO_TIME, Extension
from courseware.marks.lateness.late_table import Entry, Status
from courseware.marks.lateness.policy import policy_of
from courseware.marks.results import Result, State
from courseware.model.coursework import Coursework


class Reason(Enum):
    """Why something is held: the cause, and the way on. An export's record stores the names."""

    WHICH_WORK = "it is not clear which work counts", "do as each line says"
    NOT_MARKED = "the work is not marked yet, or has changed", "run `courseware mark {name}`"
    UNREADABLE = "the work could not be marked automatically", "run `courseware review {name}`"
    AWAITING = "a person has still to mark it", "run `courseware review {name}`"
    LATENESS = "its lateness or penalty is not clear", "put {name}-lateness.csv right"
    DISPUTED = "the moderator disputes a mark", "settle it in `courseware review {name}`"
    NO_ROW = "the worksheet has no row for it", "check the worksheet and the folder's name"
    DRAFT = "it is a draft, or was withdrawn", "leave it, unless it should count"
    LOCKED = "the platform has locked or excused the grade", "leave it, or unlock it there"
    LATENESS_UNCOLLECTED = (
        "the worksheet's lateness is not what was collected",
        "collect a fresh download, with a fresh --worksheet",
    )
    CHANGED_THERE = (
        "the platform has a grade that we never exported",
        "change the mark here to match, or replace that grade with --overwrite",
    )
    OLD_WORKSHEET = (
        "Moodle would skip the new mark, if you uploaded an export of this worksheet",
        "download a fresh worksheet or, if you uploaded none, add --not-uploaded",
    )
    # These hold the page, and let the mark go.
    OPEN_EXTENSION = (
        "feedback gives answers away, and an extension may still be open",
        "run this again when it has ended, or add --pages-now",
    )
    TEAM_NUMBER = (
        "a wrong --teams would send the page to another team",
        "attach each page by hand",
    )

    def __init__(self, cause: str, way_on: str) -> None:
        self.cause, self.way_on = cause, way_on

    @property
    def holds_mark(self) -> bool:
        return self not in (Reason.OPEN_EXTENSION, Reason.TEAM_NUMBER)

    @property
    def effect(self) -> str:
        if self.awaits_marker or self is Reason.NOT_MARKED:
            return "Waiting"
        return "Held" if self.holds_mark else "Pages are held"

    @property
    def is_the_worksheets(self) -> bool:
        """Whether only a worksheet can show it."""
        return self in WORKSHEETS

    @property
    def awaits_marker(self) -> bool:
        return self in (Reason.AWAITING, Reason.UNREADABLE)

    @property
    def needs_attention(self) -> bool:
        """Whether it is outside the usual run of things."""
        return self not in (Reason.AWAITING, Reason.DRAFT, Reason.LOCKED, Reason.TEAM_NUMBER)


WORKSHEETS = {Reason.NO_ROW, Reason.DRAFT, Reason.LOCKED, Reason.TEAM_NUMBER}
WORKSHEETS |= {Reason.LATENESS_UNCOLLECTED, Reason.CHANGED_THERE, Reason.OLD_WORKSHEET}


@dataclass(frozen=True)
class Hold:
    """A reason to keep one student's page back and, for most reasons, the mark too."""

    reason: Reason
    detail: str = ""  # never with a name in it, since it may be stored


@dataclass(frozen=True)
class Row:
    """What one row of the platform's worksheet shows of a submission."""

    is_missing: bool = False
    is_draft: bool = False
    is_locked: bool = False
    status: Status = Status()
    other_grade: str = ""  # how it differs from ours, if we never exported it
    is_outdated: bool = False  # the platform would skip a new mark in it
    shared_number: str = ""  # of its feedback file, if that could be read as another team's


class Gate:
    def __init__(
        self,
        gradebook: Gradebook,
        coursework: Coursework,
        worksheet: Mapping[str, Status] | None = None,
        pages_now: bool = False,
    ) -> None:
        """Take each student's status from `worksheet` or, without one, from the last export."""
        self.gradebook, self.course, self.coursework = gradebook, gradebook.course, coursework
        self._pages_now = pages_now
        self.exports = sittings.exports_of(gradebook, coursework.name)
        self._table = late_table.read(self.course, coursework.name)
        if worksheet is None:
            self.granted = self.exports[-1]["extensions"] if self.exports else {}
        else:
            self.granted = {s: said.extension for s, said in worksheet.items() if said.extension}

    def holds(self, result: Result, row: Row = Row()) -> list[Hold]:
        """What holds a result, in the order in which to deal with it. With none, all may go."""
        found = [*self._of_the_work(result), *self._of_the_row(result, row)]
        if found:
            return found
        if self._open_extensions and not self._pages_now:
            return [Hold(Reason.OPEN_EXTENSION)]
        if row.shared_number:
            page = self.course.feedback / result.submission.student / self.coursework.name
            where = page.relative_to(self.course.root)
            return [Hold(Reason.TEAM_NUMBER, f"number {row.shared_number}; the page is in {where}")]
        return []

    def holds_at_last_export(self, result: Result) -> list[Hold]:
        """As `holds`, for a caller with no worksheet, who also wants what the last one showed."""
        found = self.holds(result)
        if result.state is State.STALE or not self.exports:
            return found
        stored = self.exports[-1]["held"].get(result.submission.student, {})
        shown = [Hold(Reason[name], detail) for name, detail in stored.items()]
        if late := self._entry(result).status.late:  # which may have been collected since
            shown = [hold for hold in shown if hold != Hold(Reason.LATENESS_UNCOLLECTED, late)]
        return found + shown

    def _entry(self, result: Result) -> Entry:
        return self._table.get(result.submission.student.casefold(), Entry())

    def _of_the_work(self, result: Result) -> Iterable[Hold]:
        if doubt := result.submission.doubt:
            yield Hold(Reason.WHICH_WORK, doubt)
        elif result.state is State.STALE:
            yield Hold(Reason.NOT_MARKED)
        elif result.state is State.UNREADABLE:
            yield Hold(Reason.UNREADABLE, result.record["problem"] or "")
        elif result.state is State.AWAITING:
            yield Hold(Reason.AWAITING, ", ".join(sorted(result.awaiting)))
        elif disputed := moderation.disputed(result.submission, self.gradebook):
            yield Hold(Reason.DISPUTED, ", ".join(exercise.title for exercise in disputed))
        if result.lateness.undecided:
            yield Hold(Reason.LATENESS, result.lateness.problem)
        for entry in self.rows_of_nobody:
            if entry.may_mean(result.submission.student, result.name):
                yield Hold(
                    Reason.LATENESS, f"Row {entry.row} seems to be theirs. Give it their id."
                )

    @cached_property
    def rows_of_nobody(self) -> list[Entry]:
        """What was typed into the table for an id that is neither collected nor on a worksheet."""
        listed = people.recall(self.gradebook, self.coursework.name)
        known = {
            student.casefold() for student in [*self.course.students(self.coursework), *listed]
        }
        return [entry for key, entry in self._table.items() if entry.edited and key not in known]

    def _of_the_row(self, result: Result, row: Row) -> Iterable[Hold]:
        receipt = result.submission.receipt
        if row.is_missing:
            yield Hold(Reason.NO_ROW)
        elif row.is_draft and receipt:  # work put there by hand counts, whatever the platform says
            yield Hold(Reason.DRAFT)
        elif row.is_locked:
            yield Hold(Reason.LOCKED)
        elif self._is_uncollected(result, row.status):
            yield Hold(Reason.LATENESS_UNCOLLECTED, row.status.late)
        elif result.state is State.COMPLETE and not result.lateness.undecided:
            if row.other_grade:
                yield Hold(Reason.CHANGED_THERE, row.other_grade)
            elif row.is_outdated:
                yield Hold(Reason.OLD_WORKSHEET)

    def _is_uncollected(self, result: Result, status: Status) -> bool:
        """Whether the platform's word has changed or, if we never had it, would cost marks."""
        entry, standing = self._entry(result), result.lateness
        if entry.status.late:
            return status.late not in ("", entry.status.late)
        is_overruled = entry.late_by or entry.submitted or standing.by_hand
        if is_overruled or not (status.delay and result.record):
            return False
        known = (standing.delay or NO_TIME) + (standing.extension.length or NO_TIME)
        return policy_of(self.course).is_on and status.delay > known

    @cached_property
    def extensions(self) -> dict[str, Extension]:
        """The extensions, by student, whether or not they have handed anything in."""
        assignment = self.gradebook.book.find_assignment(self.coursework.name)
        zone, due = delays.course_zone(self.course), assignment.duedate
        in_nbgrader = {s.casefold(): span for s, span in self.gradebook.extensions(self.coursework)}
        on_platform = {student.casefold(): until for student, until in self.granted.items()}
        present = {student.casefold() for student in self.course.students(self.coursework)}
        found = {}
        for student in {**self._table, **on_platform, **in_nbgrader}:
            entry = self._table.get(student, Entry())
            if student in on_platform:  # which may be newer than the table
                entry = replace(entry, status=Status(extension=on_platform[student]))
            granted = Extension(entry.extension)  # if it cannot be read
            with suppress(ValueError, OverflowError):
                granted = delays.extension(entry, due, in_nbgrader.get(student), zone)
            if granted.words and not granted.until and student not in present:
                granted = replace(granted, until=datetime.max)  # nothing says that it has ended
            if granted.words:
                found[student] = granted
        return found

    @cached_property
    def _open_extensions(self) -> list[str]:
        return [student for student, extension in self.extensions.items() if extension.is_open]

    def describe_extension(self, student: str) -> str:
        name = self._table.get(student, Entry()).name
        return f"{f'{name} ({student})' if name else student}: {self.extensions[student].words}"

    def describe(self, held: Iterable[tuple[str, Hold]]) -> dict[str, list[str]]:
        """Put holds, each with whose it is, into words: the lines under each heading."""
        held, lists = list(held), {}
        for reason in Reason:
            lines = [": ".join(filter(None, [w, h.detail])) for w, h in held if h.reason is reason]
            if lines and reason is Reason.OPEN_EXTENSION:  # the whole class waits for these few
                lines = [self.describe_extension(student) for student in self._open_extensions]
            if lines:
                way_on = reason.way_on.format(name=self.coursework.name)
                lists[f"{reason.effect}, as {reason.cause} ({way_on}):"] = lines
        return lists
