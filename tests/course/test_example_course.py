"""nbgrader's own example course, as its installed package has it, marked both ways."""

import json
import shutil

import pytest
from nbgrader.api import Gradebook

from courseware import files
from courseware.build import build
from courseware.course import Course
from courseware.course.autotests import Autotests
from courseware.mark import mark
from courseware.marks.results import cohort
from tests.course import ordinary, stock

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("example-course")]
NAMES, STUDENTS = ["ps1", "ps1_autotest"], ["bitdiddle", "hacker"]


def cells_in(folder):
    found = {path: data for path, data in files.read_all(folder).items() if "zip" not in path}
    return {p: json.loads(data)["cells"] if "ipynb" in p else data for p, data in found.items()}


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    """A term that nbgrader has marked and a person has begun on, which we then take over."""
    root = tmp_path_factory.mktemp("example")
    for folder in ("source", "submitted"):
        shutil.copytree(stock.EXAMPLE / folder, root / folder)
    shutil.copy(stock.EXAMPLE / "autotests.yml", root)
    (root / "nbgrader_config.py").write_text("c.IncludeHeaderFooter.header = 'source/header.ipynb'")
    stock.run(root, *NAMES)
    for student in STUDENTS:  # the example has none for AUTOTEST, so the same answers are used
        sent = cells_in(root / "submitted" / student / "ps1")
        cells = [cell for name in ("problem1.ipynb", "problem2.ipynb") for cell in sent[name]]
        tagged = [(cell["metadata"].get("nbgrader", {}), cell["source"]) for cell in cells]
        answers = {tags["grade_id"]: source for tags, source in tagged if tags.get("solution")}
        ordinary.submit(root, student, ordinary.answered(root, answers, NAMES[1]), NAMES[1])
        (root / "submitted" / student / "ps1/submission_secret.txt").write_text("0a1b")
    stock.run(root, *(f"{name}/{student}" for name in NAMES for student in STUDENTS))
    theirs = {name: stock.marks(root, name) for name in NAMES}, cells_in(root / "release")
    with Gradebook(f"sqlite:///{root / 'gradebook.db'}") as book:
        for name in NAMES:  # so that a mark that we failed to write cannot pass for ours
            for notebook in book.find_assignment(name).notebooks:
                for grade in (grade for one in notebook.submissions for grade in one.grades):
                    grade.auto_score = -1
        grade = book.find_grade("part-a", "problem2", "ps1", "hacker")
        grade.manual_score, grade.needs_manual_grade = 0.5, False
        book.find_comment("part-a", "problem2", "ps1", "hacker").manual_comment = "Say how."
        book.db.commit()
    assert mark(Course(root), "ps1")  # with no build of ours
    ordinary.spare_solutions(root, NAMES[1])
    build(Course(root))
    assert all(mark(Course(root), name) for name in NAMES)
    return root, *theirs


@pytest.mark.parametrize("name", NAMES)
def test_the_marks_are_nbgraders_cell_for_cell(example, name):
    root, theirs, _ = example
    assert stock.marks(root, name) == theirs[name]
    assert {0, 1, None} <= {score for one in theirs[name].values() for score in one.values()}


def test_the_release_is_nbgraders(example):
    root, _, release = example
    assert cells_in(root / "release") == release


def test_a_persons_marks_are_kept(example):
    course = Course(example[0])
    result = list(cohort(course, course.coursework("ps1")))[1]
    assert (result.total, result.comments) == (3.5, {"problem2/part-a": "Say how."})
    assert "problem2/part-a" not in result.awaiting and "problem2/part-b" in result.awaiting
    assert not result.submission.job().own_files.keys() & {"timestamp.txt", "submission_secret.txt"}


def test_a_name_in_the_header_is_not_taken_for_an_added_cell(example):
    cells = cells_in(example[0] / "autograded/hacker/ps1")["problem1.ipynb"]
    own = str([cell["source"] for cell in cells if cell["metadata"].get("own")])
    assert "Alyssa" in str(cells) and "Alyssa" not in own and "hypotenuse(10)" in own


def test_autotests_are_written_out_once_but_again_when_an_answer_changes(example, monkeypatch):
    runs = []
    monkeypatch.setattr(Autotests, "_run", lambda self, notebook, shown, _: runs.append(shown))
    tests = Course(example[0]).coursework("ps1_autotest").exercises[0].tests
    assert "assert str(squares(2))" in tests[0].source and not runs
    path = example[0] / "source/ps1_autotest/problem1.ipynb"
    text = path.read_text()
    path.write_text(text.replace("sum(squares(n))", "sum(squares(n)) + 1"))
    Course(example[0]).coursework("ps1_autotest")
    path.write_text(text)
    assert runs == ["source/ps1_autotest/problem1.ipynb"]
