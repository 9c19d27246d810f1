"""What every request needs: the coursework as it was last built, and whose link is whose."""

import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from courseware.console import say
from courseware.course import CONFIG_FILE, Course
from courseware.errors import CourseError
from courseware.marks import rubric
from courseware.marks import sheet as sheets
from courseware.marks.gradebook import Gradebook
from courseware.marks.results import State, result_of
from courseware.marks.revising import Revision
from courseware.marks.sheet import MarkSheet
from courseware.model.coursework import Exercise
from courseware.model.stored import BUILT, LINKS, MODERATORS
from courseware.submissions.submission import Submission, read_receipt

LECTURER = "Lecturer"
MAX_NAME = 60
CHANGED = "This answer, its mark or its scheme changed while you had it open."


class Refusal(CourseError):
    """A request is turned down. The message names no student, so any marker may read it."""


class Conflict(Refusal):
    """What a person was looking at has changed since it was shown."""


class Script(NamedTuple):
    """A marked submission, with its marks."""

    submission: Submission
    sheet: MarkSheet


class Desk:
    def __init__(
        self,
        gradebook: Gradebook,
        name: str,
        known_as: Callable[[Submission], list[str]] = lambda submission: [submission.student],
    ) -> None:
        """Load a coursework.

        `known_as` gives the names and numbers that a moderator must not see.
        """
        self.gradebook, self.name, self.known_as = gradebook, name, known_as
        self.coursework = gradebook.course.coursework(name)
        gradebook.require_built(self.coursework)
        gradebook.add_indexes()
        gradebook.lock(self.coursework)
        news = Revision(gradebook, self.coursework).apply()  # if only nbgrader has built it
        gradebook.commit()
        for heading, lines in news:
            say(heading, lines)
        self._loaded = self._stamp()

    def refresh(self) -> None:
        """Follow a `courseware build` that has run meanwhile."""
        if (stamp := self._stamp()) != self._loaded:
            course = Course(self.gradebook.course.root)
            self.gradebook.require_built(coursework := course.coursework(self.name))
            self.gradebook.course, self.coursework, self._loaded = course, coursework, stamp

    def _stamp(self) -> object:
        config = self.gradebook.course.root / CONFIG_FILE
        configured = config.stat().st_mtime_ns if config.exists() else None
        return self.gradebook.get(BUILT.of(self.name)), configured

    @property
    def links(self) -> dict[str, str]:
        """The secret of the lecturer and of each marker, by name."""
        return self.gradebook.get(LINKS.of(self.name)) or {}

    @property
    def moderators(self) -> dict[str, str]:
        return self.gradebook.get(MODERATORS.of(self.name)) or {}

    def checked_name(self, name: str, is_moderator: bool = False) -> str:
        name = " ".join(name.split())
        if not 0 < len(name) <= MAX_NAME or not name.isprintable():
            raise Refusal(f"A marker's name must have from 1 to {MAX_NAME} printable characters.")
        if name.casefold() == LECTURER.casefold():
            raise Refusal(f"{LECTURER} is the name of your own link. Choose another name.")
        if name.casefold() in map(str.casefold, self.links if is_moderator else self.moderators):
            raise Refusal(f"{name} cannot be both a marker and a moderator, who marks blind.")
        return name

    def add_link(self, name: str, is_moderator: bool = False) -> None:
        with self._changing_links() as (markers, moderators):
            links = moderators if is_moderator else markers
            if name.casefold() not in map(str.casefold, links):
                links[name] = secrets.token_urlsafe(24)

    def add_marker(self, name: str) -> None:
        self.add_link(self.checked_name(name))

    def withdraw(self, name: str) -> None:
        with self._changing_links() as both:
            for links in both if name != LECTURER else ():
                links.pop(name, None)

    @contextmanager
    def _changing_links(self) -> Iterator[tuple[dict[str, str], dict[str, str]]]:
        self.gradebook.lock(self.coursework)
        markers, moderators = self.links, self.moderators
        yield markers, moderators
        self.gradebook.put(LINKS.of(self.name), markers)
        self.gradebook.put(MODERATORS.of(self.name), moderators)
        self.gradebook.commit()

    def owner(self, secret: str) -> str | None:
        links = (self.links | self.moderators).items()
        return next((name for name, own in links if secrets.compare_digest(own, secret)), None)

    def exercise(self, name: str, by_person: bool = False) -> Exercise:
        for exercise in self.coursework.exercises:
            if exercise.id == name and (exercise.by_person or not by_person):
                return exercise
        raise Refusal("There is no such exercise to mark.")

    def items(self, exercise: Exercise) -> list[rubric.Item]:
        return rubric.stored(self.gradebook, self.coursework).get(exercise.id, [])

    def submission(self, student: str) -> Submission:
        return Submission(self.gradebook.course, self.coursework, student)

    def find(self, student: str) -> Script:
        if self.has_folder(student):
            sheet = sheets.read(submission := self.submission(student), self.gradebook)
            if sheet and sheet.record:
                return Script(submission, sheet)
        raise Refusal(f"That submission has not been through `courseware mark {self.name}`.")

    def require_current(self, student: str) -> None:
        if result_of(self.find(student).submission, self.gradebook).state is State.STALE:
            raise Refusal(f"The work or its tests have changed. Run `courseware mark {self.name}`.")

    def label(self, student: str) -> str:
        receipt = read_receipt(self.gradebook.course.submitted / student / self.name)
        return f"{receipt.name} ({student})" if receipt else student

    def has_folder(self, student: str) -> bool:
        submitted = self.gradebook.course.submitted
        return "/" not in student and (submitted / student / self.name).is_dir()

    @contextmanager
    def editing(self, student: str, exercise: Exercise, version: str | None) -> Iterator[MarkSheet]:
        """Refuse a change by someone who has not seen the latest one. The caller commits."""
        with sheets.editing(self.find(student).submission, self.gradebook) as sheet:
            if version is not None and version != self.version(sheet, exercise):
                raise Conflict(CHANGED)
            yield sheet

    def version(self, sheet: MarkSheet, exercise: Exercise) -> str:
        return sheet.version(exercise, self.items(exercise))
