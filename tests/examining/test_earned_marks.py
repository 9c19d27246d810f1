"""Right answers keep their marks however they are written, and a lost mark has its true cause."""

from typing import get_args, get_type_hints, is_typeddict

import pytest

from courseware.build import build
from courseware.examining import version_errors
from courseware.examining.verdicts import Error
from courseware.model.record import Record
from courseware.sandbox.stand_ins import called_as
from tests.examining.cohorts import marked_cohort, message, outcome
from tests.tiny import FULL, automatic, graded, index_of, insert, source_cells, write_source

WRONG = "def double(x):\n    return 3 * x"
TRAIN = """def train():
    global grand_total, half
    grand_total = double_sum(numbers)
    half = grand_total / 2"""
UNSEEN = "def train():\n    globals().update(grand_total=double_sum(numbers), half=1234)"
CHAINED = """import pandas as pd
def double(x):
    table = pd.DataFrame({"a": np.ravel(x) * np.nan, "b": np.ravel(x) * 2})
    table["a"].fillna(table["b"], inplace=True)
    return table["a"].to_numpy()"""
CATCHES = """def double(x):
    try:
        open("/etc/passwd")
    except OSError:
        return 0
    return 2 * x"""


def returning(value, parameters="x"):
    return f"def double({parameters}):\n    return {value}"


def ticked(notebook, test="test_double"):
    cell = notebook["cells"][index_of(notebook, test)]
    cell["execution_count"] = 3
    return notebook


def notebooks(tiny):
    def passing(argument):
        return f"def double_sum(x):\n    return sum(double(x, {argument}))"

    return {
        "below": insert(tiny.notebook(grand_total=TRAIN), "why", "train()"),
        "below-wrong": insert(tiny.notebook(double=WRONG, grand_total=TRAIN), "why", "train()"),
        "below-raises": insert(tiny.notebook(grand_total=TRAIN), "why", "train(1)"),
        "unseen": insert(tiny.notebook(double=WRONG, grand_total=UNSEEN), "why", "train()"),
        "extra": tiny.notebook(
            double=returning("3 * x", "x, verbose=False"), double_sum=passing("verbose=True")
        ),
        "extra-late": tiny.notebook(
            double=returning("3 * x", "x, size=len(numbers)"), double_sum=passing("size=1")
        ),
        "extra-matters": tiny.notebook(
            double=returning("factor * x + 1", "x, factor=3"),
            double_sum="def double_sum(x):\n    return 2 * sum(double(x, 1))",
        ),
        "both-wrong": tiny.notebook(
            double=None, double_sum="def double_sum(x): return double(x)[0]"
        ),
        "numpy-1": tiny.notebook(double=returning("np.minimum(2 * np.asfarray(x), np.Inf)")),
        "removed": tiny.notebook(double=returning("x * np.array([0, 2]).ptp()")),
        "stricter": tiny.notebook(double=returning("x * float(np.array([2.0]))")),
        "chained": tiny.notebook(double=CHAINED),
        "caught": tiny.notebook(double=CATCHES),
        "refused": tiny.notebook(double=returning("open('/etc/passwd') and 2 * x")),
        "deleted": ticked(tiny.notebook(double=returning("scale * x"))),
        "hidden": ticked(tiny.notebook(double=returning("2 * x[:2]"))),
        "endless": tiny.notebook(
            double="def double(x):\n    while np.size(x) == 3: 0\n    return 2 * x",
            grand_total=None,
        ),
        "column": tiny.notebook(double=returning("np.reshape(2 * x, (-1, 1))")),
    }


def with_more_tests(tiny):
    more = {
        "plain": "@checks.criterion('double')\ndef _test(check):\n    assert double(1) == 2",
        "long": "x = np.arange(20_000.0)\nassert np.allclose(double(x), 2 * x)",
    }
    tests = [graded(f"test_double-{name}", 0, source) for name, source in more.items()]
    write_source(tiny.root, source_cells() + tests)
    build(tiny.course, ["tiny"])


results = marked_cohort(notebooks, source=with_more_tests)
pytestmark = pytest.mark.xdist_group("earned-marks")


def verdict(result, test="test_double"):
    return outcome(result)["verdicts"][test]


@pytest.mark.slow
def test_a_result_may_be_set_from_a_cell_further_down(results):
    assert automatic(results["below"]) == FULL
    assert "(TypeError)" in message(results["below-raises"], "test_grand_total")
    for name in ("below-wrong", "unseen"):
        assert automatic(results[name]) == FULL | {"double": 0}


@pytest.mark.slow
def test_a_parameter_of_the_students_own_is_not_charged_again(results):
    assert automatic(results["extra"]) == automatic(results["extra-late"]) == FULL | {"double": 0}
    assert "charged again" in outcome(results["extra-matters"], "double_sum")["referral"]


@pytest.mark.slow
def test_a_failure_after_follow_through_says_what_to_mend_first(results):
    second = outcome(results["both-wrong"], "double_sum")
    assert second["stand_ins"] == ["double"] and "referral" not in second
    assert "a right version" in second["notes"][0] and "Mend `double` first" in second["notes"][0]


@pytest.mark.slow
def test_code_for_an_allowed_version_keeps_its_marks_or_goes_to_a_person(results):
    assert automatic(results["numpy-1"]) == FULL
    assert "`ptp` is in earlier versions of NumPy" in message(results["removed"])
    for name, library in {"removed": "NumPy", "stricter": "NumPy", "chained": "pandas"}.items():
        assert results[name].record["versions"][library] in outcome(results[name])["referral"]
        assert "test_double" in results[name].awaiting


@pytest.mark.slow
def test_a_mark_lost_after_a_refusal_goes_to_a_person(results, confined):
    assert verdict(results["refused"])["kind"] == "refused"
    for name in ("refused", "caught"):
        assert "/etc/passwd" in outcome(results[name])["referral"]
        assert "referral" not in outcome(results[name], "double_sum")


@pytest.mark.slow
def test_a_test_that_passed_at_home_says_so_with_the_cause(results):
    (note,) = outcome(results["deleted"])["notes"]
    assert "as you saved it" in note and "`scale` is not defined anywhere" in note
    assert "on a hidden case" in outcome(results["hidden"])["notes"][0]
    assert "notes" not in outcome(results["column"])


@pytest.mark.slow
@pytest.mark.parametrize("test", ["test_double", "test_double-negative", "test_double-plain"])
def test_a_name_error_inside_an_answer_is_called_one(results, test):
    found = verdict(results["deleted"], test)
    assert found["kind"] == "raised" and "NameError" in found["diagnosis"]
    assert "Your line: return scale * x" in found["message"]


@pytest.mark.slow
def test_an_answer_that_never_ends_has_its_failing_call(results):
    found = verdict(results["endless"])
    assert found["kind"] == "ran out of time" and found["call"]
    assert "Called:   double(np.array([31337, 5, 6]))" in found["message"]


@pytest.mark.slow
def test_a_shape_that_makes_a_test_run_out_of_memory_fails_only_that_test(results):
    assert "Check its shape" in message(results["column"], "test_double-long")
    assert automatic(results["column"]) == FULL | {"double": 1}


@pytest.mark.parametrize(
    ("own", "call", "drops"),
    [
        (lambda a, b, c=0: 0, lambda f: f(1, 2), False),
        (lambda x, y, z=0: 0, lambda f: f(y=2, x=1), False),
        (lambda a, b=2, c=0: 0, lambda f: f(1), False),
        (lambda a, b, c=0, log=None: 0, lambda f: f(1, 2, log=None), False),
        (lambda a, b, c=0, log=None: 0, lambda f: f(1, 2, 3, "yes"), True),
        (lambda a, log=None, b=0, c=0: 0, lambda f: f(1, "yes", 2), True),
        (lambda x, y, *, log=None, c=0: 0, lambda f: f(1, y=2, log=1), True),
        (lambda a, b, **more: 0, lambda f: f(1, 2, c=3, log=1), False),
        (None, lambda f: f(1, 2), False),
    ],
)
def test_a_stand_in_is_called_as_the_students_function_would_be(own, call, drops):
    dropped = []
    assert call(called_as(own, lambda a, b, c=3: (a, b, c), lambda: dropped.append(1))) == (1, 2, 3)
    assert bool(dropped) == drops


@pytest.mark.parametrize(
    ("code", "is_of_versions"),
    [
        ("np.in1d([1], [1])", True),
        ("np.string_", True),
        ("from numpy import msort", True),
        ("np.array([1], copy=False)", True),
        ("pd.DataFrame().applymap(str)", True),
        ("pd.DataFrame().fillna(method='ffill')", True),
        ("np.float", False),
        ("np.summ", False),
        ("pd.DataFrame().append", False),
        ("np.array([[1], 2])", False),
    ],
)
def test_only_what_an_allowed_version_accepts_is_put_down_to_versions(code, is_of_versions):
    with pytest.raises((AttributeError, ImportError, TypeError, ValueError)) as raised:
        exec(f"import numpy as np, pandas as pd\n{code}")
    assert (
        bool(version_errors.cause(Error(raised.typename, str(raised.value), ""))) == is_of_versions
    )


def strays(value, kind):
    """The keys within a value that its type does not have."""
    if is_typeddict(kind):
        hints = get_type_hints(kind)
        known = (strays(value[key], hints[key]) for key in value.keys() & hints)
        return (value.keys() - hints).union(*known)
    items = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return set().union(*(strays(item, get_args(kind)[-1]) for item in items))


@pytest.mark.slow
def test_every_key_of_a_record_is_in_its_type(results):
    assert not set().union(*(strays(result.record, Record) for result in results.values()))
    assert strays({"exercises": {"double": {"attempts": [{"odd": 1}]}}}, Record) == {"odd"}
