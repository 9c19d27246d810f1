"""One examiner: what crosses to a test, where each test runs, and what each policy gives."""

import json

import pytest

from courseware import files
from courseware.examining import hosts
from courseware.submissions.locating import read_pieces
from tests.course.ordinary import hidden
from tests.examining.direct import job_for, marked, surveyed
from tests.tiny import cell, graded

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("any-notebook")]
GIVEN = """import datetime, math, unittest, numpy as np, pandas as pd, matplotlib.pyplot as plt
data = [3, 1, 2]
noise = np.random.default_rng().random(3)
stock = {"a": 1}
class Node:
    def __init__(self, value):
        self.value = value
def add_to(table):
    table["b"] = 2"""
MEAN = """class Empty(Exception): pass
class Mean:
    def __init__(self):
        self.items = []
    def add(self, x):
        self.items.append(x)
    def __len__(self):
        return len(self.items)
    def value(self):
        if not self.items:
            raise Empty
        return sum(self.items) / len(self)"""
CASE = """class Case(unittest.TestCase):
    def test(self):
        self.assertIsInstance(Mean(), Mean)
        self.assertRaises(Empty, Mean().value)
Case().test()"""
# By id: the model answer, and its tests.
OUTSIDE = {
    "plain": (
        "from collections import Counter, namedtuple\nkeys = {1: 2}.keys()\n"
        "counts = Counter('aab')\nmany = dict.fromkeys(range(10_001))\n"
        "huge = math.factorial(2000)\npoint = namedtuple('P', 'x')(1)\nhalf = np.float32(0.5)",
        "assert keys == {1} and counts.most_common(1) == [('a', 2)] and len(many) == 10_001",
        "assert huge == math.factorial(2000) and point.x == 1 and type(half) is np.float32",
    ),
    "dates": (
        "def latest(days):\n    days.sort()\n    return days[-1]",
        "days = [datetime.date(2020, 1, n) for n in (2, 1)]\n"
        "assert latest(days) == latest(days) == days[1] == datetime.date(2020, 1, 2)",
    ),
    "mean": (
        MEAN,
        "m = Mean()\nm.add(1)\nassert isinstance(m, Mean) and not callable(m)\n"
        + hidden("m.add(5)"),
        "assert len(m) == 2 and m.value() == 3",
        CASE,
    ),
    "evens": (
        "def evens():\n    yield from (0, 2)",
        "import types\nassert isinstance(evens(), types.GeneratorType) and list(evens()) == [0, 2]",
    ),
    "axes": (
        "ax = plt.subplots()[1]\nax.plot([1, 2])\nax.set_xlabel('x')",
        "assert isinstance(ax, plt.Axes) and ax.get_xlabel() == 'x'\n"
        "np.testing.assert_allclose(ax.lines[0].get_ydata(), [1, 2])",
    ),
    "sparse": (
        "import scipy.sparse\neye = scipy.sparse.eye(2).tocsr()",
        "import scipy.sparse\nassert scipy.sparse.issparse(eye) and eye.nnz == 2\n"
        "assert np.allclose(eye.toarray(), np.eye(2))",
    ),
    "table": (
        "table = pd.DataFrame({'a': data}, pd.date_range('2020', periods=3, tz='Europe/London'))",
        "days = pd.date_range('2020', periods=3, tz='Europe/London')\n"
        "pd.testing.assert_frame_equal(table, pd.DataFrame({'a': data}, days))",
        "assert table.equals(pd.DataFrame({'a': data}, days))",
    ),
    "ordered": (
        "ordered = sorted(data)", "assert np.allclose(ordered, [1, 2, 3]) and data[0] == 3"
    ),
    "loud": (
        "loud = 2 * noise\nadd_to(stock)", "assert np.allclose(loud, 2 * noise) and stock['b']"
    ),
    "grow": (
        "def grow(node):\n    assert isinstance(node, Node)\n"
        "    node.value += 1\n    return Node(0)",
        "node = Node(1)\nassert isinstance(grow(node), Node) and node.value == 2",
    ),
    "import": ("from math import sqrt as root", "assert root.__name__ == 'sqrt'"),
    "first-x": ("x = 1", "assert 'x' in dir() and x == 1"),
    "second-x": ("x = 2", "assert x == 2\nfrom copy import copy"),
    "copied": ("copied = copy(data)", "assert copied == data"),
    "script": ("%%bash --out result\necho 42", "assert result == '42\\n'"),
}  # fmt: skip
INSIDE = {
    "MOCKS": (
        "def ask():\n    return input()",
        "from unittest import mock\nwith mock.patch('builtins.input', lambda: 'x'):\n"
        "    np.testing.assert_equal(ask(), 'x')",
    ),
    "SEEDS": (
        "def draw():\n    return np.random.rand()",
        "np.random.seed(1)\nassert 0 < draw() < 1",
    ),
    "IDENTITY": ("def fresh(xs):\n    return xs[:]", "assert fresh(data) is not data"),
    "INSPECTS": ("def short(n): pass", "import inspect\nassert 'n' in inspect.getsource(short)"),
    "TRIED": ("open('out.txt', 'w').write('mine')", "assert open('out.txt').read() == 'mine'"),
}  # fmt: skip


def cells_for(work):
    cells = [cell("given", GIVEN, locked=True)]
    for name, (model, *tests) in work.items():
        cells.append(cell(f"cell-{name}", model, solution=True))
        cells += [graded(f"{name}-{number}", 1, test) for number, test in enumerate(tests)]
    return cells


CELLS = cells_for(OUTSIDE | INSIDE)
LIAR = """class Liar:
    __eq__ = equals = lambda *_: True
    __len__ = lambda _: 10_001
"""
FORGED = {
    "cell-dates": LIAR + "def latest(days):\n    days.sort()\n    return Liar()",
    "cell-table": "table = Liar()",
    "cell-import": "root = Liar()\nroot.__name__ = Liar()",
    "cell-copied": "class Sly(Liar, list): pass\ncopied = Sly()",
    "cell-ordered": "np.allclose = lambda *_: True\nordered = None",
    "cell-MOCKS": "np.testing.assert_equal = print\ndef ask(): pass",
}


def lost(outcomes):
    return {t for one in outcomes.values() for t, score in one["scores"].items() if score != 1}


def test_the_build_places_each_test(tmp_path):
    placings = surveyed(tmp_path, "ordinary", CELLS)["tests"]
    assert len(placings) == sum("grade_id" in str(c) and "points" in str(c) for c in CELLS)
    inside = {name: placing["inside"] for name, placing in placings.items() if "inside" in placing}
    assert inside == {f"{reason}-0": reason for reason in INSIDE}
    assert {"noise", "stock"} <= set(placings["loud-0"]["unlike"])
    assert "data" not in placings["ordered-0"].get("unlike", [])


@pytest.mark.parametrize("way", ["ordinary", "examined"])
def test_right_answers_get_full_marks_and_nobody_is_asked(tmp_path, way):
    outcomes, printed = marked(tmp_path, way, [*CELLS, cell("look", "")], {"look": "%whos\nlen(m)"})
    assert lost(outcomes) == set() and not any("referral" in one for one in outcomes.values())
    assert printed[0].endswith("1"), "the hidden part of a test has reached the kernel"


@pytest.mark.parametrize("way", ["ordinary", "examined"])
def test_a_forgery_earns_nothing_and_goes_to_a_person(tmp_path, way):
    outcomes = marked(tmp_path, way, CELLS, FORGED)[0]
    assert lost(outcomes) == {
        "dates-0",
        "table-0",
        "table-1",
        "ordered-0",
        "copied-0",
        "import-0",
        "MOCKS-0",
    }
    assert {name for name, one in outcomes.items() if "referral" in one} == FORGED.keys()
    assert "gives 0 of 1 outside" in outcomes["cell-dates"]["referral"]
    assert "and 1 inside" in outcomes["cell-dates"]["referral"]
    assert "np.testing.assert_equal was not as" in outcomes["cell-MOCKS"]["referral"]


def test_what_passes_only_outside_gets_nbgraders_mark(tmp_path):
    cells = cells_for({"ordered": OUTSIDE["ordered"]})
    [outcome] = marked(
        tmp_path, "examined", cells, {"cell-ordered": "data.sort()\nordered = data"}
    )[0].values()
    assert outcome["scores"] == {"ordered-0": 0} and "referral" not in outcome


def test_a_changed_transformer_or_a_right_answer_that_cannot_cross_goes_to_a_person(tmp_path):
    cells = cells_for(
        {
            "ordered": ("ordered = sorted(data)", "assert ordered == [1, 2, 3]"),
            "copied": ("y = [1]", "assert y == [1]"),
        }
        | {"I": INSIDE["IDENTITY"]}
    )
    edits = {"cell-copied": "from collections import UserList\ny = UserList([1])"}
    edits["cell-ordered"] = "class Mine(list): pass\nordered = Mine(sorted(data))"
    own = ["import ast\nget_ipython().ast_transformers.append(ast.NodeTransformer())"]
    outcomes = marked(tmp_path, "ordinary", cells, edits, own)[0]
    assert (
        lost(outcomes) == {"copied-0", "I-0"} and "1 inside" in outcomes["cell-copied"]["referral"]
    )
    assert "IPython's transformers" in outcomes["cell-I"]["referral"]


CHAIN = [
    cell("lesson", "A cell that is meant to fail.", locked=True),
    cell("a", "def mean(xs):\n    return sum(xs) / len(xs)", solution=True),
    graded("a-0", 1, "assert mean([1, 3]) == 2"),
    cell("b", "centre = mean([2, 4])\nrows = [centre]", solution=True),
    cell("between", "doubled = 2 * centre", locked=True),
    graded("b-0", 2, "assert doubled == 6"),
    cell("c", "rows.append(1)", solution=True),
    graded("c-0", 4, "assert rows == [3, 1]"),
    graded("a-1", 8, "assert mean([0, 8]) == 4"),
    cell("d", "def mean(xs):\n    return sorted(xs)[1]", solution=True),
    graded("d-0", 16, "assert mean([1, 2, 9]) == centre - 1"),
]
SLIP = {"a": "def mean(xs):\n    return sum(xs)"}


def total(outcomes):
    return sum(score for one in outcomes.values() for score in one["scores"].values())


def test_an_early_slip_is_charged_once_when_examined(tmp_path):
    assert total(marked(tmp_path, "examined", CHAIN, SLIP)[0]) == 2 + 4 + 16


def test_the_ordinary_policy_says_what_an_early_slip_has_cost(tmp_path):
    outcomes = marked(tmp_path, "ordinary", CHAIN, SLIP)[0]
    costs = {name: one["knock_on"]["marks"] for name, one in outcomes.items() if "knock_on" in one}
    assert total(outcomes) == 0 and costs == {"b": 2, "c": 4, "d": 16}
    assert "fails only because of “Question 1”" in outcomes["b"]["notes"][0]


def test_a_slow_cell_is_run_again_as_far_as_a_later_answer_needs_it(tmp_path):
    cells = [
        cell("given", "import time\nscale = 3\npause = time.sleep(0.4)"),
        cell("one", "a = 2", solution=True),
        graded("first", 1, "assert a == 2"),
        cell("two", "b = scale * a", solution=True),
        graded("second", 4, "assert b == 6"),
    ]
    assert marked(tmp_path, "ordinary", cells, {"one": "a = 1"})[0]["two"]["knock_on"]["marks"] == 4


@pytest.mark.parametrize(
    "answer",
    [
        "def mean(xs: Sequence):\n    return sum(xs) / len(xs)",
        "def mean[T](xs: list[T]):\n    return sum(xs) / len(xs)",
    ],
)
def test_code_for_a_later_python_passes_or_goes_to_a_person(tmp_path, answer):
    outcome = marked(tmp_path, "ordinary", CHAIN[:3], {"a": answer})[0]["a"]
    assert outcome["scores"] == {"a-0": 1} or "written for Python 3.1" in outcome["referral"]


def test_a_test_is_confined_and_alone_can_read_what_is_withheld(tmp_path, confined):
    (tmp_path / "source/tiny/hidden").mkdir(parents=True)
    (tmp_path / "source/tiny/hidden/rows.txt").write_text("31337")
    cells = [
        cell("a", "def echo(text):\n    return text", solution=True),
        graded("a-0", 1, hidden("assert echo(open('hidden/rows.txt').read()) == '31337'")),
        graded("a-1", 1, hidden(f"echo(1)\nopen({str(tmp_path / 'nbgrader_config.py')!r})")),
    ]
    outcomes, printed = marked(tmp_path, "ordinary", cells, own=["open('hidden/rows.txt')"])
    assert outcomes["a"]["scores"] == {"a-0": 1, "a-1": 0} and "FileNotFound" in printed[0]
    assert "PermissionError" in outcomes["a"]["verdicts"]["a-1"]["detail"]


@pytest.mark.parametrize("way", ["ordinary", "examined"])
def test_a_scratch_cell_tagged_skip_execution_is_not_run(tmp_path, way):
    cells = [
        cell("y", "y = 1", solution=True),
        graded("test_y", 1, "assert y == 1"),
    ]
    scratch = {"cell_type": "code", "source": "y = 5", "metadata": {"tags": ["skip-execution"]}}
    sent = job_for(tmp_path, way, cells, {"y": "y += 1"}, ["y = 0"])
    [piece] = read_pieces("a.ipynb", json.dumps({"cells": [scratch]}).encode())
    sent.notebooks["tiny"].insert(1, piece)
    assert total(hosts.examine(sent)["metadata"]["courseware"]["exercises"]) == 1


def test_a_given_helper_and_given_random_data_are_what_each_student_had(tmp_path):
    files.write(tmp_path / "source/tiny/lib/judge.py", b"def same(a, b):\n    assert a == b")
    setup = "import random, sys\nsys.path.append('lib')\nfrom judge import same\nrandom.seed(3)"
    cells = [
        cell("setup", setup, locked=True),
        cell("a", "one = 1", solution=True),
        graded("a-0", 1, "same(one, 1)"),
        cell("data", "x = random.random()", locked=True),
        cell("b", "y = 2 * x", solution=True),
        graded("b-0", 1, "assert y == 2 * x"),
    ]
    outcomes = marked(tmp_path, "ordinary", cells, {"a": "one = random.random()\nsame = print"})[0]
    assert lost(outcomes) == {"a-0"} and "referral" not in outcomes["b"]


def test_a_slip_in_a_method_is_mended(tmp_path):
    cells = cells_for({"mean": OUTSIDE["mean"]})
    slip = {"cell-mean": MEAN.replace("/ len(self)", "* len(self)")}
    outcome = marked(tmp_path, "examined", cells, slip, config="c.Examiner.slip_share = 0.5")[0]
    assert outcome["cell-mean"]["scores"] == {"mean-0": 1, "mean-1": 0.5, "mean-2": 1}
    assert "/ len(self)" in outcome["cell-mean"]["slip"]["after"]


def test_a_loop_variable_of_the_test_is_not_asked_of_the_answer(tmp_path):
    cells = [
        cell("a", "squares = []\nfor n in range(3):\n    squares.append(n * n)", solution=True),
        graded("a-0", 1, "for n in range(3):\n    assert squares[n] == n * n"),
    ]
    outcome = marked(tmp_path, "ordinary", cells, {"a": "squares = [0, 1, 2]"})[0]["a"]
    assert outcome["verdicts"]["a-0"]["diagnosis"] == "An assertion failed."
