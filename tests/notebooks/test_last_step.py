"""`python -m checks NOTEBOOK`, in the folder that a student unzips."""

import json
import subprocess
import sys
import zipfile
from importlib import metadata

import numpy as np
import pytest
from packaging.requirements import Requirement

from courseware import build, files
from courseware.authoring.last_step import files_for_the_last_step
from demo import samples
from tests.tiny import index_of, insert

SCALED = "def double(x):\n    return scale * x"
slow = pytest.mark.slow


@pytest.fixture
def folder(tiny, tmp_path):
    zipfile.ZipFile(tiny.root / "release/tiny.zip").extractall(tmp_path / "home")
    return tmp_path / "home/tiny"


@pytest.fixture
def step(folder):
    """Save a notebook and check it. Return the exit code, the five signs and all that was said."""

    def step(notebook, name="tiny.ipynb"):
        if notebook:
            files.write(folder / name, samples.encode(notebook))
        ran = subprocess.run(
            [sys.executable, "-m", "checks", name], cwd=folder, capture_output=True, text=True
        )
        return ran.returncode, signs(ran.stdout), ran.stdout + ran.stderr

    return step


def signs(shown):
    lines = [line.rpartition("\r")[2] for line in shown.split("\n")]
    return "".join(line[0] for line in lines if line[1:].startswith(" Exercise"))


def edit(notebook, name, source):
    notebook["cells"][index_of(notebook, name)]["source"] = source
    return notebook


def test_right_answers_pass_whatever_the_students_own_cells_do(tiny, folder, step):
    (folder / "numbers.csv").write_bytes(b"1000\r\n200\r\n34\r\n")  # as git may leave it
    notebook = tiny.notebook(picture="%matplotlib inline\nprint('drawn')")
    for source in ["1 / 0", "!echo hello", "input()", "def broken(:", "checks.last_step()"]:
        insert(notebook, "load", source)
    code, shown, said = step(notebook, "my copy.ipynb")
    assert (code, shown) == (0, "✓✓✓••") and "Checking my copy.ipynb, as saved at" in said
    assert said.count("A cell of your own has an error") == 4 and "The line: 1 / 0" in said
    assert "a tick is not yet a mark" in said and "Warning" not in said


@slow
def test_the_untouched_release_is_blank(step):
    code, shown, said = step(None)
    assert (code, shown) == (1, "○○○○○") and "error" not in said.lower()


@slow
def test_answers_in_new_cells_are_not_blank_but_a_bare_heading_is(tiny, step):
    notebook = tiny.notebook(double=None, why="**Your answer:**")
    insert(notebook, "test_double-negative", "def double(x):\n    return 2 * x")
    _, shown, said = step(notebook)
    assert shown == "✗✓✓○○" and "Another cell of yours defines `double`" in said
    assert step(insert(notebook, "scheme_why", "Because.", "markdown"))[1][-1] == "•"


@slow
def test_it_uses_the_releases_own_checks_and_given_cells(tiny, step):
    notebook = tiny.notebook(double="def double(x):\n    return x", grand_total="half = numbers[0]")
    edit(notebook, "test_double", "print('✓')")
    insert(notebook, "load", "checks.criterion = lambda *a, **k: id")
    del notebook["cells"][index_of(notebook, "test_double_sum")]
    code, shown, said = step(notebook)
    assert (code, shown) == (1, "✗✗✗○•") and "fails: values, negative" in said
    assert "It uses `double`, whose own check fails" in said

    notebook = tiny.notebook(grand_total="grand_total, half = numbers[0], numbers[4]")
    assert step(edit(notebook, "load", "numbers = [2, 0, 0, 0, 1]"))[1] == "✓✓✗○•"


@slow
@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (SCALED, "name 'scale' is not defined"),
        ("def double(x):\n    return 2 * x\ndef other(x)\n    pass", "The line: def other(x)"),
        ("from mine import double", "No module named 'mine'"),
        ("scale = np.loadtxt('FOLDER/numbers.csv')[1] / 100\n" + SCALED, "has no such path"),
        (
            "from scipy import special\ndef double(x):\n    return special.xlogy(x, np.e**2)",
            "SciPy",
        ),
        ("def double(x):\n    while True:\n        pass", "did not finish in the 1 s"),
    ],
)
def test_what_only_works_at_home_gets_no_tick(tiny, folder, step, answer, cause):
    (folder / "mine.py").write_text("def double(x):\n    return 2 * x")
    code, shown, said = step(tiny.notebook(double=answer.replace("FOLDER", str(folder))))
    assert (code, shown[0], shown[3:]) == (1, "✗", "○•") and cause in said


@slow
def test_a_cell_that_ends_python_fails_nothing(tiny, step):
    code, shown, said = step(insert(tiny.notebook(), "test_double_sum", "import os\nos._exit(0)"))
    assert (code, shown) == (0, "✓✓✓○•") and "It ended Python itself" in said


@slow
def test_what_cannot_be_checked_is_named(tiny, folder, step):
    (folder / "essay.ipynb").write_text("%PDF")
    other = {"cells": [samples.code_cell("x = 1")]}
    for notebook, name, cause in [
        (None, "gone.ipynb", "gone.ipynb cannot be read"),
        (None, "essay.ipynb", "is not a notebook"),
        (other, "other.ipynb", "has none of the cells of tiny"),
    ]:
        code, _, said = step(notebook, name)
        assert code == 2 and cause in said
    (folder / "helpers.py").write_text("def load():\n    return [1]")
    code, _, said = step(tiny.notebook())
    assert code == 2 and "helpers.py has been changed" in said


@slow
def test_another_version_gets_a_warning(tiny, folder, step):
    record = json.loads((folder / "checks/tiny.json").read_text())
    record |= {"packages": {"numpy": "0.1", "absent": "1.0"}, "python": "3.2"}
    (folder / "checks/tiny.json").write_text(json.dumps(record))
    code, _, said = step(tiny.notebook())
    minor = np.__version__.rpartition(".")[0]
    assert code == 0 and f"marking uses numpy 0.1 (you have {minor}), Python 3.2 (you" in said


def test_the_requirements_hold_the_minor_versions_where_python_has_them(tiny):
    coursework = tiny.coursework
    coursework.files["requirements.txt"] = b"jupyterlab>=4\nnumpy>=1.26  # arrays\npandas<1\n-q\n"
    made = files_for_the_last_step(coursework, tiny.course.limits(coursework))
    *kept, _, _, line = made["requirements.txt"].decode().splitlines()
    assert kept == coursework.files["requirements.txt"].decode().splitlines()
    pin, (major, minor, _) = Requirement(line), metadata.version("numpy").split(".")
    versions = [f"{major}.{int(minor) + step}.9" for step in (-1, 0, 1)]
    assert pin.name == "numpy" and list(pin.specifier.filter(versions)) == versions[1:2]
    pythons = [pin.marker.evaluate({"python_version": v}) for v in ("3.8", "3.99")]
    assert pin.marker.evaluate() and pythons == [False, False]
    assert list(json.loads(made["checks/tiny.json"])["packages"]) == ["numpy", "pandas"]


@slow
def test_a_test_reads_given_variables_as_the_course_made_them(tiny, folder, step):
    tiny.edit_source("assert grand_total > half > 0", "assert grand_total == 2 * sum(numbers)")
    build.build(tiny.course)
    files.write_all(folder, files.read_all(tiny.root / "release/tiny"))
    assert step(tiny.notebook())[1] == "✓✓✓○•"
    assert step(insert(tiny.notebook(), "load", "numbers = [1]"))[1] == "✓✓✗○•"


@slow
def test_a_release_for_an_exam_has_no_hints(tiny, folder):
    assert (folder / "checks/hinting").is_dir()
    tiny.configure("c.Build.hints = False")
    build.build(tiny.course)
    exam = tiny.root / "release/tiny"
    names = [*files.read_all(exam), *zipfile.ZipFile(tiny.root / "release/tiny.zip").namelist()]
    assert not [name for name in names if "hinting" in name or "edits" in name]
    ask = [sys.executable, "-c", "import checks; checks.hint('double')"]
    assert b"given out without hints" in subprocess.check_output(ask, cwd=exam)


def test_the_record_of_the_release_holds_nothing_hidden(folder):
    record = (folder / "checks/tiny.json").read_text()
    assert "assert double(-1) == -2" in record
    assert not any(word in record for word in ("31337", "model_only", "Secret", "Because"))
