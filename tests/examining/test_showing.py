"""What a marker and a student see of the work, and of an ordinary course that will not build."""

import base64
import sqlite3

import pytest

from courseware import files
from courseware.build import build
from courseware.course import Course
from courseware.errors import CourseError
from courseware.feedback import feedback
from courseware.mark import mark
from courseware.marks.migration import _regroup
from tests.course import ordinary, stock
from tests.tiny import cell, graded, write_source

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("showing")]
PICTURE = b"\x89PNG\r\n\x1a\n"
RICH = """from IPython.display import HTML, Markdown, Math, display
import pandas as pd
display(HTML("<b>bold</b><script>alert(1)</script>"), Markdown("*slanted*"), Math(r"\\alpha"))
pd.DataFrame({"a": [1, 2]}).style.highlight_max(color="gold")"""
UNIT = "import unittest\nprint('Did you divide?')\nunittest.TestCase().assertEqual(mean([1, 3]), 2)"
NOTEBOOKS = {
    "part1": [
        cell("mean", "def mean(xs):\n    return sum(xs) / len(xs)", solution=True),
        graded("unit", 1, UNIT),
        cell("centre", "centre = mean([2, 4])", solution=True),
        graded("knocked", 2, "assert centre == 3"),
        graded("late", 1, "assert mean([5]) == 5"),
        cell("rich", "1", solution=True, grade=True, points=1),
        cell("slow", "2", solution=True, grade=True, points=1),
        cell("sketch", "Words.", "markdown", solution=True, grade=True, points=1),
    ],
    "part2": [
        cell("again", "%run part1.ipynb", locked=True),
        cell("twice", "twice = 2 * mean([1])", solution=True),
        graded("run", 1, "assert twice == 2"),
    ],
}


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    root = tmp_path_factory.mktemp("showing")
    for name, cells in NOTEBOOKS.items():
        ordinary.write_notebook(root / f"source/week1/{name}.ipynb", cells)
    (root / "nbgrader_config.py").write_text(
        "c.Execute.timeout = 3\nc.Examiner.allow_unconfined = True"
    )
    build(Course(root))
    right = {one["id"]: one["source"] for cells in NOTEBOOKS.values() for one in cells}
    ordinary.submit(root, "right", ordinary.answered(root, right))
    edits = {"mean": "def mean(xs):\n    return sum(xs)", "rich": RICH, "slow": "while True: pass"}
    sent = ordinary.answered(root, right | edits | {"sketch": "![](images/my%20sketch.png)"})
    saved = {"output_type": "stream", "name": "stdout", "text": "trained at home"}
    next(one for one in sent["part1.ipynb"]["cells"] if one["id"] == "slow")["outputs"] = [saved]
    del sent["part2.ipynb"]
    ordinary.submit(root, "wrong", sent | {"images/my sketch.png": PICTURE})
    return Course(root)


@pytest.fixture(scope="module")
def page(course):
    mark(course, "week1")
    feedback(course, "week1")
    return next(course.feedback.glob("wrong/**/week1.html")).read_text()


def test_rich_output_is_shown_and_can_run_nothing(page):
    assert "<b>bold</b>" in page and "<em>slanted</em>" in page and "<mi>α</mi>" in page
    assert "background-color:gold" in page.replace(": ", ":")
    assert "<script" not in page and "object&gt;" not in page


def test_a_picture_that_an_answer_names_is_shown(page):
    assert base64.b64encode(PICTURE).decode() in page


def test_a_cell_that_runs_out_of_time_shows_what_was_saved(page):
    assert "output that the student saved with it.\ntrained at home" in page


def test_a_unittest_failure_has_its_line_values_and_the_authors_hint(page):
    assert "assertEqual(mean([1, 3]), 2)" in page and "where mean([1, 3]) is 4" in page
    assert "Printed:   Did you divide?" in page


def test_a_notebook_that_runs_another_is_marked(course, page):
    assert stock.marks(course.root, "week1")["right"]["part2/run"] == 1


def test_mark_says_what_early_slips_cost_and_what_gives_it_back(course, page, capsys):
    mark(course, "week1")
    said = capsys.readouterr().out
    assert "cost 1 student 2 marks" in said and 'c.Build.ways = {"week1": "examined"}' in said
    assert "This fails only because of" in page and "only because of an earlier answer" in page


def test_a_stored_test_moves_to_the_answer_that_it_reads(course):
    def outcome(*tests):
        return {"scores": dict.fromkeys(tests, 1), "verdicts": {t: {"passed": True} for t in tests}}

    stored = {
        "part1/mean": outcome("part1/unit"),
        "part1/centre": outcome("part1/knocked", "part1/late"),
    }
    _regroup({"exercises": stored}, course.coursework("week1"))
    assert stored["part1/mean"] == outcome("part1/unit", "part1/late")
    assert stored["part1/centre"] == outcome("part1/knocked")


def test_a_gradebook_of_an_older_nbgrader_is_named(tmp_path):
    ordinary.lay_out(tmp_path)
    with sqlite3.connect(tmp_path / "gradebook.db") as database:
        database.execute("CREATE TABLE notebook (id TEXT)")
    with pytest.raises(CourseError, match="older nbgrader. Run `nbgrader db upgrade`"):
        Course(tmp_path)


@pytest.mark.parametrize(
    ("line", "dropped", "cause"),
    [
        ("nothing", "", "raised NameError.*Correct the model"),
        ("x", "dispatch", "no entry 'dispatch'"),
    ],
)
def test_what_stops_autotest_is_named_with_the_way_on(tmp_path, line, dropped, cause):
    write_source(
        tmp_path, [cell("x", "x = 1", solution=True), graded("t", 1, f"### AUTOTEST {line}")]
    )
    templates = (stock.EXAMPLE / "autotests.yml").read_text()
    (tmp_path / "autotests.yml").write_text(
        templates.replace(dropped, "other") if dropped else templates
    )
    with pytest.raises(CourseError, match=f"AUTOTEST made no test.*{cause}"):
        Course(tmp_path).draft("tiny")


def test_a_test_that_needs_the_kernel_and_a_withheld_file_stops_the_build(tmp_path):
    test = ordinary.hidden("rows = list(open('hidden/rows.txt'))\nassert fresh(rows) is not rows")
    write_source(tmp_path, [cell("a", "fresh = list", solution=True), graded("t", 1, test)])
    files.write(tmp_path / "source/tiny/hidden/rows.txt", b"1")
    ordinary.spare_solutions(tmp_path, "tiny")
    with pytest.raises(CourseError, match="t cannot run outside: it compares identity. It reads a"):
        build(Course(tmp_path))
