"""What the checks say in a student's own IPython, where cells are run and changed in any order."""

import json
import re
import sys
import textwrap
import zipfile

import pytest
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

import checks
from checks import diagnoses, saved
from tests.tiny import ROOT, cell, graded

IMPORTS = "import checks\nimport numpy as np"
RIGHT = "def double(x):\n    return 2 * x"
STUB = 'def {}(x):\n    """Twice x."""\n    raise NotImplementedError()'
USES_HELP = "def double(x):\n    return add(x)"
CHECK = """import checks
@checks.criterion("{0}")
def _test(check):
    check.call({0}, np.array([1, 2])).equals([2, 4])"""
CHECK_DOUBLE = CHECK.format("double")
CHECK_TOTAL = "@checks.criterion('total')\ndef _test(check):\n    check.value('total', total)"


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Run cells, and return what the last one showed."""
    checks.OUTCOMES.clear()
    monkeypatch.setattr(checks, "_names_used", {})
    monkeypatch.setattr(saved, "FOLDER", tmp_path)
    monkeypatch.delenv("JPY_SESSION_NAME", raising=False)
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])  # IPython replaces it
    config = Config({"HistoryManager": {"enabled": False}})
    shell = InteractiveShell(ipython_dir=str(tmp_path), config=config)

    def run(*cells):
        for source in cells:
            capsys.readouterr()
            shell.run_cell(source, store_history=True)
        return capsys.readouterr().out

    return run


@pytest.mark.parametrize(
    ("cells", "verdict"),
    [
        ([STUB.format("double")], diagnoses.NOT_ANSWERED),
        (["def double(x)\n    return 2 * x"], "has a syntax error"),
        ([STUB.format("double"), "def double(x):\n    y = x\n  return y"], "has a syntax error"),
        (["def Double(x):\n    return 2 * x"], "but `Double` is"),
        (["def twice(x):\n    return 2 * x"], "`double` is not defined. Run the cell"),
        ([STUB.format("add"), USES_HELP], "It calls `add`, which is not answered yet"),
        ([CHECK.format("add"), USES_HELP], "It calls `add`, an earlier exercise"),
        (["def add(x):\n    return x", CHECK.format("add"), USES_HELP], "`add`, whose own check"),
        (
            ["def double(x):\n    y = 2 * x\n    raise NotImplementedError()"],
            diagnoses.LEFTOVER_RAISE,
        ),
        (["def double(x):\n    2 * x"], diagnoses.RETURNED_NONE),
        (["def double(x):\n    return print(2 * x)"], diagnoses.RETURN_GAVE_NONE),
        (["def double(x):\n    return x[7]"], "Your line: return x[7]"),
    ],
)
def test_the_verdict_on_a_function_is_true(run, cells, verdict):
    shown = run(IMPORTS, *cells, CHECK_DOUBLE)
    assert verdict in shown and "Traceback" not in shown
    assert (diagnoses.NOT_ANSWERED in shown) == (verdict == diagnoses.NOT_ANSWERED)


@pytest.mark.parametrize(
    ("answer", "verdict"),
    [
        ("# Compute total.\nraise NotImplementedError()", diagnoses.NOT_ANSWERED),
        ("raise NotImplementedError()\ntotal = 1", diagnoses.LEFTOVER_RAISE),
        ("total = 1 / 0", "stopped before"),
        ("total = 1 / 0\nraise NotImplementedError()", "stopped before"),
        ("total = (1", "has a syntax error"),
    ],
)
def test_the_verdict_on_a_missing_result_is_true(run, answer, verdict):
    assert verdict in run(IMPORTS, answer, CHECK_TOTAL)


def test_an_earlier_exercise_is_not_blamed_for_another_kind_of_fault(run):
    large = CHECK.format("add").replace('("add")', '("add", "large scores")')
    assert "`add`" not in run(IMPORTS, "def add(x):\n    return x", large, USES_HELP, CHECK_DOUBLE)


def test_a_check_after_a_restart_says_what_to_do(run):
    assert "Run All Above" in run(CHECK_DOUBLE)


@pytest.mark.parametrize("broken", ["def double(x)\n    return x", "def add(x):\n    break"])
def test_a_syntax_error_is_named_and_the_old_function_is_not_judged(run, broken):
    add = "def add(x):\n    return 2 * x"
    assert "has a syntax error" in run(IMPORTS, add, USES_HELP, broken, CHECK_DOUBLE)
    assert "✓" in run(f"%%capture\n{add}\n{USES_HELP}", CHECK_DOUBLE)


def test_an_old_result_is_not_judged_after_a_syntax_error(run):
    assert "has a syntax error" in run(IMPORTS, "total = 1", "total = (2", CHECK_TOTAL)
    assert "✓" in run("def train():\n    global total\n    total = 2\ntrain()", CHECK_TOTAL)


@pytest.mark.parametrize(
    ("body", "hint", "line"),
    [
        ("return x^2", diagnoses.CARET, "return x^2"),
        ("return (x / 2) ^ 2", diagnoses.CARET, "return (x / 2) ^ 2"),
        ("return 1.5 ^ 2", diagnoses.CARET, "return 1.5 ^ 2"),
        ("return add(x)", diagnoses.CARET, "return x ^ 2 * 1"),
        ("y = []\nfor v in x:\n  y += [2 * v]\n  return y", diagnoses.RETURN_IN_LOOP, "return y"),
        ("while x[0]:\n  if x[1]: return x\n  else: return -x", diagnoses.RETURN_IN_LOOP, "else:"),
        ("for v in x:\n  if v > 1: return x", diagnoses.WRONG_VALUES, ""),
        ("for v in x:\n  if v < 2: continue\n  return x", diagnoses.WRONG_VALUES, ""),
        ("return x ^ x[::-1]", diagnoses.WRONG_VALUES, ""),
    ],
)
def test_a_slip_in_the_code_is_named(run, body, hint, line):
    answer = "def double(x):\n" + textwrap.indent(body, "  ")
    shown = run(IMPORTS, "def add(x):\n  return x ^ 2 * 1", answer, CHECK_DOUBLE)
    assert hint in shown and (f"Your line: {line}" in shown) == bool(line)


def test_a_slip_in_an_earlier_exercise_is_left_to_it(run):
    shown = run(
        IMPORTS, "def add(x):\n  return x ^ 2", CHECK.format("add"), USES_HELP, CHECK_DOUBLE
    )
    assert diagnoses.CARET not in shown and "`add`, whose own check" in shown


def test_an_answers_own_name_error_under_a_plain_assert(run):
    check = "@checks.criterion('double')\ndef _test(check):\n    assert double(1) == 2"
    shown = run(IMPORTS, "def double(x):\n    return scale * x", check)
    assert "name 'scale' is not defined" in shown and "Your line: return scale * x" in shown


def test_a_coursework_without_numpy_is_not_told_of_a_restart(run):
    assert "Run All Above" not in run("import checks", "x = 1", CHECK_TOTAL)


@pytest.mark.parametrize(
    ("cells", "said"),
    [
        ([RIGHT, "total = 1"], "drawn"),
        ([STUB.format("double"), "total = 1"], "finish and run Exercise 1 (`double`)."),
        ([RIGHT], "finish and run Exercise 3 (`total`)."),
        ([], "finish and run Exercise 1 (`double`) and Exercise 3 (`total`)."),
        ([USES_HELP, "total = 1", CHECK_DOUBLE], "Exercise 1 (`double`), whose checks fail"),
        ([RIGHT, "total = None"], "could not be drawn from Exercise 1 (`double`) and Exercise 3"),
    ],
)
def test_a_picture_that_needs_unfinished_work_says_so_in_one_line(run, cells, said):
    picture = "with checks.needs(double=1, total=3):\n    print('drawn', double(total))"
    shown = run(IMPORTS, *cells, picture)
    assert said in shown and shown.count("\n") == 1


def save(folder, *code):
    cells = [
        *(cell("own", source) for source in code[:-1]),
        cell("ask", "### Exercise 1: doubling (2.5 marks)", "markdown", locked=True),
        cell("double", code[-1], solution=True),
        graded("test_double", 2.5, CHECK_DOUBLE),
        cell("ask-why", "### Exercise 2: why? (1 mark)", "markdown", locked=True),
        cell("why", "Because.", "markdown", solution=True, grade=True, points=1),
    ]
    (folder / "work.ipynb").write_text(json.dumps({"cells": cells}))


def test_the_summary_lists_the_notebooks_exercises(run, tmp_path):
    save(tmp_path, RIGHT)
    (tmp_path / "broken.ipynb").write_text("{")
    assert "1 of 1 not run yet" in run(IMPORTS, RIGHT, "checks.summary()")
    shown = " ".join(run(CHECK_DOUBLE, "checks.summary()").split())
    assert "✓ Exercise 1: doubling passed when last run • Exercise 2: why? marked by a" in shown
    assert "see that you have done it" in shown and "`checks.last_step()`" in shown


SCALE, ADD = "%pwd\nscale = 2", "def add(x):\n    return scale * x"
UNMARKED = "@checks.criterion('double', 'more', marked=False)\ndef _test(check): check.fail('No.')"


@pytest.mark.parametrize(
    ("later", "in_file", "passes"),
    [
        (USES_HELP, [SCALE, ADD, USES_HELP], True),
        ("x = 1", [SCALE, ADD, USES_HELP + "  # tidied"], True),
        ("def x():\n    return 'only named like a parameter'", [SCALE, ADD, USES_HELP], True),
        ("def double(x):\n    return x", [SCALE, ADD, USES_HELP], False),
        ("def double(x)\n    return x", [SCALE, ADD, USES_HELP], False),
        ("def add(x):\n    return x", [SCALE, ADD, USES_HELP], False),
        ("scale = 3", [SCALE, ADD, USES_HELP], False),
        (UNMARKED, [SCALE, ADD, USES_HELP], False),
        ("x = 1", [SCALE, ADD, "def double(x):\n    return x"], False),
        ("x = 1", [SCALE, ADD, STUB.format("double")], False),
        ("x = 1", [SCALE, USES_HELP], False),
        ("x = 1", ["scale = 3", ADD, USES_HELP], False),
    ],
)
def test_the_summary_never_passes_code_that_has_changed(run, tmp_path, later, in_file, passes):
    save(tmp_path, *in_file)
    run(IMPORTS, SCALE, ADD, USES_HELP, CHECK_DOUBLE, later)
    assert ("✓" in run("checks.summary()")) == passes


def test_without_the_notebooks_file_the_summary_lists_what_was_run(run):
    shown = run(IMPORTS, RIGHT, CHECK_DOUBLE, "checks.summary()")
    assert "lists only checks run" in shown and "✓ double  passed" in shown


def test_the_cell_for_colab_takes_several_zips_and_spares_notebooks(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "coursework9.ipynb").write_text("mine")
    for archive, name in [("9", "9"), ("9 (1)", "9"), ("10", "10")]:
        with zipfile.ZipFile(f"coursework{archive}.zip", "w") as made:
            for path in ("checks/libraries.py", f"data/{name}.csv", f"coursework{name}.ipynb"):
                made.writestr(f"coursework{name}/{path}", "theirs")
    notes = (ROOT / "source" / "START-HERE.md").read_text(encoding="utf-8")
    exec(re.search(r"(?s)```python\n(.*?)```", notes)[1], {})
    assert all(
        (tmp_path / path).exists() for path in ("checks/libraries.py", "data/9.csv", "data/10.csv")
    )
    assert (tmp_path / "coursework9.ipynb").read_text() == "mine"
