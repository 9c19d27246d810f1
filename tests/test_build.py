import json
import subprocess

import pytest

from courseware import files
from courseware.build import build
from courseware.errors import CourseError
from courseware.marks.results import State
from tests.tiny import FULL, automatic, cell, graded, source_cells, write_source


def generated(tiny):
    return [files.read_all(tiny.root / name) for name in ("release", "solutions")]


def rebuild(tiny, cells=None):
    if cells:
        write_source(tiny.root, cells)
    build(tiny.course, ["tiny"])


def test_a_rebuild_changes_nothing_and_matches_plain_nbgrader(tiny, command):
    tiny.mark(tiny.notebook())
    tiny.enter(why=3)
    before, path = generated(tiny), tiny.root / "release/tiny/tiny.ipynb"
    rebuild(tiny)
    assert generated(tiny) == before
    assert (tiny.results()["s1"].total, tiny.results()["s1"].state) == (15, State.COMPLETE)
    ours = json.loads(path.read_bytes())["cells"]
    subprocess.run([command("nbgrader"), "generate_assignment", "tiny", "--force"], check=True)
    assert json.loads(path.read_bytes())["cells"] == ours


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ("62676", "62677", "cell test_double_sum fails with the model answers"),
        ("2 * x", "2 * z", "cell test_double fails"),
        ("print('illustrated')", "1 / 0", "cell show fails in the solutions: ZeroDivisionError"),
        ("print('illustrated')", "shown = 1", "cell show is not run in marking"),
        ("HIDDEN TESTS", "HIDDEN TEST", "cell test_double has a misspelt marker"),
        ("test_double_sum", "test_sum", "cell test_sum is not named test_ID"),
        ("END SOLUTION", "", "is not valid: no end solution"),
    ],
)
def test_a_failed_build_names_the_cell_and_changes_nothing(tiny, old, new, complaint):
    before = generated(tiny), (tiny.root / "gradebook.db").read_bytes()
    tiny.edit_source(old, new)
    with pytest.raises(CourseError, match=complaint):
        rebuild(tiny)
    assert (generated(tiny), (tiny.root / "gradebook.db").read_bytes()) == before


def test_a_test_that_cannot_fail_is_refused(tiny):
    with pytest.raises(CourseError, match="test_double-free passes with no answer"):
        rebuild(tiny, [*source_cells(), graded("test_double-free", 1, "assert True")])


def test_a_corrected_test_updates_totals_and_keeps_a_persons_work(tiny, capsys):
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


def test_changed_prose_needs_no_marking_but_changed_data_does(tiny):
    tiny.mark(tiny.notebook())
    rebuild(tiny, [cell("more", "More words.", "markdown"), *source_cells()])
    assert tiny.results()["s1"].state is State.AWAITING
    (tiny.root / "source/tiny/numbers.csv").write_text("1234\n0\n")
    rebuild(tiny)
    assert tiny.results()["s1"].state is State.STALE
