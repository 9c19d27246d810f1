"""Reading a course: its configuration, its files and the way that each coursework is marked."""

import json

import pytest

from courseware import files
from courseware.authoring import solutions
from courseware.build import make_release
from courseware.course import Course
from courseware.errors import CourseError
from tests.course import ordinary
from tests.tiny import cell, graded, solution, source_cells, write_source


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


def test_barred_packages_alone_decides_the_rule_on_libraries(tiny):
    def is_blamed():
        exec(tiny.coursework.files["checks/libraries.py"], names := {})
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


@pytest.mark.parametrize(
    ("above", "title"),
    [
        ("# Sheet 1\n## The mean (2 points)\n### Hint\n## Example 2: a list", "The mean"),
        ("## Exercise 3: sorting [4 marks]\n### Background", "Exercise 3: sorting"),
        ("## Exercise 1\n## Setting up\n## Test statistics", "Test statistics"),
        ("## Lists\n**Question 2.** Reverse one.\n~~~\n# a comment\n~~~", "Question 2"),
        ("Powers of `x`\n===\n#### Your answer:", "Powers of x"),
        ("<h2 id='a'>Trees</h2>\n\n---\n### Tests", "Trees"),
    ],
)
def test_an_ordinary_question_takes_its_own_heading(tmp_path, above, title):
    cells = [cell("ask", above, "markdown")]
    for name in "ab":
        cells += [cell(name, f"{name} = 1", solution=True)]
        cells += [
            cell(f"m{name}", "### Check your answer", "markdown"),
            graded(f"t{name}", 1, name),
        ]
    write_source(tmp_path, cells)
    second = f"{title}, part 2" if title.startswith(("Exercise", "Question")) else "Question 2"
    assert [e.title for e in Course(tmp_path).coursework("tiny").exercises] == [title, second]


@pytest.mark.parametrize("way", ["examined", "ordinary"])
def test_a_notebook_in_a_subfolder_is_released_unless_it_may_hold_answers(tmp_path, way):
    write_source(tmp_path, [cell("a", "a = 1", solution=True), graded("test_a", 1, "assert a")])
    (tmp_path / "nbgrader_config.py").write_text(f"c.Build.ways = {{'tiny': '{way}'}}")
    folder = tmp_path / "source/tiny/more"
    for name, one in {
        "notes": cell("n", "print(1)"),
        "answer": cell("n", "1", solution=True),
        "delimited": cell("n", ordinary.hidden("1")),
        "misspelt": cell("n", "### BEGIN SOLUTON"),
    }.items():
        ordinary.write_notebook(folder / f"{name}.ipynb", [one])
    (folder / "torn.ipynb").write_text('{"cells": [')
    draft = Course(tmp_path).draft("tiny")
    assert draft.coursework.files == {"more/notes.ipynb": (folder / "notes.ipynb").read_bytes()}
    assert [warning.split(" is left out")[0] for warning in draft.warnings] == [
        f"source/tiny/more/{name}.ipynb" for name in ("answer", "delimited", "misspelt", "torn")
    ]


def test_only_a_file_that_is_not_ignored_changes_the_digest(tiny):
    before = tiny.coursework.marking_digest
    tiny.configure("c.CourseDirectory.ignore = ['*.key']")
    (tiny.root / "source/tiny/notes.key").write_text("private")
    assert tiny.coursework.marking_digest == before
    (tiny.root / "source/tiny/notes.txt").write_text("public")
    assert tiny.coursework.marking_digest != before


@pytest.mark.parametrize("folder", ["{root}", "{root}/lib", "{root}/..", "lib", "~", "/proc/1"])
def test_no_private_folder_can_be_made_readable(tmp_path, folder):
    ordinary.lay_out(tmp_path)
    setting = f"c.Examiner.readable_folders = [{folder.format(root=tmp_path)!r}]"
    (tmp_path / "nbgrader_config.py").write_text(setting)
    with pytest.raises(CourseError, match="readable_folders names .*(course's own|private)"):
        Course(tmp_path).limits(Course(tmp_path).coursework("week1"))
