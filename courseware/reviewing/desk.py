"""What every request needs: the coursework as it was last built, and whose link is whose."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager

from courseware.console import say
from courseware.course import CONFIG_FILE, Course
from courseware.errors import CourseError
from courseware.marks import rubric
from courseware.marks import sheet as sheets
from courseware.marks.gradebook import Gradebook
from courseware.marks.revising import Revision
from courseware.marks.sheet import MarkSheet
from courseware.model.coursework import Exercise
from courseware.submissions.submission import Submission

LECTURER = "Lecturer"
MAX_NAME = 60


class Refusal(CourseError):
    """Its message names no student, so any marker may read it."""


class Conflict(Refusal):
    """What a person was looking at has changed since it was shown."""


class Desk:
    def __init__(self, gradebook: Gradebook, name: str) -> None:
        self.gradebook, self.name = gradebook, name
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
        configured = (self.gradebook.course.root / CONFIG_FILE).stat().st_mtime_ns
        return self.gradebook.get(f"built/{self.name}"), configured

    @property
    def links(self) -> dict[str, str]:
        """Each person's secret, by name."""
        return self.gradebook.get(f"links/{self.name}") or {}

    def add_link(self, name: str) -> None:
        name = " ".join(name.split())
        if not 0 < len(name) <= MAX_NAME or not name.isprintable():
            raise Refusal(f"A marker's name must have from 1 to {MAX_NAME} ordinary characters.")
        with self._changing_links() as links:
            if name.casefold() not in map(str.casefold, links):
                links[name] = secrets.token_urlsafe(24)

    def add_marker(self, name: str) -> None:
        if name.strip().casefold() == LECTURER.casefold():
            raise Refusal(f"{LECTURER} is the name of your own link. Choose another for a marker.")
        self.add_link(name)

    def withdraw(self, name: str) -> None:
        with self._changing_links() as links:
            if name != LECTURER:
                links.pop(name, None)

    @contextmanager
    def _changing_links(self) -> Iterator[dict[str, str]]:
        self.gradebook.lock(self.coursework)
        yield (links := self.links)
        self.gradebook.put(f"links/{self.name}", links)
        self.gradebook.commit()

    def owner(self, secret: str) -> str | None:
        return next((n for n, s in self.links.items() if secrets.compare_digest(s, secret)), None)

    def exercise(self, name: str, by_person: bool = False) -> Exercise:
        for exercise in self.coursework.exercises:
            if exercise.id == name and (exercise.by_person or not by_person):
                return exercise
        raise Refusal("There is no such exercise to mark.")

    def items(self, exercise: Exercise) -> list[rubric.Item]:
        return rubric.stored(self.gradebook, self.coursework).get(exercise.id, [])

    def submission(self, student: str) -> Submission:
        return Submission(self.gradebook.course, self.coursework, student)

    def find(self, student: str) -> tuple[Submission, MarkSheet]:
        if self.has_folder(student):
            sheet = sheets.read(submission := self.submission(student), self.gradebook)
            if sheet and sheet.record:
                return submission, sheet
        raise Refusal(f"That submission has not been through `courseware mark {self.name}`.")

    def has_folder(self, student: str) -> bool:
        submitted = self.gradebook.course.submitted
        return "/" not in student and (submitted / student / self.name).is_dir()

    @contextmanager
    def editing(self, student: str, exercise: Exercise, version: str | None) -> Iterator[MarkSheet]:
        """Refuse a change by someone who has not seen the latest one. The caller commits."""
        with sheets.editing(self.find(student)[0], self.gradebook) as sheet:
            if version is not None and version != self.version(sheet, exercise):
                raise Conflict("This answer, its mark or its scheme changed while you had it open.")
            yield sheet

    def version(self, sheet: MarkSheet, exercise: Exercise) -> str:
        return sheet.version(exercise, self.items(exercise))
