"""Reviewing an ordinary assignment: two notebooks, a task, and a test that follows no answer."""

import json

import pytest

from courseware.course import Course
from courseware.mark import mark
from courseware.marks.definition import define
from courseware.marks.gradebook import open_gradebook
from courseware.marks.results import State, Tick, cohort
from tests import tiny
from tests.course import ordinary
from tests.reviewing.conftest import team_of


@pytest.mark.slow
def test_an_ordinary_assignment_is_reviewed_and_can_gain_a_notebook(tmp_path):
    def build():
        with open_gradebook(course := Course(tmp_path)) as gradebook:
            define(gradebook, [course.coursework("week1")])

    def result():
        course = Course(tmp_path)
        return next(cohort(course, course.coursework("week1")))

    ordinary.lay_out(tmp_path)
    source = tmp_path / "source/week1/part2.ipynb"
    source.write_text(
        source.read_text().replace("Secret scheme", r"- **3:** Deep.\n- **1:** Neat.")
    )
    (tmp_path / "nbgrader_config.py").write_text(
        "c.Review.show_items = True\nc.Examiner.allow_unconfined = True\n"
        "c.Build.ways = {'week1': 'ordinary'}"
    )
    build()
    work = {path.name: json.loads(path.read_text()) for path in source.parent.iterdir()}
    work["part 1.ipynb"]["cells"][-1]["source"] = "It is the centre."
    tiny.insert(work["part2.ipynb"], "essay", "My exploration.", "markdown")
    work["part2.ipynb"]["cells"].insert(0, tiny.cell("top", "By Annabel", "markdown"))
    ordinary.submit(tmp_path, "s1", work)
    mark(Course(tmp_path), "week1")

    with team_of(Course(tmp_path), "week1") as (lecturer, first, _):
        essay, why = first.open("part2/essay"), first.open("part 1/why")
        assert "My exploration." in essay["page"] and "count" in essay["page"]
        assert "Annabel" not in essay["page"] + why["page"]
        assert first.save(essay, [1], "part2/essay") == 200
        assert first.save(why, [], "part 1/why", adjustment=2) == 200
        assert lecturer.decide("s1", "part 1/cell-t0", mark=0.5, comment="Edited.") == 200
    before = result()
    assert (before.state, before.total) == (State.COMPLETE, 10.5)
    assert before.ticks == {"part2/essay": [Tick("Deep.", 3, True), Tick("Neat.", 1, False)]}
    assert before.comments == {"part 1/cell-t0": "Edited."}

    extra = [tiny.cell("more", "Yes.", "markdown", solution=True, grade=True, points=1)]
    ordinary.write_notebook(tmp_path / "source/week1/a start.ipynb", extra)
    build()
    mark(Course(tmp_path), "week1")
    assert (result().total, result().ticks, result().matters) == (10.5, before.ticks, [])
