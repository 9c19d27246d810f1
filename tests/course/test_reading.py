"""Reading a course: its configuration, its files and the way that each coursework is marked."""

import json
import zipfile

import pytest

from courseware import files
from courseware.authoring import solutions
from courseware.build import make_release
from courseware.course import Course
from courseware.errors import CourseError
from courseware.model.coursework import Way
from tests import tiny as tiny_course
from tests.course import ordinary
from tests.tiny import ROOT, cell, graded, solution, source_cells, write_source


def test_each_cell_with_points_is_in_one_exercise(tmp_path):
    def answer(name, **flags):
        return cell(name, f"{name} = 1", solution=True, **flags)

    cells = [
        *[graded("t0", 1, "pass"), cell("ask", "# Two (3 points)", "markdown")],
        *[answer("a"), answer("b"), graded("ta", 1, "a"), graded("tb", 2, "b"), answer("alone")],
        *[answer("c", grade=True, points=4), cell("how", "", "markdown", task=True, points=0)],
        *[graded("tc", 8, "c"), cell("task", "## Essay", "markdown", task=True, points=16)],
    ]
    write_source(tmp_path, cells)
    exercises = Course(tmp_path).coursework("tiny").exercises
    assert [(e.title, [c.name for c in e.graded_cells], e.by_person) for e in exercises] == [
        ("Question 1", ["t0"], False),
        ("Two", ["ta"], False),
        ("Question 3", ["tb"], False),
        ("Question 4", ["tc"], False),
        ("Question 5", ["c"], True),
        ("Essay", ["task"], True),
    ]
    assert exercises[4].scheme.name == "how" and not (tmp_path / "gradebook.db").exists()


def test_release_1s_courseworks_stay_examined_with_their_digests(tmp_path):
    zipfile.ZipFile(ROOT / "tests/promises/release-1.zip").extractall(tmp_path)
    old = tiny_course.Tiny(tmp_path / "course")
    assert old.course.coursework("other").way is Way.EXAMINED  # it does not import checks
    digest = old.coursework.digest
    old.configure("c.CourseDirectory.ignore = ['*.csv']\nc.Examiner.barred_packages = ['torch']")
    assert old.coursework.digest == digest and len(old.results()) == 8
    assert b"\nBARRED = ('torch',)\n" in old.coursework.files["check_rules.py"]


def test_barred_packages_alone_decides_the_rule_on_libraries(tiny):
    def is_blamed():
        exec(tiny.coursework.files["check_rules.py"], names := {})
        return names["hands_over"](["f"], ["from scipy.special import expit as f"], [])

    assert is_blamed()
    tiny.configure("c.Examiner.barred_packages = []")
    assert not is_blamed()


def test_jupyters_folders_are_read_below_the_courses_own_file(tmp_path, monkeypatch):
    ordinary.lay_out(tmp_path)
    settings = b"c.CourseDirectory.course_id = 'general'\nc.Execute.timeout = 77"
    as_json = json.dumps({"CourseDirectory": {"release_directory": "out"}}).encode()
    shared = {"nbgrader_config.py": settings, "jupyter_config.json": as_json}
    assert Course(tmp_path).limits(Course(tmp_path).coursework("week1")).cell_seconds == 30
    files.write_all(tmp_path / "home", shared)
    monkeypatch.setenv("JUPYTER_CONFIG_DIR", str(tmp_path / "home"))
    course = Course(tmp_path)
    assert (course.directory.course_id, course.release.name) == ("python101", "out")
    assert course.limits(course.coursework("week1")).cell_seconds == 77


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("c.Build.ways = {'week1': 'normal'}", "has a wrong value"),
        ("c.Build.ways = {'week1': 'examined'}", "must be one notebook called week1.ipynb"),
        ("c.IncludeHeaderFooter.header = 'top.ipynb'", "top.ipynb is not valid: .*No such file"),
        ("c.CourseDirectory.directory_structure = '{student_id}'", "needs c.CourseDirectory"),
    ],
)
def test_a_setting_that_cannot_work_is_named(tmp_path, line, complaint):
    ordinary.lay_out(tmp_path)
    (tmp_path / "nbgrader_config.py").write_text(line)
    with pytest.raises(CourseError, match=complaint):
        Course(tmp_path).coursework("week1")


@pytest.mark.parametrize("way", ["examined", "ordinary"])
def test_only_what_students_may_see_is_released(tiny, way):
    def attach(one, source, *names):
        one["source"] = source
        one["attachments"] = {name: {"image/png": f"{name[:4].upper()}0000"} for name in names}

    cells = source_cells()
    attach(cells[-3], '<img src="attachment:open%20one.png">', "open one.png", "left.png")
    attach(cells[-2], "Why?\n" + solution("![](attachment:model.png)"), "model.png")
    scheme = "=== BEGIN MARK SCHEME ===\n![](attachment:guide.png)\n=== END MARK SCHEME ==="
    attach(cells[-1], scheme, "guide.png")
    write_source(tiny.root, cells)
    private = ["notes.key", "drafts/a.txt", "b.key.ipynb", ".ipynb_checkpoints/c", "../../proof/d"]
    files.write_all(tiny.root / "source/tiny", dict.fromkeys(private, b"private"))
    (tiny.root / "source/tiny/bank.txt").symlink_to("../../proof/d")
    tiny.configure("c.CourseDirectory.ignore = ['*.key*', 'drafts']")
    tiny.configure(f"c.Build.ways = {{'tiny': '{way}'}}")
    release = make_release(tiny.course, tiny.coursework)
    assert b"private" not in release.values() and "numbers.csv" in release
    worked = str(solutions._unexecuted(tiny.course, tiny.coursework))
    for text, shown in [(release["tiny.ipynb"].decode(), ["OPEN"]), (worked, ["OPEN", "MODE"])]:
        assert [name for name in ("OPEN", "LEFT", "MODE", "GUID") if f"{name}0" in text] == shown
