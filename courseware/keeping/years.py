"""Move a year to archive/LABEL/, so that stopping at any moment loses nothing.

The archive is first made whole under a hidden name, with the course untouched. One transaction then
empties the gradebook and notes the label in it. From there on it only remains to delete the files
of which the archive has a copy, and that can be done again as often as it takes.
"""

import filecmp
import os
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, suppress
from datetime import UTC, date, datetime
from json import dumps
from pathlib import Path

from nbgrader import api
from sqlalchemy import make_url, select

from courseware import files
from courseware.course import Course, past_builds
from courseware.errors import CourseError
from courseware.keeping.materials import copy_materials
from courseware.marks.gradebook import Gradebook
from courseware.marks.lateness import late_table
from courseware.marks.results import State, result_of
from courseware.model.stored import ARCHIVING, FORGETTING, YEAR
from courseware.pages.explanation import Explainer
from courseware.submissions.submission import Submission

NOTICE, UNFINISHED = "ARCHIVED.txt", ".unfinished"
OF_THE_COURSE = ("format", "built", "history", "rubric")  # the records about no class
OF_THE_CLASS = ("grade", "comment", "submitted_notebook", "submitted_assignment", "student")


def folder_of(course: Course) -> Path:
    return course.root / "archive"


def archives_of(course: Course) -> list[Path]:
    return sorted(notice.parent for notice in folder_of(course).glob(f"[!.]*/{NOTICE}"))


def explanation_path(root: Path, student: str, name: str) -> Path:
    return root / "explanations" / student / f"{name}.txt"


def students_of(gradebook: Gradebook) -> set[str]:
    folders = {path.name for path in gradebook.course.submitted.glob("[!.]*/")}
    return folders | {s.id for s in gradebook.book.students if s.submissions}


def discard_unfinished(course: Course) -> None:
    """Delete an archive that was only begun, and so holds only copies. None may be under way."""
    if (staging := folder_of(course) / UNFINISHED).exists():
        shutil.rmtree(staging)


def begin(gradebook: Gradebook, label: str) -> list[str]:
    """Return the marks that were out of date."""
    course = gradebook.course
    late_table.require_csv(course)
    if gradebook.get(FORGETTING):
        raise CourseError("First finish the `courseware forget` that was stopped: run it again.")
    database, staging = _database(course), folder_of(course) / UNFINISHED
    files.write(folder_of(course) / ".gitignore", b"*\n")
    discard_unfinished(course)
    staging.mkdir()
    # The repository's own autograded/ also has the samples, which belong to no class.
    samples = {p.name for p in course.autograded.glob("[!.]*")} - students_of(gradebook)
    stay = {str(course.autograded): samples}
    for name, path in _of_the_year(course).items():
        if path.is_file():
            _link(path, staging / name)
        elif path.is_dir():
            shutil.copytree(path, staging / name, True, lambda at, _: stay.get(at, ()), _link)
    marked = set(gradebook.db.scalars(select(api.Assignment.name).join(api.SubmittedAssignment)))
    names = [name for name in course.names if name in marked]
    outdated = [line for name in names for line in _explain_all(gradebook, name, staging)]
    copy_materials(course, staging)
    notice = f"{label}, archived on {date.today()}. For an appeal, run `courseware explain` here.\n"
    files.write(staging / NOTICE, notice.encode())
    _hand_over(database, staging / "gradebook.db", label)
    return outdated


def finish(course: Course, label: str) -> None:
    staging, archive = folder_of(course) / UNFINISHED, folder_of(course) / label
    if staging.exists():
        staging.rename(archive)
    for name, path in _of_the_year(course).items():
        _remove_if_copied(path, archive / name)
    with closing(_connect(_database(course))) as live:
        live.execute("VACUUM")
        live.execute("DELETE FROM courseware_record WHERE key = ?", [ARCHIVING])


def _of_the_year(course: Course) -> dict[str, Path]:
    """This year's files and folders, by their names in the archive's usual layout."""
    folders = ("submitted", "autograded", "feedback", "reports")
    tables = {path.name: path for path in course.root.glob("*-lateness.csv")}
    backups = {course.backups.name: course.backups}
    return {name: getattr(course, name) for name in folders} | tables | backups


def _explain_all(gradebook: Gradebook, name: str, staging: Path) -> Iterator[str]:
    """What `explain` says today is kept, since a later version may read the marks otherwise."""
    course = gradebook.course
    try:
        coursework = course.coursework(name)
        gradebook.require_built(coursework)
    except CourseError as error:
        raise CourseError(
            f"{error}\nThe archive must hold the {name} that this class was marked by. If you have "
            "begun to edit it for next year, put the earlier one back first. Nothing was moved."
        ) from None
    explainer = Explainer(gradebook, coursework)
    for student in course.students(coursework):
        result = result_of(submission := Submission(course, coursework, student), gradebook)
        warning = ""
        if result.state is State.STALE:
            yield f"{name}, {result.label}"
            warning = "\n\nThe work, tests or settings had changed between marking and archiving."
            result = result_of(submission, gradebook, as_stored=True)
        with suppress(FileNotFoundError):  # the marked notebook has been deleted
            if result.record:
                first, _, rest = explainer.explain(result).partition("\n")
                text = f"{first}{warning}\n{rest}\n".encode(errors="replace")
                files.write(explanation_path(staging, student, name), text)


def _hand_over(database: Path, copy: Path, label: str) -> None:
    with closing(_connect(database)) as live:
        live.execute("BEGIN IMMEDIATE")  # so that no marker can save between the copy and the end
        with closing(_connect(database)) as reader, closing(_connect(copy)) as archived:
            reader.backup(archived)
        for table in OF_THE_CLASS:
            live.execute(f"DELETE FROM {table}")
        live.execute("UPDATE assignment SET duedate = NULL")
        for (key,) in live.execute("SELECT key FROM courseware_record").fetchall():
            if key.partition("/")[0] not in OF_THE_COURSE:
                live.execute("DELETE FROM courseware_record WHERE key = ?", [key])
        began = datetime.now(UTC).replace(tzinfo=None).isoformat()
        notes = [(ARCHIVING, dumps({"label": label})), (YEAR, dumps({"began": began}))]
        live.executemany("INSERT INTO courseware_record (key, value) VALUES (?, ?)", notes)
        live.execute("COMMIT")


def _database(course: Course) -> Path:
    url = make_url(course.db_url)
    if url.get_backend_name() != "sqlite":
        raise CourseError("Only a course whose gradebook is an SQLite file can be archived.")
    return Path(url.database or "")


def _connect(path: Path) -> sqlite3.Connection:
    return sqlite3.connect(path, timeout=past_builds.LOCK_SECONDS, isolation_level=None)


def _link(source: str | Path, target: str | Path) -> None:
    try:
        os.link(os.path.realpath(source), target)
    except OSError:  # it is on another disk, or on one without hard links
        shutil.copy2(source, target)


def _remove_if_copied(path: Path, copy: Path) -> None:
    if copy.is_symlink():
        if path.is_symlink() and path.readlink() == copy.readlink():
            path.unlink()
    elif copy.is_dir():
        for child in copy.iterdir():
            _remove_if_copied(path / child.name, child)
        with suppress(OSError):  # something newer is in it
            path.rmdir()
    elif path.exists() and copy.exists():
        if path.samefile(copy) or filecmp.cmp(path, copy, shallow=False):
            path.unlink()
