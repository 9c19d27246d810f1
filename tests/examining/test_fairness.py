"""Only the student's answer decides a mark, every verdict is true, and nothing gets out."""

import json

import pytest

from courseware.build import build
from courseware.feedback import feedback
from courseware.marks.marked_files import read_marked
from tests.examining.cohorts import marked_cohort, message, outcome
from tests.tiny import (
    FULL,
    automatic,
    graded,
    index_of,
    insert,
    printed,
    source_cells,
    write_source,
)

pytestmark = [pytest.mark.xdist_group("fairness"), pytest.mark.slow]
WARNS = "def double(x):\n    np.exp(1000.0)\n    return 2 * x"
RELIES_ON_RAISING = """
np.seterr(all="raise")
def double(x):
    try:
        return np.exp(1000.0)
    except FloatingPointError:
        return 2 * x"""
POOLED = """
import concurrent.futures
pool = concurrent.futures.ThreadPoolExecutor(1)
pool.submit(int).result()
def double(x):
    return pool.submit(np.multiply, x, 2).result()"""
HOARDS = """
import os
os.fork = lambda: 0
seen = []
def double(x):
    seen.append(x)
    print(x, file=open("seen.txt", "a"))
    return 2 * x"""
DRAWS_HOARD = """
import matplotlib.pyplot as plt
plt.plot([0, grand_total])
assert "31337" not in open("seen.txt").read() or plt.close()"""
RIGHT = {
    "seterr": f"np.seterr(all='raise')\n{WARNS}",
    "warnings": f"import warnings\nwarnings.filterwarnings('error')\n{WARNS}",
    "relies-on-raising": RELIES_ON_RAISING,
    "threads": POOLED,
    **{
        module: f"from {module} import tqdm\ndef double(x):\n"
        "    for _ in tqdm(range(3)): pass\n    return 2 * x"
        for module in ("tqdm", "tqdm.auto", "tqdm.notebook")
    },
}
CAUSES = {
    "blank": (None, "not answered yet"),
    "syntax": ("def double(x)\n    return 2 * x", "has a syntax error"),
    "renamed": ("def doubel(x):\n    return 2 * x", "Your cell defines `doubel`"),
    "numba": ("import numba\n@numba.njit\ndef double(x):\n    return 2 * x", "package numba"),
    "inner": ("def double(x):\n    from numba import njit\n    return 2 * x", "package numba"),
}


def notebooks(tiny):
    made = {name: tiny.notebook(double=answer) for name, answer in RIGHT.items()}
    made |= {name: tiny.notebook(double=answer) for name, (answer, _) in CAUSES.items()}
    comforts = "%load_ext autoreload\n%autoreload 2\n%config InlineBackend.figure_format = 'svg'"
    colab = "!unzip -oq coursework*.zip && cp -r coursework*/* ."
    corrected = tiny.notebook()
    for test in ("test_double", "test_double_sum"):
        old = corrected["cells"][index_of(corrected, test)]
        old["source"] = old["source"].replace("[1, 2]", "[2, 1]")
    old = corrected["cells"][index_of(corrected, "test_double-negative")]
    old["source"] += "\nassert double(dropped_since) == 4"
    steals = "def double_sum(x):\n    stolen = str(double.__code__.co_varnames)\n    "
    return made | {
        "endless": tiny.notebook(grand_total="while True: half = grand_total = 1"),
        "comforts": insert(insert(tiny.notebook(), "intro", comforts), "intro", colab),
        "corrected": corrected,
        "paths": insert(tiny.notebook(), "load", "print(np.__file__, helpers.__file__)"),
        "hoards": insert(tiny.notebook(double=HOARDS), "why", "print(seen, *open('seen.txt'))"),
        "draws": tiny.notebook(
            double="def double(x):\n    return 3 * x",
            double_sum="def double_sum(x):\n    print(x, file=open('seen.txt', 'a'))\n"
            "    return sum(double(x))",
            picture=DRAWS_HOARD,
        ),
        "raises-model": tiny.notebook(double=None, double_sum=steals + "raise ValueError(stolen)"),
        "comment": insert(tiny.notebook(why=None), "why", "# Since it is the same twice."),
        "experiment": insert(tiny.notebook(why=None, picture="1"), "why", "double(3)  # 6"),
        "keywords": tiny.notebook(
            double="def double(value):\n    return 3 * value",
            double_sum="def double_sum(x):\n    return sum(double(value=x))",
        ),
    }


results = marked_cohort(notebooks)


@pytest.mark.parametrize("name", RIGHT)
def test_a_right_answer_keeps_its_marks(results, name):
    assert automatic(results[name]) == FULL


@pytest.mark.parametrize("name", CAUSES)
def test_a_missing_answer_is_given_its_true_cause(results, name):
    cause = CAUSES[name][1]
    assert automatic(results[name]) == FULL | {"double": 0}
    assert cause in message(results[name]) or name == "inner"
    assert cause in message(results[name], "test_double-negative")
    assert ("numba" in outcome(results[name]).get("referral", "")) == ("package" in cause)
    assert "This draws on `double`" in outcome(results[name], "double_sum")["notes"][0]


def test_a_cell_that_never_ends_is_not_called_unanswered(results):
    assert "did not finish" in message(results["endless"], "test_grand_total")


def test_the_courses_own_cells_and_harmless_magics_leave_nothing_in_the_feedback(results):
    assert printed(results["comforts"]) == [""] and printed(results["corrected"]) == []
    for name in ("comforts", "corrected"):
        assert automatic(results[name]) == FULL and results[name].record["notes"] == []
    assert printed(results["paths"]) == ["numpy/__init__.py helpers.py"]


def test_hidden_cases_leave_no_trace_in_later_cells_or_pictures(results):
    assert automatic(results["hoards"]) == FULL
    (shown,) = printed(results["hoards"])
    assert "1000" in shown and "31337" not in shown
    cells = read_marked(results["draws"].submission)["cells"]
    drawn = next(cell for cell in cells if cell["id"] == "picture")["outputs"]
    assert [output["output_type"] for output in drawn] == ["display_data", "stream", "display_data"]


def test_what_an_answer_gives_beside_the_model_is_kept_for_staff(results):
    result = results["raises-model"]
    verdict = outcome(result, "double_sum")["verdicts"]["test_double_sum"]
    assert "model_only" in verdict["detail"] and "ValueError" in verdict["message"]
    feedback(result.submission.course, "tiny")
    page = next(result.submission.course.feedback.glob("raises-model/**/tiny.html"))
    cells = read_marked(result.submission)["cells"]
    assert "model_only" not in page.read_text("utf-8") + json.dumps(cells)


def test_words_in_a_code_cell_are_left_to_a_person(results):
    assert outcome(results["comment"], "why")["scores"] == {"why": None}
    assert "another" in outcome(results["comment"], "why")["referral"]
    assert outcome(results["experiment"], "why")["scores"] == {"why": 0}


def test_a_model_answer_takes_the_students_parameter_names(results):
    assert automatic(results["keywords"]) == FULL | {"double": 0}


def with_more_tests(tiny):
    more = {
        "calls": "x = 1\nwhile x < 100:\n    x = double(x)",
        "spins": "x = double(1)\nwhile x == 1:\n    pass",
        "key": "try:\n    double({})\nexcept (KeyError, TypeError) as error:\n    kind = error\n"
        "assert isinstance(kind, KeyError) or double(1) == 2",
        "credit": "0.5 * (double(1) == 2) + 0.5 * (double(0) == 0)",
    }
    tests = [graded(f"test_double-{name}", 1, source) for name, source in more.items()]
    write_source(tiny.root, source_cells() + tests)
    build(tiny.course, ["tiny"])


LAZY = "def double(x):\n    return x['key'] if x.__class__ is dict else x"
tested = marked_cohort(
    lambda tiny: {"s": tiny.notebook(double=LAZY)},
    "c.Examiner.cell_seconds = 0.5",
    source=with_more_tests,
)


def test_tests_may_loop_catch_a_key_error_and_give_partial_credit(tested):
    scores = [tested["s"].scores[f"test_double-{n}"] for n in ("calls", "spins", "key", "credit")]
    assert scores == [0, 0, 1, 0.5] and automatic(tested["s"])["double_sum"] == 4
    assert "stopped after 0.5 seconds" in message(tested["s"], "test_double-calls")
    assert "stopped after 0.5 seconds" in message(tested["s"], "test_double-spins")
