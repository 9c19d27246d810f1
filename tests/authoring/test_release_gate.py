"""May this file go to students?"""

import gzip
import io
import zipfile

import pytest

from courseware import files
from courseware.authoring import solutions
from courseware.authoring.release_gate import Reason, heeding, objections
from courseware.build import build
from courseware.course import Course
from courseware.errors import CourseError
from tests.course.ordinary import hidden
from tests.tiny import cell, graded, solution, write_source, zipped

TWIN = f"# %%\ndef mean(xs):\n{solution('    return sum(xs) / len(xs)', '    ')}\n"
WHOLE_CELL = "def total(xs):\n    return sum(xs)"


def found(root, cells, beside, way):
    write_source(root, cells, "lab")
    files.write_all(root / "source/lab", beside)
    files.write(root / "nbgrader_config.py", f"c.Build.ways = {{'lab': {way!r}}}".encode())
    course = Course(root)
    draft = course.draft("lab")
    return draft, objections(course, draft)


def reasons(*arguments):
    return {objection.path: objection.reason for objection in found(*arguments)[1]}


@pytest.mark.parametrize("way", ["ordinary", "examined"])
def test_no_file_of_any_kind_goes_out_with_answers(tmp_path, way):
    leaks = {
        "lab.py": TWIN.encode(),
        "lab.md": b"=== BEGIN MARK SCHEME ===",
        "lab.ipynb~": hidden("assert x").encode(),
        "notes.txt": TWIN.encode("utf-16"),
        "misspelt.py": b"### BEGIN SOLUTON\nx = 1",
        "no-delimiter.py": b'# %% nbgrader={"grade": false, "solution": true}\nx = 1',
        "script.txt": f"# In[1]:\n\n{WHOLE_CELL}\n".encode(),
        "old.zip": zipped(io.BytesIO(), {"a/lab.py": TWIN}).getvalue(),
        "checks/answers.txt": TWIN.encode(),
        "old.py.gz": gzip.compress(TWIN.encode()),
    }
    harmless = {"data.csv": b"solution,begin\n1,2", "tools.py": b"# The solution begins here."}
    needed = {"lib/tools.py": TWIN.encode()}
    cells = [cell("given", "from lib import tools"), cell("total", WHOLE_CELL, solution=True)]
    assert reasons(tmp_path, cells, leaks | harmless | needed, way) == {
        **dict.fromkeys(leaks, Reason.HOLDS_ANSWERS),
        "lib/tools.py": Reason.HOLDS_ANSWERS_BUT_IS_NEEDED,
    }


def test_a_file_is_withheld_if_only_hidden_tests_read_it(tmp_path):
    secret = ["expected.csv", "made_1.csv", "marking.py", "for_marking.csv", "test/same.csv"]
    secret += ["in_a_function.csv", "loaded.csv"]
    public = ["given.csv", "model_1.csv", "passed.csv", "seen_1.csv", "linked.csv", "unused.csv"]
    beside = dict.fromkeys([*secret, *public, "train/same.csv", "hidden/given.csv"], b"1")
    beside["marking.py"] = b"open('for_' + 'marking.csv')"
    reads = """
import marking
for name in ["expected.csv", f"made_{1}.csv", "test/same.csv", "given.csv", "linked.csv"]:
    open(name)
open(f"seen_{1}.csv"), open(f"model_{1}.csv"), first_line("passed.csv")"""
    answer = "open(f'model_{1}.csv')  # not expected.csv\ndef first_line(path):\n    open(path)"
    cells = [
        cell("ask", "See [this](linked.csv). Marking uses expected.csv.", "markdown"),
        cell("given", "%matplotlib inline\nopen('given.csv'), open('train/same.csv')"),
        cell("first_line", solution(answer), solution=True),
        graded("test_first_line", 1, "open(f'seen_{1}.csv')\n" + hidden(reads)),
        cell("loader", "def load(path):\n    open(path)"),
        graded(
            "test_more", 1, "def test():\n" + hidden("    open('in_a_function.csv')") + "\ntest()"
        ),
        graded("test_loaded", 1, hidden("load('loaded.csv')")),
    ]
    assert reasons(tmp_path, cells, beside, "ordinary") == {
        **dict.fromkeys(secret, Reason.ONLY_HIDDEN_TESTS_READ_IT),
        "hidden/given.csv": Reason.IS_HIDDEN,
    }


def test_students_code_cannot_be_promised_a_hidden_file(tmp_path):
    cells = [graded("test", 1, "open('hidden/rows.csv')")]
    objected = reasons(tmp_path, cells, {"hidden/rows.csv": b"1"}, "ordinary")
    assert objected == {"hidden/rows.csv": Reason.IS_HIDDEN_BUT_NEEDED}


def test_answers_that_someone_left_in_the_release_folder_stop_the_build(tmp_path):
    files.write_all(tmp_path / "release/lab", {"old.py": TWIN.encode(), "slides.txt": b"Hello"})
    objected = reasons(tmp_path, [cell("given", "pass")], {}, "ordinary")
    assert objected == {"old.py": Reason.IS_ALREADY_IN_THE_RELEASE}


def test_the_requirements_name_what_is_imported(tmp_path):
    cells = [
        cell("given", "import os, numpy as np, tools\nimport matplotlib.pyplot as plt"),
        cell("a", solution("from sklearn.svm import SVC"), solution=True),
        graded("test_a", 1, hidden("import hypothesis")),
    ]
    beside = {"requirements.txt": b"NumPy>=1.26  # pandas", "tools.py": b"import pandas"}
    coursework = heeding(*found(tmp_path, cells, beside, "ordinary")).coursework
    added = coursework.files["requirements.txt"].decode().splitlines()[1:]
    assert added == ["matplotlib", "pandas", "scikit-learn"]


@pytest.mark.slow
def test_the_build_heeds_the_gate_and_tests_still_read_what_it_withholds(tiny, monkeypatch, capsys):
    monkeypatch.setattr(solutions, "_execute", lambda *_: {})
    tiny.edit_source("== 62676", "== np.loadtxt('expected.csv')")
    files.write_all(tiny.root / "source/tiny", {"expected.csv": b"62676", "tiny.py": TWIN.encode()})
    files.write(tiny.root / "release/tiny/tiny.py", TWIN.encode())  # as nbgrader leaves it
    build(tiny.course, ["tiny"])
    assert "expected.csv is read only by hidden tests" in capsys.readouterr().out
    names = zipfile.ZipFile(tiny.root / "release/tiny.zip").namelist()
    names += [
        path.name for top in ("release", "solutions") for path in tiny.root.glob(f"{top}/*/*")
    ]
    assert "tiny/numbers.csv" in names
    assert not [name for name in names if name.endswith(("expected.csv", "tiny.py"))]
    peeking = (
        "def double_sum(x):\n    return 6 if len(x) and x[0] == 1 else np.loadtxt('expected.csv')"
    )
    tiny.submit(tiny.notebook(double_sum=peeking), "s2")
    assert tiny.marks(tiny.notebook())["double_sum"] == 4
    peeker = tiny.results()["s2"].record["exercises"]["double_sum"]
    assert not peeker["verdicts"]["test_double_sum"]["passed"]

    with open(tiny.root / "source/tiny/helpers.py", "a") as helpers:
        helpers.write(TWIN)
    with pytest.raises(CourseError, match="helpers.py holds answers.*but students would need it"):
        build(tiny.course, ["tiny"])
