import json
from dataclasses import replace

import pytest

from courseware import cli, files
from courseware.authoring import solutions
from courseware.authoring.generated import in_the_way, rewrite
from courseware.build import build
from courseware.course import Course
from courseware.errors import CourseError
from courseware.marks.results import State, cohort
from courseware.model.coursework import Way
from tests.course import ordinary, stock
from tests.tiny import FULL, automatic, cell, graded, source_cells, write_source, zipped

pytestmark = pytest.mark.slow


@pytest.fixture
def unrun_solutions(built, monkeypatch):
    """Running them starts Jupyter, for nothing in a test that never looks at their outputs."""
    monkeypatch.setattr(solutions, "_execute", lambda *_: {})


def generated(tiny):
    return [files.read_all(tiny.root / name) for name in ("release", "solutions")]


def rebuild(tiny, cells=None):
    if cells:
        write_source(tiny.root, cells)
    build(tiny.course, ["tiny"])


def test_a_rebuild_changes_nothing_and_matches_plain_nbgrader(tiny):
    tiny.configure("c.CourseDirectory.ignore = ['*.key']")
    tiny.mark(tiny.notebook())
    tiny.enter(why=3)
    (tiny.root / "source/tiny/notes.key").write_text("Never released, so it changes no mark.")
    for folder in ("release", "solutions"):
        files.write(tiny.root / folder / "tiny/talk/slides.txt", b"The lecturer's own.")
    before, path = generated(tiny), tiny.root / "release/tiny/tiny.ipynb"
    rebuild(tiny)
    assert generated(tiny) == before
    assert (tiny.results()["s1"].total, tiny.results()["s1"].state) == (15, State.COMPLETE)
    ours = json.loads(path.read_bytes())["cells"]
    path.unlink()
    stock.run(tiny.root, "tiny")
    assert json.loads(path.read_bytes())["cells"] == ours


def test_a_failed_build_names_every_problem_and_changes_nothing(tiny):
    before = generated(tiny), (tiny.root / "gradebook.db").read_bytes()
    tiny.edit_source("62676", "62677")
    tiny.edit_source("print('illustrated')", "shown = 1 / 0")
    tiny.edit_source("=== END SOLUTION", "")
    tiny.edit_source("MARK SCHEME", "MARKS")
    write_source(tiny.root, source_cells(), "cw+1")
    ordinary.write_notebook(tiny.root / "source/r/a.ipynb", [], {"language": "R", "name": "ir"})
    cells = [cell("a", "a = 1 +", solution=True), graded("t", 1, "a"), graded("u", 1, "1 / 0")]
    cells.append(graded("v", 1, ordinary.hidden("pass").replace("HIDDEN", "HIDEN")))
    write_source(tiny.root, cells, "plain")
    with pytest.raises(CourseError, match="because of 11 problems") as error:
        build(tiny.course, ["tiny", "cw+1", "r", "plain"])
    for complaint in [
        "cell test_double_sum fails with the model answers",
        "cell show fails in the solutions: ZeroDivisionError",
        "cell show is not run in marking",
        "cell why is not valid: no end solution",
        "cell scheme_why has a misspelt delimiter: `=== BEGIN MARKS ===`",
        "Rename source/cw+1",
        "source/r/a.ipynb is in R, and courseware can run only Python",
        "In plain, cell a fails with the model answers:\nSyntaxError",
        "In plain, cell t fails",
        "In plain, cell u fails",
        "In plain, cell v has a misspelt delimiter",
        "run `courseware build --allow-failing`",
    ]:
        assert complaint in str(error.value)
    assert (generated(tiny), (tiny.root / "gradebook.db").read_bytes()) == before


def test_the_first_build_settles_the_policy(tiny, unrun_solutions, capsys):
    def way():
        return tiny.course.coursework("new").way

    cells = [cell("triple", "triple = 3", solution=True), graded("t", 1, "assert triple is not id")]
    write_source(tiny.root, cells, "new")
    tiny.configure("c.Examiner.slip_share = 0.5")
    build(tiny.course, ["new"])
    said = capsys.readouterr().out
    assert "new is ordinary" in said and "c.Examiner.slip_share does nothing for new" in said
    assert "0 of its 1 test can run outside" in said and "t: it compares identity" in said

    write_source(tiny.root, [cell("imports", "import checks"), *cells], "new")
    assert way() is Way.ORDINARY
    tiny.configure("c.Build.ways = {'new': 'examined'}")
    build(tiny.course, ["new"])
    tiny.configure("c.Build.ways = {}")
    assert way() is Way.EXAMINED


def test_a_build_waits_for_marking_to_end(tiny):
    with tiny.course.lock(), pytest.raises(CourseError, match="`courseware mark` is running"):
        rebuild(tiny)


def test_an_existing_course_works_in_an_oddly_named_folder(tmp_path, monkeypatch):
    root = tmp_path / "ml [2026] ML%20course what?"
    ordinary.lay_out(root)
    ordinary.spare_solutions(root)
    monkeypatch.chdir(root)
    assert cli.main(["build"]) == 0
    sent = ordinary.answered(root)
    zipped(root / "all.zip", {f"A B_7_assignsubmission_file_{k}": v for k, v in sent.items()})
    for words in [
        "collect week1 all.zip",
        "mark week1 --allow-unconfined",
        "feedback week1",
        "report week1",
        "explain week1 moodle-7",
        "export week1",
    ]:
        assert cli.main(words.split()) == 0, words
    course = Course(root)
    assert [result.total for result in cohort(course, course.coursework("week1"))] == [6]
    page = (root / "feedback/moodle-7/week1/week1.html").read_text()
    assert "centre" in page and "31337" not in page and "Secret scheme" not in page
    assert list(tmp_path.iterdir()) == [root]
    assert list(files.read_all(root / "solutions")) == ["week1/mine.txt"]


def test_a_test_that_cannot_fail_is_refused(tiny, unrun_solutions):
    with pytest.raises(CourseError, match="test_double-free passes with no answer"):
        rebuild(tiny, [*source_cells(), graded("test_double-free", 1, "assert True")])


def test_a_corrected_test_updates_totals_and_keeps_a_persons_work(tiny, unrun_solutions, capsys):
    tiny.submit(tiny.notebook(), "s2")
    tiny.mark(tiny.notebook(double="def double(x):\n    return 2 * x if np.ndim(x) or x else 1"))
    tiny.enter(why=4, comment="Good.")
    cells = source_cells()
    cells.insert(8, graded("test_double-zero", 2, "assert double(0) == 0"))
    write_source(tiny.root, cells)
    with pytest.raises(CourseError, match="has changed. Run `courseware build`"):
        tiny.mark()
    rebuild(tiny)
    assert tiny.results()["s1"].state is State.STALE
    capsys.readouterr()
    result = tiny.mark()
    assert (automatic(result), result.total, result.state) == (FULL, 16, State.COMPLETE)
    assert result.comments == {"why": "Good."}
    assert "Totals that changed:\n  s2: 12 to 14\n\n" in capsys.readouterr().out

    rebuild(tiny, source_cells())
    assert tiny.mark().total == 16 and tiny.results()["s2"].total == 12
    with pytest.raises(CourseError, match="Cell why has gone.*a person has marked it"):
        rebuild(tiny, source_cells()[:-2])
    write_source(tiny.root, source_cells())
    assert tiny.results()["s1"].total == 16


def test_a_failing_test_can_be_allowed_and_is_left_to_a_person(tiny, unrun_solutions):
    tiny.edit_source("62676", "62677")
    assert cli.main(["build", "tiny", "--allow-failing"]) == 0
    coursework = tiny.coursework
    assert coursework.failing_tests == {"test_double_sum"}
    assert (
        coursework.marking_digest != replace(coursework, failing_tests=frozenset()).marking_digest
    )
    assert "test_double_sum" in tiny.mark(tiny.notebook()).awaiting


def test_only_what_an_earlier_build_made_is_removed(tmp_path):
    last = {"a.ipynb": b'"language_info"', "old/data": b"1", "edited": b"1", "kept": b"1"}
    worked = last | {"a.ipynb": b"{}", "edited": b"2", "mine": b"2", "b.ipynb": b'"language_info"'}
    files.write_all(tmp_path, worked)
    new = dict.fromkeys(["kept", "mine", "b.ipynb"], b"3")
    assert in_the_way(tmp_path, new, last) == ["b.ipynb", "mine"]
    assert rewrite(tmp_path, {"kept": b"3"}, last) == ["b.ipynb", "edited", "mine"]
    assert not (tmp_path / "old").exists() and (tmp_path / "kept").read_bytes() == b"3"


def test_changed_prose_needs_no_marking_but_changed_data_does(tiny, unrun_solutions):
    tiny.mark(tiny.notebook())
    rebuild(tiny, [cell("more", "More words.", "markdown"), *source_cells()])
    assert tiny.results()["s1"].state is State.AWAITING
    (tiny.root / "source/tiny/numbers.csv").write_text("1234\n0\n")
    rebuild(tiny)
    assert tiny.results()["s1"].state is State.STALE
    assert (tiny.root / "solutions/tiny/numbers.csv").read_text() == "1234\n0\n"
