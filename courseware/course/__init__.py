"""The course in a folder: its layout, and its courseworks."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from urllib.parse import quote

from nbgrader.coursedir import CourseDirectory
from traitlets import TraitError
from traitlets.config import Config

from courseware.course import bank, configuration, misspellings, past_builds
from courseware.course.configuration import CONFIG_FILE, Build
from courseware.course.sources import Draft, Source
from courseware.errors import CourseError
from courseware.model.coursework import Coursework, Way
from courseware.settings import Examiner, Limits


class Course:
    def __init__(self, root: Path, config: Config | None = None) -> None:
        self.root = root.resolve()
        self.config = configuration.load(self.root) if config is None else config
        misspellings.require_known(self.config)
        try:
            self.directory = CourseDirectory(config=self.config, root=str(self.root))
            self.settings = Examiner(config=self.config)
            self.ways = {name: Way(way) for name, way in Build(config=self.config).ways.items()}
        except TraitError as error:
            raise CourseError(f"{CONFIG_FILE} has a wrong value: {error}") from None
        misspellings.require_import_names(self.settings.barred_packages)
        configuration.require_usual_layout(self.directory)
        self.source = self.root / self.directory.source_directory
        self.release = self.root / self.directory.release_directory
        self.submitted = self.root / self.directory.submitted_directory
        self.autograded = self.root / self.directory.autograded_directory
        self.feedback = self.root / self.directory.feedback_directory
        self.solutions = self.root / "solutions"
        self.reports = self.root / "reports"
        self.backups = self.root / "gradebook-backup"
        if config is None and not (self.root / CONFIG_FILE).is_file() and not self.names:
            raise CourseError(
                f"This folder is not a course: it has no {CONFIG_FILE}. "
                "Change to the course's folder, or make one with `courseware init DIR`."
            )
        self._loaded: dict[str, Coursework] = {}
        if past_builds.needs_migration(self.db_url):
            # The one import against the flow: nothing may read a gradebook of an earlier format.
            from courseware.marks.migration import migrate

            migrate(self)

    @property
    def db_url(self) -> str:
        """The gradebook's address. nbgrader does not escape the path of its default, so we do."""
        path = str(self.root / "gradebook.db")
        is_default = self.directory.db_url == f"sqlite:///{path}"
        return f"sqlite:///{quote(path)}" if is_default else str(self.directory.db_url)

    @cached_property
    def names(self) -> list[str]:
        folders = {path.parent.name for path in self.source.glob("[!.]*/[!.]*.ipynb")}
        found = [name for name in folders if Source(self.directory, self.config, name).paths]
        return sorted(found, key=lambda name: (len(name), name))

    @property
    def source_folders(self) -> list[Path]:
        return [self.source, *(self.source / name for name in self.names)]

    def coursework(self, name: str) -> Coursework:
        if name not in self._loaded:
            draft = self.draft(name)
            if draft.problems:
                raise CourseError("\n".join(draft.problems))
            self._loaded[name] = self._with_right_answers(draft.coursework)
        return self._loaded[name]

    def _with_right_answers(self, coursework: Coursework) -> Coursework:
        if not self.limits(coursework).slip_share:
            return coursework
        ids = [exercise.id for exercise in coursework.exercises if exercise.is_function]
        found = {id_: bank.right_answers(self.root, coursework.name, id_) for id_ in ids}
        return replace(coursework, right_answers={id_: some for id_, some in found.items() if some})

    @cached_property
    def outlines(self) -> list[Coursework]:
        """Every coursework that can be read, well enough to recognise a notebook of it."""
        found = []
        for name in self.names:
            with suppress(CourseError):
                found.append(self._loaded.get(name) or self.draft(name, outline=True).coursework)
        return found

    def draft(self, name: str, way: Way | None = None, outline: bool = False) -> Draft:
        """Read a coursework, with a list of what is wrong in it."""
        if name not in self.names:
            known = ", ".join(self.names) or "none yet"
            raise CourseError(f"There is no coursework called {name!r}. This course has: {known}.")
        source, past = (
            Source(self.directory, self.config, name),
            past_builds.read(self.db_url, name),
        )
        way = way or self.ways.get(name) or past.way
        way = way or (Way.EXAMINED if source.imports_checks() else Way.ORDINARY)
        return source.draft(way, past, self.settings.barred_packages, outline)

    def forget(self) -> None:
        """Drop the courseworks that were read, since a build may have changed their ways."""
        self._loaded.clear()

    def limits(self, coursework: Coursework) -> Limits:
        limits = replace(self.settings.limits, readable_folders=self._readable_folders)
        if coursework.way is Way.EXAMINED:
            return limits
        seconds = configuration.ordinary_seconds(self.config, limits.cell_seconds)
        return replace(limits, cell_seconds=seconds, barred_packages=[], slip_share=[])

    @cached_property
    def _readable_folders(self) -> list[str]:
        ours = [self.root, self.source, self.submitted, self.autograded, self.solutions]
        return [configuration.readable(folder, ours) for folder in self.settings.readable_folders]

    def students(self, coursework: Coursework) -> list[str]:
        folders = (student / coursework.name for student in self.submitted.glob("*"))
        return sorted(folder.parent.name for folder in folders if folder.is_dir())

    def marked_path(self, student: str, coursework: Coursework, notebook: str = "") -> Path:
        name = notebook or coursework.notebooks[0]
        return self.autograded / student / coursework.name / f"{name}.ipynb"

    @contextmanager
    def lock(self, to_archive: bool = False, in_turn: bool = False) -> Iterator[None]:
        """Hold the course's lock, as each command that writes files must.

        `in_turn` is for nbgrader's autograders, which wait, and may run beside one another.
        """
        with open(self.root / ".courseware-lock", "w+") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_SH if in_turn else fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise CourseError(
                    "`courseware mark` is running in this course, or another command that writes "
                    "to it. Try again when it has finished."
                ) from None
            if not to_archive and (label := past_builds.unfinished_archive(self.db_url)):
                raise CourseError(f"First finish archiving, with `courseware archive {label}`.")
            yield
