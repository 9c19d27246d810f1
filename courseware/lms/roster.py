"""Who is in Moodle's worksheet, and which submission is whose."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from courseware import files
from courseware.course import Course
from courseware.errors import CourseError
from courseware.lms import filling
from courseware.marks import identity
from courseware.marks.identity import Likeness
from courseware.marks.lateness.late_table import UNREADABLE, Status
from courseware.submissions.submission import RECEIPT, Receipt
from courseware.text.spreadsheet import Spreadsheet, folded

# By Moodle, from the names of people and teams. Later versions first write & as &amp;, and so on.
DROPPED = re.compile(r"""[&<>"`|':\\/]|amp;|[lg]t;|quot;|#0?39;""")
ALIKE = "Refused, as Moodle's download gives these teams one name (rename one, and download again):"


@dataclass(frozen=True)
class Person:
    key: str  # the participant's number
    name: str  # empty under blind marking
    label: str
    team: str
    status: str


class Listed(NamedTuple):
    name: str
    status: Status


def as_in_zip(name: str) -> str:
    """What is left of a name in any Moodle's download. The zip writer turns * and ? into _."""
    return folded(unicodedata.normalize("NFC", re.sub("[*?]", "_", DROPPED.sub("", name))))


def compare_names(one: str, other: str) -> Likeness:
    """Whether from a worksheet or from a download."""
    return identity.compare(identity.called(as_in_zip(one)), identity.called(as_in_zip(other)))


def folder_for(name: str) -> str:
    """The folder in submitted/ for work put there by hand, given a number or a team's name."""
    return f"moodle-{DROPPED.sub('', name)}"


class Roster:
    def __init__(self, sheet: Spreadsheet, receipts: Mapping[str, Receipt | None]) -> None:
        self.sheet, self.receipts = sheet, receipts
        self.has_teams = sheet.column("Group") is not None
        self.people = {number: self._person(number) for number in sheet.rows}  # by row
        filling.require_once(sheet, {number: p.key for number, p in self.people.items()})
        self._participants = {person.key: person for person in self.people.values()}
        if not self.has_teams and any(receipt and receipt.team for receipt in receipts.values()):
            raise CourseError(
                f"These are teams' submissions, but {sheet.name} has no Group column."
            )
        self._by_key = filling.sole(
            [(filling.key_of(s, receipt, "moodle"), s) for s, receipt in receipts.items()]
        )
        self._by_name = filling.sole([(as_in_zip(self._name_of(s)), s) for s in receipts])
        spellings = defaultdict(set)
        for person in self.people.values():
            spellings[as_in_zip(person.team)].add(person.team)
        self._alike = {name: sorted(teams) for name, teams in spellings.items() if len(teams) > 1}
        found = {person: self._match(person) for person in self.people.values()}
        self.students = {person: student for person, student in found.items() if student}
        self.refused = [
            " and ".join(map(repr, teams))
            for teams in self._alike.values()
            if any(person.team in teams and not student for person, student in found.items())
        ]
        if not self.students:
            cause = f"{ALIKE} {'; '.join(self.refused)}."
            raise CourseError(cause) if self.refused else filling.no_match(sheet)

    def _person(self, number: int) -> Person:
        cells, sheet = self.sheet.rows[number], self.sheet
        identifier, status = (cells[sheet.require(h)].strip() for h in ("Identifier", "Status"))
        columns = map(sheet.column, ("Full name", "Group"))
        name, team = ("" if n is None else cells[n].strip() for n in columns)
        if not (key := re.search(r"\d+$", identifier)):
            raise CourseError(
                f"{sheet.name}, row {number}: the Identifier does not end in a number."
            )
        if not folded(status).startswith(("submitted", "draft", "no submission", "reopened")):
            raise CourseError(f"{sheet.name}, row {number}: {status!r} is no known Status.")
        label = f"{name} ({identifier})" if name else identifier
        return Person(key[0], name, label, team, status)

    def _name_of(self, student: str) -> str:
        if receipt := self.receipts[student]:
            return receipt.name if receipt.platform == "moodle" else ""
        return student.removeprefix("moodle-")

    def _match(self, person: Person) -> str | None:
        student = self._by_key.get(person.key)
        if not self.has_teams or student and self.is_own_copy(person, student):
            return student
        # A team's number is not a participant's, so teams can be matched only by name.
        return None if self.is_refused(person) else self._by_name.get(as_in_zip(person.team))

    def is_own_copy(self, person: Person, student: str) -> bool:
        """Whether it is the member's own copy, which an older Moodle calls TEAM-NAME."""
        own = f"{person.team}-{person.name or 'Participant'}"
        return as_in_zip(self._name_of(student)) == as_in_zip(own)

    def is_refused(self, person: Person) -> bool:
        return as_in_zip(person.team) in self._alike

    def statuses(self) -> dict[str, Listed]:
        """A name and status by student, absentees too. A team gets its members' most lenient."""
        groups, overrides = defaultdict(list), self._overrides()

        def status_of(person: Person) -> Status:
            status = Status.parse(person.status)
            return replace(status, extension=status.extension or overrides.get(person, ""))

        for person in self.people.values():
            if student := self.students.get(person):
                groups[student].append(person)
            elif not self.has_teams or status_of(person).extension:
                groups[f"{'member' if self.has_teams else 'moodle'}-{person.key}"].append(person)
        found = {}
        for student, people in groups.items():
            said = list(map(status_of, people))
            try:
                least = min(said, key=lambda status: status.delay or timedelta())
            except ValueError as error:
                raise CourseError(f"{self.sheet.name}, {people[0].label}: {error}") from None
            longest = max(said, key=lambda status: status.until or datetime.min)
            name = people[0].team if people[0] in self.students else ""
            found[student] = Listed(name or people[0].name, Status(least.late, longest.extension))
        return found

    def _overrides(self) -> dict[Person, str]:
        """Due dates that are later than most of the class's, or are still to come."""
        if (column := self.sheet.column("Due date")) is None:
            return {}
        cells = {p: " ".join(self.sheet.rows[n][column].split()) for n, p in self.people.items()}
        counts = Counter(text for text in cells.values() if text not in ("", "-"))
        ends = {text: Status(extension=text).until or datetime.max for text in counts}
        usual = min(counts, key=lambda text: (-counts[text], ends[text]), default="")
        now = datetime.now(UTC).replace(tzinfo=None)

        def is_extension(text: str) -> bool:
            if ends[text] == UNREADABLE:
                return text != usual
            return ends[text] > min(ends[usual], now)

        return {
            person: text for person, text in cells.items() if text in ends and is_extension(text)
        }

    def likeness(self, person: Person) -> Likeness:
        """How like a row is to the submission that has its number. Teams go by name anyway."""
        receipt = self.receipts[self.students[person]]
        if not receipt or self.has_teams:
            return Likeness.UNKNOWN
        return compare_names(person.name, receipt.name)

    def shared_number(self, person: Person, teams: str | None) -> str:
        """The number in this row's feedback file, if the other kind of Moodle would take it for
        another team's."""
        student = self.students[person]
        if teams == "participant":
            owner = self._by_key.get(person.key, student)
            is_a_teams = owner != student and not self.is_own_copy(person, owner)
            return person.key if is_a_teams else ""
        receipt = self.receipts[student]
        other = self._participants.get(receipt.key) if teams and receipt else None
        return other.key if other and other.team != person.team else ""

    def respell(self, course: Course, name: str) -> None:
        """Put the worksheet's spelling into the receipts, and whether they are teams'."""
        for person, student in self.students.items():
            if receipt := self.receipts[student]:
                spellings = [person.name, person.team, f"{person.team}-{person.name}"]
                alike = (s for s in spellings if as_in_zip(s) == as_in_zip(receipt.name))
                new = replace(receipt, name=next(alike, receipt.name), team=self.has_teams)
                if new != receipt:
                    files.write(course.submitted / student / name / RECEIPT, new.encode())
