"""Collect from nbgrader's exchange, losing no earlier work and bringing back no former student."""

import logging
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

from nbgrader.auth import Authenticator
from nbgrader.coursedir import CourseDirectory
from nbgrader.exchange import ExchangeError, ExchangeFactory
from nbgrader.exchange.default import Exchange

from courseware.course import Course
from courseware.errors import CourseError
from courseware.lms.storing import Stored, unused_place
from courseware.marks.erased import Erased
from courseware.marks.gradebook import Gradebook
from courseware.marks.lateness import delays, times
from courseware.model.stored import YEAR
from courseware.submissions.submission import DOWNLOADED, EARLIER, SECRET, TIMESTAMP

ARRIVING = ".courseware-arriving"  # in the course, for as long as `collect` runs


def folder_of(course: Course) -> Path | None:
    """The course's folder in the exchange, if there is one on this machine."""
    root = course.config.Exchange.get("root", Exchange.root.default_value)
    folder = Path(root, course.directory.course_id)
    return folder if course.directory.course_id and folder.is_dir() else None


@contextmanager
def fetched(course: Course, name: str) -> Iterator[list[Path]]:
    """Each student's latest submission, as nbgrader itself collects it, but in a place apart."""
    config, arriving = course.config, course.root / ARRIVING
    places = {"root": str(course.root), "db_url": course.db_url, "submitted_directory": ARRIVING}
    directory = CourseDirectory(config=config, assignment_id=name, **places)
    collector = ExchangeFactory(config=config).Collect(
        coursedir=directory,
        authenticator=Authenticator(config=config),
        config=config,
        log=logging.getLogger(__name__),  # which prints its warnings
    )
    shutil.rmtree(arriving, ignore_errors=True)
    try:
        collector.start()
        yield sorted(arriving.glob("*/*/"))
    except ExchangeError as error:
        raise CourseError(
            f"No download was given, and nbgrader's exchange cannot be used: {error}\n"
            f"For Moodle or Canvas, run `courseware collect {name} ZIP`."
        ) from None
    finally:
        shutil.rmtree(arriving, ignore_errors=True)


def store(gradebook: Gradebook, new: Path, before_replacing: Callable[[Path], None]) -> Stored:
    """Move one of `fetched` into submitted/. Its timestamp tells it from the student's others."""
    course, student, stamp = gradebook.course, new.parent.name, _stamp(new)
    with suppress(ValueError):  # `mark` reports a time that cannot be read
        sent = times.moment(stamp, UTC, delays.course_zone(course))
        if (year := gradebook.get(YEAR)) and sent < datetime.fromisoformat(year["began"]):
            return Stored.OF_AN_EARLIER_YEAR
        if sent < Erased(gradebook).when(new.name, student):
            return Stored.ERASED
    folder = course.submitted / student / new.name
    downloaded = folder.with_name(folder.name + DOWNLOADED)
    if downloaded.exists():  # it is still in the exchange, and is put wherever it now belongs
        if _stamp(downloaded) == stamp:
            shutil.rmtree(downloaded)
        else:
            downloaded.rename(unused_place(folder))
    folder.parent.mkdir(parents=True, exist_ok=True)
    if not folder.exists():
        shutil.move(new, folder)
        return Stored.NEW
    if _stamp(folder) == stamp:
        return Stored.UNCHANGED
    if stamp in map(_stamp, (folder.parent / EARLIER).glob(f"{folder.name}[-.]*")):
        return Stored.SET_ASIDE
    if not (folder / SECRET).exists():  # so it was put there by hand
        (folder.parent / EARLIER).mkdir(exist_ok=True)
        shutil.move(new, downloaded)
        return Stored.BESIDE
    before_replacing(earlier := unused_place(folder))
    folder.rename(earlier)
    shutil.move(new, folder)
    return Stored.UPDATED


def _stamp(folder: Path) -> str:
    path = folder / TIMESTAMP
    return path.read_text("utf-8", "replace").strip() if path.is_file() else ""
