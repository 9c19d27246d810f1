"""COURSEWORK-lateness.csv: the platform's word on who was late, and the lecturer's beside it."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import datetime, timedelta, timezone
from difflib import SequenceMatcher
from functools import lru_cache
from pathlib import Path

from courseware import files
from courseware.course import Course
from courseware.errors import CourseError
from courseware.marks.lateness import times
from courseware.text import spreadsheet
from courseware.text.personal_names import name_words
from courseware.text.spreadsheet import Spreadsheet, as_text

STUDENT, NAME, STATUS = "Student", "Name", "Platform says"
EDITABLE = ["Submitted", "Late by", "Extension", "Penalty"]
HEADINGS = [STUDENT, NAME, STATUS, *EDITABLE, "Note"]
ON_TIME, LATE = "on time", "late"  # Canvas does not say by how much
LAST_ZONE = timezone(timedelta(hours=-12))  # Moodle does not name the zone of its dates
UNREADABLE = datetime(9000, 1, 1)  # an extension whose end cannot be read may still be open
SAVED_AS = re.compile(r"(?i)([^.~].*)-lateness(?:\.csv)?\.(?:xls[xmb]?|f?ods|numbers|[ct]sv|txt)")
MARKS = r"\d{1,4}(?:[.,]\d\d?)?(?: ?(?:%|marks?))?"
PENALTY = re.compile(
    rf"(?:(?P<waived>waived?|none)|(?P<fixed>{MARKS}))?"
    rf"(?:[,;]? ?(?:and )?cap(?:ped)?(?: at| of|:)? ?(?P<cap>{MARKS}))?"
)


@dataclass(frozen=True)
class Status:
    """What the platform says."""

    late: str = ""  # nothing, ON_TIME, LATE or such as "2 days 3 hours late"
    extension: str = ""  # its end

    @classmethod
    def parse(cls, text: str) -> "Status":
        """Read a status from Moodle's Status column, or from our own."""
        text = " ".join(text.split())
        late = re.search(r"(?:^| - )(on time|(?:[^-]* )?late)(?= - |$)", text.lower())
        until = re.search(r"(?i)extension granted until:? (.+?)(?= - |$)", text)
        status = cls(late[1] if late else "", until[1] if until else "")
        if text.lower().startswith("submitted"):
            return replace(status, late=status.late or ON_TIME)
        unsent = text.lower().startswith(("draft", "no submission", "reopened"))
        return replace(status, late="") if unsent else status

    def __str__(self) -> str:
        until = self.extension and f"Extension granted until: {self.extension}"
        return " - ".join(filter(None, [self.late, until]))

    @property
    def delay(self) -> timedelta | None:
        """The least that it can have been, after any extension: Moodle rounds down."""
        if self.late in ("", LATE):
            return None
        return times.length("0" if self.late == ON_TIME else self.late.removesuffix(" late"))

    @property
    def until(self) -> datetime | None:
        """The latest that the extension can end."""
        try:
            return times.moment(self.extension, LAST_ZONE) if self.extension else None
        except ValueError:  # a site's own form of date
            return UNREADABLE


@dataclass(frozen=True)
class Entry:
    """One row, as typed."""

    row: int = 0
    student: str = ""
    name: str = ""
    status: Status = Status()
    submitted: str = ""
    late_by: str = ""
    extension: str = ""
    penalty: str = ""
    flaw: str = ""

    @property
    def edited(self) -> bool:
        return bool(self.submitted or self.late_by or self.extension or self.penalty)

    def may_mean(self, student: str, name: str) -> bool:
        """Whether this row gives their name, their bare number, or their id with a slip in it."""
        typed, student = self.student.casefold(), student.casefold()
        if name and name_words(name) in (name_words(typed), name_words(self.name)):
            return True
        number = re.findall(r"\d+", student)
        is_like = SequenceMatcher(None, typed, student).ratio() > 0.8
        is_bare = bool(number) and "-" in student
        return re.findall(r"\d+", typed) == number and (is_like or is_bare)

    def penalty_and_cap(self, points: float) -> tuple[float | None, float | None]:
        """The fixed penalty and the cap, in marks of the `points` available. Either may be None."""
        typed = PENALTY.fullmatch(" ".join(self.penalty.lower().split()))
        if not typed or "%" in (typed["cap"] or "") and _marks(typed["cap"], 100) > 100:
            raise ValueError(
                f"The penalty is {self.penalty[:60]!r}. Write marks like 2.5, or 10%, or waived, "
                "or a cap like cap 40%, or both, as in 10%, cap 40%."
            )
        fixed, cap = (_marks(t, points) if t else None for t in typed.group("fixed", "cap"))
        for text, marks in [(typed["fixed"], fixed), (typed["cap"], cap)]:
            if marks and marks < 1 and text[-1].isdigit():  # as a spreadsheet saves a percentage
                raise ValueError(f"Is {text} a share? Write {100 * marks:g}% or {marks:g} marks.")
        if cap and cap > points:
            raise ValueError(
                f"The cap is {cap:g} marks, of only {points:g}. Did you mean {cap:g}%?"
            )
        return 0 if typed["waived"] else fixed, cap


def _marks(text: str, points: float) -> float:
    amount = float(text.rstrip(" %marks").replace(",", "."))
    return round(amount * points / 100, 6) if text.endswith("%") else amount


def path_of(course: Course, name: str) -> Path:
    return course.root / f"{name}-lateness.csv"


def require_csv(course: Course) -> None:
    """Stop at a table saved in another form, whose extensions and caps would be ignored."""
    for file in sorted(os.listdir(course.root)):
        if (found := SAVED_AS.fullmatch(file)) and not file.endswith("-lateness.csv"):
            raise CourseError(
                f"{course.root / file} cannot be read. Save it as 'CSV UTF-8', under the name "
                f"{found[1]}-lateness.csv, and then delete it."
            )


def read(course: Course, name: str) -> dict[str, Entry]:
    """The rows, by student in lower case. The file is parsed again only when it has changed."""
    require_csv(course)
    path = path_of(course, name)
    if not path.exists():
        return {}
    status = path.stat()
    return _entries(path, (status.st_ino, status.st_ctime_ns, status.st_size))


@lru_cache(maxsize=8)
def _entries(path: Path, _version: tuple[int, ...]) -> dict[str, Entry]:
    sheet, entries = _sheet(path), dict[str, Entry]()
    columns = list(map(sheet.require, HEADINGS[:-1]))
    for number, cells in sheet.rows.items():
        student, name, status, submitted, late_by, extension, penalty = (
            cells[column].strip() for column in columns
        )
        key, says = student.casefold() or f"row {number}", Status.parse(status)
        entry = Entry(number, student, name, says, submitted, late_by, extension, penalty)
        if status and not str(says):
            entry = replace(entry, flaw=f"Leave the column {STATUS} to `courseware collect`.")
        if first := entries.get(key):  # one added by hand, below the row that was there already
            if entry.edited and first.edited:
                entry = replace(entry, flaw=f"Row {first.row} is for the same student. Keep one.")
            entry = replace(entry if entry.edited else first, status=first.status)
        entries[key] = entry
    return entries


def _sheet(path: Path) -> Spreadsheet:
    if not path.exists():
        return Spreadsheet(path.name, HEADINGS, {})
    try:
        sheet = spreadsheet.read(
            path, [[STUDENT]], f"has no column called {STUDENT}.", keep_unnamed=True
        )
        list(map(sheet.require, HEADINGS[:-1]))
    except CourseError as error:
        raise CourseError(
            f"{error} Its headings must include {', '.join(HEADINGS[:-1])}."
        ) from None
    return sheet


def fill(
    course: Course, name: str, names: Mapping[str, str], statuses: Mapping[str, Status]
) -> list[str]:
    """Add the missing students and renew the platform's column. Return what changed in that."""
    sheet = _sheet(path := path_of(course, name))
    student, called, says = map(sheet.require, (STUDENT, NAME, STATUS))
    rows = [list(cells) for cells in sheet.rows.values()]
    by_student = {row[student].strip().casefold(): row for row in reversed(rows)}
    changes = []
    for key, label in names.items():
        if not (row := by_student.get(key.casefold())):
            rows.append(row := [""] * len(sheet.headings))
            row[student], row[called] = as_text(key), as_text(label)
        if key in statuses and (before := Status.parse(row[says])) != statuses[key]:
            if before.late and before.late != statuses[key].late:
                changes.append(
                    f"{label} ({key}): from {before} to {str(statuses[key]) or 'nothing'}"
                )
            row[says] = as_text(str(statuses[key]))
    if rows != list(sheet.rows.values()):
        files.write(path, spreadsheet.encode([*sheet.above, sheet.headings, *rows]))
    return changes
