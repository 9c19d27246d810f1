import itertools
import os
import shutil
import signal
import sqlite3
import subprocess
import zipfile
from contextlib import closing
from pathlib import Path

import pytest

from courseware import cli, files
from courseware.course import Course
from courseware.forget import forget
from courseware.marks import migration
from courseware.marks.gradebook import open_gradebook
from courseware.marks.marked_files import read_marked
from courseware.marks.results import State, cohort
from courseware.model.coursework import Way
from courseware.model.stored import FORMAT, UNRENEWED
from tests.keeping.conftest import contents
from tests.tiny import Tiny

BACKUP = "gradebook-backup/before-format-4.db"


@pytest.fixture
def unpack(tmp_path, monkeypatch):
    def unpacked(number):
        zipfile.ZipFile(Path(__file__).with_name(f"release-{number}.zip")).extractall(tmp_path)
        monkeypatch.chdir(tmp_path / "course")
        return Tiny(tmp_path / "course")

    return unpacked


def dump(database):
    with closing(sqlite3.connect(database)) as connection:
        return sorted(connection.iterdump())


def states(root):
    course = Course(root)
    return {r.state for name in course.names for r in cohort(course, course.coursework(name))}


@pytest.mark.parametrize("number", [1, 2, 3])
def test_it_happens_once_after_a_backup_that_git_ignores(unpack, number, capsys):
    root = unpack(number).root
    before = dump(root / "gradebook.db")
    assert states(root) == {State.COMPLETE}
    assert BACKUP in capsys.readouterr().err and dump(root / BACKUP) == before
    after = contents(root)
    assert states(root) == {State.COMPLETE} and contents(root) == after
    subprocess.run(["git", "init", "-q"], check=True)
    assert b"backup" not in subprocess.check_output(["git", "status", "-s"])


@pytest.mark.parametrize(
    "step",
    [
        (files, "write", 2),  # the backup
        (migration.Gradebook, "put", 2),  # among the steps
        (migration, "_renew_notebooks", 1),  # after them
        (migration, "_renew_notebooks", 3),  # among the marked notebooks
        (files, "write", 9),  # between one student's two notebooks
    ],
)
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_killed_at_any_stage_it_loses_nothing(unpack, step):
    root = unpack(3).root
    before = dump(root / "gradebook.db")
    if (child := os.fork()) == 0:
        try:
            kill_at(*step)
            Course(root)
        finally:
            os._exit(0)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == -signal.SIGKILL
    assert states(root) == {State.COMPLETE} and dump(root / BACKUP) == before


def kill_at(module, name, count):
    function, calls = getattr(module, name), itertools.count(1)

    def call(*arguments, **options):
        if next(calls) == count:
            os.kill(os.getpid(), signal.SIGKILL)
        return function(*arguments, **options)

    setattr(module, name, call)


def test_a_newer_format_is_refused_by_name(tiny, capsys):
    with open_gradebook(tiny.course) as gradebook:
        assert gradebook.get(FORMAT) == {"number": 4}
        gradebook.put(FORMAT, {"number": 5})
        gradebook.commit()
    before = contents(tiny.root)
    assert cli.main(["build"]) == 2 and contents(tiny.root) == before
    assert "gradebook.db is in format 5, and this courseware reads" in capsys.readouterr().err


@pytest.mark.parametrize("file", ["source/tiny/numbers.csv", "nbgrader_config.py"])
def test_marks_that_were_out_of_date_stay_so_until_the_change_is_undone(unpack, file):
    tiny = unpack(3)
    original = (tiny.root / file).read_bytes()
    (tiny.root / file).write_bytes(original + b"c.Examiner.memory_mb = 500\n")
    assert cli.main(["feedback", "tiny"]) == 2
    (tiny.root / file).write_bytes(original)
    assert states(tiny.root) == {State.COMPLETE}
    with open_gradebook(tiny.course) as gradebook:
        assert not gradebook.get(UNRENEWED)


def test_work_that_had_changed_is_still_out_of_date(unpack):
    tiny = unpack(3)
    (tiny.root / "submitted/moodle-2/tiny/upload/more.txt").write_text("new")
    assert [s for s, r in tiny.results().items() if r.state is State.STALE] == ["moodle-2"]


def test_marks_stand_if_the_courses_checks_were_deleted_first(unpack):
    root = unpack(3).root
    shutil.rmtree(root / "source/tiny/checks")
    assert states(root) == {State.COMPLETE}


@pytest.mark.parametrize("number", [1, 2])
def test_a_file_that_was_counted_but_is_ignored_now_may_change(unpack, number):
    tiny = unpack(number)
    tiny.configure("c.CourseDirectory.ignore = ['*.csv']")
    assert states(tiny.root) == {State.COMPLETE}
    (tiny.root / "source/tiny/numbers.csv").unlink()
    assert states(tiny.root) == {State.COMPLETE}


def test_the_marked_notebooks_have_the_migrated_record(unpack):
    for result in unpack(1).results().values():
        assert read_marked(result.submission)["metadata"]["courseware"] == result.record
        outcomes = result.record["exercises"].values()
        assert all(v["kind"] for outcome in outcomes for v in outcome["verdicts"].values())


def test_every_coursework_of_format_1_stays_examined(unpack):
    assert unpack(1).course.coursework("other").way is Way.EXAMINED  # it does not import checks


def test_a_mark_that_format_1_flagged_stays_flagged_when_it_is_marked_again(unpack):
    tiny = unpack(1)
    with closing(sqlite3.connect("gradebook.db")) as database, database:
        database.execute("UPDATE grade SET needs_manual_grade = 1 WHERE manual_score = 5")
    flagged = {s: r.matters for s, r in tiny.results().items() if r.awaiting}
    with open_gradebook(tiny.course) as gradebook:
        for student in flagged:
            key = tiny.results()[student].key
            assert gradebook.get(f"ledger/{key}")["doubts"]["why"]["kind"] == "CHANGED"
    assert flagged and all(flagged.values())


def test_format_2s_addresses_come_from_its_export_and_the_backup_is_erased_too(unpack):
    root = unpack(2).root
    address = next(w for w in (root / "upload/grades.csv").read_text().split(",") if "@" in w)
    assert forget(Course(root), address, yes=True)
    assert not (root / "submitted/moodle-1").exists() and not (root / BACKUP).exists()
    assert b"moodle-1" not in (root / "gradebook.db").read_bytes()


def test_an_archive_is_migrated_when_opened_even_by_a_command_that_skips_its_settings(unpack):
    root = unpack(3).root
    assert forget(Course(root), "earlier@example.invalid")
    assert (root / "archive/2025" / BACKUP).exists()
    assert states(root / "archive/2025") == {State.COMPLETE}


def test_the_backup_goes_into_the_archive(unpack):
    root = unpack(3).root
    assert cli.main(["archive", "2026"]) == 0
    assert (root / "archive/2026" / BACKUP).exists() and not (root / "gradebook-backup").exists()
    assert states(root / "archive/2026") == {State.COMPLETE}
