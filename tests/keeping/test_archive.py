import itertools
import os
import shutil
import sqlite3
import subprocess

import pytest

from courseware.archive import archive
from courseware.collect import collect
from courseware.course import Course
from courseware.errors import CourseError
from courseware.explain import explain
from courseware.keeping import years
from courseware.submissions import submission
from tests.keeping.conftest import SECOND, contents, hand_in
from tests.tiny import Tiny

pytestmark = pytest.mark.slow
MOVED = ("submitted/", "autograded/", "feedback/", "reports/", "tiny-lateness", "other-lateness")


def explained(root, capsys, *asked):
    capsys.readouterr()
    explain(Course(root), "tiny", *asked)
    return capsys.readouterr().out


def of_the_year(root):
    return {name: data for name, data in contents(root).items() if name.startswith(MOVED)}


def rows(root):
    with sqlite3.connect(root / "gradebook.db") as db:
        return db.execute("SELECT * FROM grade ORDER BY id").fetchall()


def test_an_appeal_is_answered_after_the_course_and_the_package_change(tiny, capsys, monkeypatch):
    shared, data = tiny.root.parent / "numbers.csv", tiny.root / "source/tiny/numbers.csv"
    data.symlink_to(os.path.relpath(data.rename(shared), data.parent))
    tiny.configure(f"c.CourseDirectory.db_url = 'sqlite:///{tiny.root}/gradebook.db'")
    (tiny.root / "nbgrader_config.json").write_text('{"Examiner": {"turn_seconds": 7}}')
    (tiny.root / "autograded/a-sample").mkdir()
    subprocess.run(["git", "init", "-q"], cwd=tiny.root, check=True)
    whole, before = explained(tiny.root, capsys, "quill"), of_the_year(tiny.root)
    assert archive(tiny.course, "2026") and archive(tiny.course, "2026")
    past = tiny.root / "archive/2026"
    assert of_the_year(past) == before and not of_the_year(tiny.root)
    assert (tiny.root / "autograded/a-sample").is_dir()
    assert b"Forget" not in (tiny.root / "gradebook.db").read_bytes()
    assert b"archive" not in subprocess.check_output(["git", "status", "-s"], cwd=tiny.root)

    hand_in(tiny, "tiny", {(SECOND, 91): tiny.notebook(why=None)})
    assert {s: r.total for s, r in tiny.results().items()} == {"moodle-91": 12}
    with pytest.raises(CourseError, match="exists already"):
        archive(tiny.course, "2026")

    shared.write_text("1\n")
    shutil.rmtree(tiny.root / "source")
    assert Course(past).settings.turn_seconds == 7
    Tiny(past).enter("moodle-71", why=5)  # the archive is a course, and the appeal is upheld
    text = explained(past, capsys, "quill")
    assert text.startswith(whole) and ": 17 / 19" in text.partition("It now reads")[2]
    monkeypatch.setattr(submission, "digest", lambda value: "as a later version has it")
    assert explained(past, capsys, "quill") == whole
    one = explained(past, capsys, "moodle-71", "5")
    assert "OWN RESIT" in one and "Sitting 1" in one and "== Exercise 1" not in one


def test_marks_that_are_out_of_date_are_archived_as_they_stood(tiny, capsys):
    source = (tiny.root / "source/tiny/tiny.ipynb").read_bytes()
    tiny.edit_source("62676", "62677")
    before = of_the_year(tiny.root)
    with pytest.raises(CourseError, match="put the earlier one back"):
        archive(tiny.course, "2026")
    with pytest.raises(CourseError, match="cannot name a folder"):
        archive(tiny.course, "2025/26")
    assert of_the_year(tiny.root) == before
    (tiny.root / "source/tiny/tiny.ipynb").write_bytes(source)
    tiny.configure("c.Examiner.call_seconds = 3")
    archive(tiny.course, "2026")
    assert "as they stood:\n  tiny, Quïll" in capsys.readouterr().out
    text = explained(tiny.root / "archive/2026", capsys, "stays")
    assert ": 12 / 19" in text and "had changed between marking and archiving" in text


class Stopped(BaseException):
    pass


def stop_at(patch, module, name, count):
    """As after a kill, none of the later calls is made either."""
    function, calls = getattr(module, name), itertools.count(1)

    def call(*arguments, **options):
        if next(calls) >= count:
            raise Stopped
        return function(*arguments, **options)

    patch.setattr(module, name, call)


def test_stopped_at_any_stage_it_loses_nothing_and_can_be_run_again(tiny, monkeypatch):
    before, marks, past = of_the_year(tiny.root), rows(tiny.root), tiny.root / "archive/2026"
    course, left = tiny.course, []
    for step in [
        (years, "_link", 9),  # among the copies
        (years, "_connect", 3),  # with the gradebook locked
        (years, "dumps", 1),  # with the rows deleted, but not committed
        (os, "rename", 1),  # with that committed
        (os, "unlink", 9),  # among the deletions
        (years, "_connect", 1),  # after them
    ]:
        with monkeypatch.context() as patch, pytest.raises(Stopped):
            stop_at(patch, *step)
            archive(course, "2026")
        whole = past if past.exists() else past.with_name(years.UNFINISHED)
        whole = tiny.root if rows(tiny.root) else whole
        assert (of_the_year(whole), rows(whole)) == (before, marks)
        left.append(len(before) - len(of_the_year(tiny.root)))
    assert left == [0, 0, 0, 0, 8, len(before)]
    with pytest.raises(CourseError, match="First finish"):
        archive(course, "2027")
    with pytest.raises(CourseError, match="First finish"):  # or its files could be deleted
        collect(course, "other", tiny.root.parent / "download.zip")
    assert archive(course, "2026") and (of_the_year(past), rows(past)) == (before, marks)
    assert not rows(tiny.root) and years.archives_of(course) == [past]
