"""Two courseworks, in which Moodle gave one student two numbers, and another student her first."""

import json
import shutil

import pytest

from courseware.collect import collect
from courseware.export import export
from courseware.mark import mark
from courseware.marks.gradebook import open_gradebook
from courseware.marks.moderation import sample
from courseware.report import report
from demo import samples
from tests.lms.platform_files import person, write_rows
from tests.reviewing.moderating import second_mark
from tests.tiny import Tiny, zipped

FIRST, SECOND = "Quïll O'Forget", "Stays Behind"
ADDRESSES = {FIRST: "quill@example.invalid", SECOND: "stays@example.invalid"}


def hand_in(tiny, name, notebooks):
    """`notebooks` are by name and number. The platform's files lie outside the course."""
    entries = {
        f"{who.replace(chr(39), '')}_{key}_assignsubmission_file/{file}": notebook
        for (who, key), notebook in notebooks.items()
        for file in (f"{name}.ipynb", ".DS_Store")
    }
    people = [person(key, who) | {"Email address": ADDRESSES[who]} for who, key in notebooks]
    worksheet = write_rows(tiny.root.parent / f"{name}.csv", people)
    collect(tiny.course, name, zipped(tiny.root.parent / "download.zip", entries), worksheet)
    mark(tiny.course, name)
    return worksheet


@pytest.fixture(scope="package")
def year(built, tmp_path_factory):
    tiny = Tiny(shutil.copytree(built, tmp_path_factory.mktemp("year") / "course"))
    hers = tiny.notebook(double="def double(x):\n    return 2 * x  # OWN WORK", why="OWN WORK")
    notebooks = {(FIRST, 71): hers, (SECOND, 72): tiny.notebook(why=None)}
    worksheet = hand_in(tiny, "tiny", notebooks)
    tiny.enter("moodle-71", why=3, comment="OWN COMMENT")
    export(tiny.course, "tiny", tiny.root.parent / "upload", worksheet)
    with open_gradebook(tiny.course) as gradebook:
        sample.draw(gradebook, tiny.coursework)
        second_mark(gradebook, tiny.results()["moodle-71"], "why", "OWN SECOND MARK")
        gradebook.commit()
    resit = json.loads(json.dumps(hers).replace("OWN WORK", "OWN RESIT"))
    hand_in(tiny, "tiny", notebooks | {(FIRST, 71): resit})
    report(tiny.course, "tiny")
    report(tiny.course, "tiny", tiny.root.parent / "pack")

    def other(code):
        return samples.notebook(tiny.course.coursework("other"), {"triple": code})

    right = "def triple(x):\n    return 3 * x"
    hand_in(tiny, "other", {(FIRST, 83): other(f"{right}  # OWN WORK"), (SECOND, 71): other(right)})
    return tiny.root.parent


@pytest.fixture
def tiny(year, tmp_path):
    return Tiny(shutil.copytree(year, tmp_path / "year") / "course")


def contents(root):
    paths = (path for path in root.rglob("*") if path.is_file() and "-lock" not in path.name)
    return {path.relative_to(root).as_posix(): path.read_bytes() for path in paths}
