"""The messages that students see, tested with tiny broken answers named after their faults."""

import check_hints as hints
import check_rules
import checks
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from IPython.core.interactiveshell import InteractiveShell

X = np.array([[1, 2, 7], [3, 5, 4], [9, 6, 2], [8, 1, 3]])


def shares(x):
    return x / x.sum(axis=1, keepdims=True)


def failure(function, expected, *arguments, hidden=False):
    def test(check):
        if hidden:
            check.hide()
        check.call(function, *arguments).equals(expected)

    with pytest.raises(checks.CheckFailed) as caught:
        checks.criterion("f")(test)
    return caught.value


def unanswered(x):
    raise NotImplementedError


def in_place(x):
    x *= 1 + (x[0, 0] == 1)
    return shares(x)


def integer_buffer(x):
    result = np.zeros_like(x)
    result[:] = x / 2
    return result


def integer_buffer_then_more(x):
    return integer_buffer(x) + 0.25


@pytest.mark.parametrize(
    ("function", "expected", "hint"),
    [
        (unanswered, X, hints.NOT_ANSWERED),
        (lambda x: None, X, hints.RETURNED_NONE),
        (lambda x: [[1], [1, 2]], X, hints.NOT_NUMBERS),
        (lambda x: "1", 1, hints.NOT_NUMBERS),
        (lambda x: x.T, X, hints.TRANSPOSED),
        (lambda x: x[:3].T, X[:3], hints.TRANSPOSED),
        (lambda x: x[:, :1], X[:, 0], hints.EXTRA_AXIS),
        (lambda x: x[:2], X, hints.WRONG_SHAPE),
        (lambda x: x[1:, 0], X[:, 0], hints.FIRST_MISSING),
        (lambda x: x.max(axis=0), X.max(axis=1), hints.WRONG_AXIS),
        (lambda x: x / x.sum(axis=0), shares(X), hints.WRONG_AXIS),
        (lambda x: x.sum(axis=0), X.mean(axis=0), hints.SUM_FOR_MEAN),
        (lambda x: shares(x).max(axis=1).mean(), shares(X).max(axis=1).sum(), hints.MEAN_FOR_SUM),
        (lambda x: 1.7 * x, X, hints.CONSTANT_FACTOR),
        (lambda x: -x, X, hints.WRONG_SIGN),
        (lambda x: 60, 0.6, hints.PERCENTAGE),
        (lambda x: 0.4, 0.6, hints.ONE_MINUS),
        (lambda x: np.exp(1000.0 * x), X, hints.NOT_FINITE),
        (integer_buffer, X / 2, hints.TRUNCATED),
        (integer_buffer_then_more, X / 2 + 0.25, hints.ONLY_FLOATS),
        (in_place, shares(X), hints.CHANGED_ARGUMENT),
        # These fit a pattern only by chance, so must get no hint.
        (lambda x: 0.9, 0.3, hints.WRONG_VALUES),
        (lambda x: 4, 1, hints.WRONG_VALUES),
        (lambda x: [2, 0, 2], [1, 0, 1], hints.WRONG_VALUES),
        (lambda x: 0 * x, shares(X) / 2, hints.WRONG_VALUES),
    ],
)
def test_each_fault_gets_its_own_hint(function, expected, hint):
    assert failure(function, expected, X).diagnosis == hint


@settings(derandomize=True, database=None, deadline=None)
@given(st.integers(0, 2**31), st.integers(1, 5), st.integers(1, 5))
def test_unrelated_numbers_get_no_hint(seed, rows, columns):
    got, expected, argument = np.random.RandomState(seed).randn(3, rows, columns)
    assert hints.diagnose(got, expected, [argument]) == hints.WRONG_VALUES


@pytest.mark.parametrize(
    ("value", "expected"),
    [((1, 0), [1, 0]), ([True, False], [1.0, 0]), (np.array([[2.0]]), 2), (1000.001, 1000)],
)
def test_harmless_differences_pass(value, expected):
    assert hints.diagnose(value, expected) is None


def test_the_tolerance_is_the_stated_one():
    assert hints.diagnose(1 + 1.9e-6, 1) is None and hints.diagnose(1 + 2.1e-6, 1)


def test_a_visible_failure_shows_the_call_and_a_hidden_one_only_the_diagnosis():
    assert str(failure(lambda x: -x, [31.5, 2], np.array([31.5, 2]))).splitlines() == [
        "✗ f (values)",
        "  Called:   f([31.5, 2])",
        "  Got:      [-31.5, -2], shape (2,)",
        "  Expected: [31.5, 2], shape (2,)",
        f"  {hints.WRONG_SIGN}",
    ]
    hidden = failure(lambda x: -x, [31.5, 2], np.array([31.5, 2]), hidden=True)
    assert str(hidden) == f"✗ f (values)\n  A hidden case failed.\n  {hints.WRONG_SIGN}"


def test_in_ipython_an_error_shows_the_students_line_and_no_traceback(capsys, tmp_path):
    shell = InteractiveShell(ipython_dir=str(tmp_path), user_module=None)
    shell.run_cell("import checks\ndef g(x):\n    return x[7]", store_history=True)
    shell.run_cell("@checks.criterion('g')\ndef _t(check):\n    check.call(g, [1])", True)
    shown = capsys.readouterr().out
    assert "Your line: return x[7]" in shown and "IndexError" in shown
    assert len(shown.strip().splitlines()) == 5


def test_a_pass_says_what_is_to_come_and_the_summary_counts(capsys):
    checks.criterion("sums")(lambda check: check.value("x", 1).equals(1))
    checks.criterion("sums", "size")(lambda check: check.value("x", 1).is_between(0, 2))
    failure(lambda: 1, 2)
    with pytest.raises(checks.CheckFailed):
        checks.criterion("f", "size")(lambda check: check.fail("Too large."))
    checks.summary({"sums": 2, "f": 2, "never": 2})
    shown = " ".join(capsys.readouterr().out.split())
    assert "Hidden cases follow at marking" in shown and "(size): plausible" in shown
    assert "✓ sums passes ✗ f fails: values, size ✗ never 2 of 2 not run yet 2 of 6" in shown


@pytest.mark.parametrize(
    ("code", "hands_over"),
    [
        ("from scipy.special import expit as e\ndef f(x): return e(x)", True),
        ("def g(x):\n import sklearn.metrics\n return sklearn.metrics.y(x)\nf = g", True),
        ("from scipy.special import *\ndef f(x): return expit(x)", True),
        ("import importlib\ndef f(x): return importlib.import_module('scipy').y(x)", True),
        ("try:\n from scipy import y\nexcept ImportError:\n y = abs\ndef f(x): return y(x)", True),
        ("import sklearn\nm = sklearn.y()\nf = m.score()", True),
        ("import scipy\ndef f(x): return x\nprint(scipy.y(1), f(1))", False),
        ("from scipy.special import *\ndef f(x): return abs(x)", False),
        ("def f(x):\n import scipy\n return x", False),
        ("from scipy import y\ndef f(x):\n y = x\n return y", False),
        ("from scipy import y\ndef y(x): return x\ndef f(x): return y(x)", False),
        ("def f(x):\n 'scipy'\n return x  # not scipy.y(x)", False),
        ("import scipy\ndef earlier(x): return scipy.y(x)\ndef f(x): return earlier(x)", False),
    ],
)
def test_the_rule_on_libraries(code, hands_over):
    assert check_rules.hands_over(["f"], [code], others={"earlier"}) == hands_over
