"""The messages that students see, tested with tiny broken answers named after their faults."""

import contextlib
import warnings

import numpy as np
import pandas as pd
import pytest

import checks
from checks import diagnoses, libraries
from checks.calls import same

X = np.array([[1, 2, 7], [3, 5, 4], [9, 6, 2], [8, 1, 3]])


def shares(x):
    return x / x.sum(axis=1, keepdims=True)


@pytest.fixture(autouse=True)
def no_earlier_checks(monkeypatch):
    checks.OUTCOMES.clear()
    monkeypatch.setattr(checks, "_names_used", {})


def failing(test, criterion="values"):
    with pytest.raises(checks.CheckFailed) as caught:
        checks.criterion("f", criterion)(test)
    return caught.value


def failure(function, expected, *arguments, hidden=False):
    def test(check):
        if hidden:
            check.hide()
        check.call(function, *arguments).equals(expected)

    return failing(test)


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
    ("function", "expected", "diagnosis"),
    [
        (unanswered, X, diagnoses.NOT_ANSWERED),
        (lambda x: None, X, diagnoses.RETURNED_NONE),
        (lambda x: [[1], [1, 2]], X, diagnoses.NOT_NUMBERS),
        (lambda x: "1", 1, diagnoses.NOT_NUMBERS),
        (lambda x: x[:, :1], X[:, 0], diagnoses.EXTRA_AXIS),
        (lambda x: x[:2], X, diagnoses.WRONG_SHAPE),
        (lambda x: np.exp(1000.0 * x), X, diagnoses.NOT_FINITE),
        (integer_buffer, X / 2, diagnoses.TRUNCATED),
        (integer_buffer_then_more, X / 2 + 0.25, diagnoses.ONLY_FLOATS),
        (in_place, shares(X), diagnoses.CHANGED_ARGUMENT),
    ],
)
def test_each_fact_gets_its_own_diagnosis(function, expected, diagnosis):
    assert failure(function, expected, X).diagnosis == diagnosis


@pytest.mark.parametrize(
    ("value", "expected"),
    [((1, 0), [1, 0]), ([True, False], [1.0, 0]), (np.array([[2.0]]), 2), (1000.001, 1000)],
)
def test_harmless_differences_pass(value, expected, capsys):
    checks.criterion("f")(lambda check: check.call(lambda: value).equals(expected))
    assert capsys.readouterr().out.startswith("✓")


def test_the_tolerance_is_the_stated_one():
    assert diagnoses.matches(np.array(1 + 1.9e-6), 1)
    assert not diagnoses.matches(np.array(1 + 2.1e-6), 1)


@pytest.mark.parametrize("hidden", [False, True])
def test_a_failure_shows_the_call_and_what_was_printed(hidden):
    def noisy(x):
        print("here", len(x))
        return -x

    failed = failure(noisy, [31.5, 2], np.array([31.5, 2]), hidden=hidden)
    lines = [
        "✗ f (values)",
        "  Called:   f(np.array([31.5, 2.0]))",
        "  Got:      [-31.5, -2], shape (2,)",
        "  Expected: [31.5, 2], shape (2,)",
        "  Printed:  here 2",
        f"  {diagnoses.WRONG_VALUES}",
    ]
    assert str(failed).splitlines() == failed.detail.splitlines() == lines
    assert failed.guarded.splitlines() == [lines[n] for n in (0, 1, 3, 5)]


@pytest.mark.parametrize(
    "test",
    [
        lambda check: check.call(lambda: np.full(20, 31337)).equals(np.ones(20)),
        lambda check: check.call(lambda: {}[31337]).equals(1),
        lambda check: check.call(lambda: {}[31337]),
        lambda check: check.call(lambda x: x.fill(31337), np.ones(2)),
        lambda check: check.call(lambda: print(31337)).prints_progress([1, 2], every=1),
        lambda check: check.call(lambda: [0] * 31337).parts("a", "b"),
        lambda check: check.call(lambda: [31337]).includes("a", 1),
    ],
)
def test_the_guarded_message_holds_nothing_from_the_students_code(test):
    failed = failing(test)
    assert "31337" in str(failed) and "31337" not in failed.guarded + failed.diagnosis
    assert all(f"  {label}:" in str(failed) for label in ("Called", "Got", "Expected"))


def test_a_hidden_result_is_shown_to_staff_only():
    def test(check):
        check.hide()
        check.value("weights", np.arange(12.0)).equals(np.full(12, 1459.5))

    failed = failing(test)
    assert not failed.has_call and failure(abs, 1, 2).has_call
    assert "1459.5" in failed.detail and "1459.5" not in str(failed) + failed.guarded


@pytest.mark.parametrize(
    "argument",
    [
        np.random.RandomState(0).randn(60, 40),
        np.array([[1], [2]]),
        np.array([np.inf, 1]),
        np.zeros((0, 3)),
        np.ones(2, np.float32),
        [np.int64(3), (1.5,), {"a": None}],
        checks.layers(np.ones((3, 2)), np.arange(3).reshape(3, 1)),
    ],
)
def test_a_failing_call_can_be_pasted_and_run(argument):
    def test(check):
        check.call(lambda *a, **k: 0, argument, check.written("lambda w: 2 * w"), n=3).equals(1)

    with np.printoptions(threshold=2, precision=1):
        called = str(failing(test)).splitlines()[1].removeprefix("  Called:")
    names = {"np": np, "checks": checks, "f": lambda *a, **k: (*a, k)}
    again, function, keywords = eval(called, names)
    assert same(argument, again) and (function(4), keywords) == (8, {"n": 3})
    assert np.asarray(again, object).shape == np.asarray(argument, object).shape
    assert getattr(again, "dtype", None) == getattr(argument, "dtype", None)


def test_a_condition_is_named_only_if_typical_inputs_pass():
    def special(check):
        for draw, s, d in check.hidden_special(1, "one row", "one feature"):
            x = draw(s, d)
            check.call(integer_buffer, x).equals(x / 2)

    failure(lambda: 1, 2)
    assert "integer arrays" not in failing(special, "special cases").diagnosis
    checks.criterion("f")(lambda check: None)
    diagnosis = failing(special, "special cases").diagnosis
    assert diagnosis.endswith("Typical inputs pass: it fails with integer arrays.")


def test_a_changed_argument_is_charged_once_and_not_to_typical_inputs():
    def test(check):
        check.call(in_place, X).equals(shares(X))

    checks.criterion("f", ordinary=True)(test)
    checks.criterion("f", typical=True)(test)
    assert failing(test, "special cases").diagnosis == diagnoses.CHANGED_ARGUMENT
    checks.criterion("f", "large scores")(test)
    checks.criterion("f", "special cases")(lambda check: None)
    assert failing(test, "large scores").diagnosis == diagnoses.CHANGED_ARGUMENT


def test_a_known_mistake_is_named_only_if_it_alone_fits():
    def diagnosis(**mistakes):
        return failing(lambda check: check.value("x", 4).equals(1, mistakes=mistakes)).diagnosis

    assert diagnosis(position=4, value=3) == "position"
    assert diagnosis(position=4, value=4) == diagnosis(value=3) == diagnoses.WRONG_VALUES


@pytest.mark.parametrize("rows", [2, 3])
def test_one_array_is_not_counted_as_several_items(rows):
    def test(check):
        check.call(lambda: np.ones((rows, 2))).parts("a", "b", "c")[0].equals(np.ones((rows, 2)))

    assert failing(test).diagnosis == diagnoses.ONE_ARRAY


def test_a_data_frame_is_accepted_for_an_array(capsys):
    checks.criterion("f")(lambda check: check.call(pd.DataFrame, X).equals(X))
    assert capsys.readouterr().out.startswith("✓")


def test_a_quick_test_makes_no_extra_call_and_leaves_no_trace(capsys):
    calls = []
    names = {"checks": checks, "X": X, "f": lambda x: calls.append(x) or x % 5, "__quick__": True}
    with pytest.raises(checks.CheckFailed):
        exec("checks.criterion('f')(lambda check: check.call(f, X).equals(X))", names)
    checks.summary({"f": 1})
    assert len(calls) == 1 and "1 of 1 not run yet" in capsys.readouterr().out


def test_calls_run_in_a_known_state():
    def test(check):
        check.call(lambda z: 1 / (1 + np.exp(-z)), np.array([-1000.0])).equals([0])
        check.call(lambda: warnings.warn("old", stacklevel=1) or 1).equals(1)

    with np.errstate(all="raise"), warnings.catch_warnings(action="error"):
        checks.criterion("f")(test)
        assert np.geterr()["over"] == "raise"


def test_a_fault_of_the_machine_is_not_taken_for_the_students():
    class Fault(BaseException):
        pass

    def broken(x):
        if x.dtype == float:  # also in the extra call that looks for a hint
            raise Fault
        return x % 5

    for argument in (X, 1.0 * X):
        with pytest.raises(Fault) as stop:
            failure(broken, X, argument)
    assert stop.value.called.startswith("Called:   f(np.array([[1.0, 2.0, 7.0], ")


def test_a_pass_says_what_is_to_come_and_a_summary_takes_counts(capsys):
    checks.criterion("sums")(lambda check: check.value("x", 1).equals(1))
    checks.criterion("sums", "size")(lambda check: check.value("x", 1).is_between(0, 2))
    failure(lambda: 1, 2)
    failing(lambda check: check.fail("Too large."), "size")
    checks.summary({"sums": 2, "f": 2, "never": 2})
    shown = " ".join(capsys.readouterr().out.split())
    assert "Hidden cases follow at marking" in shown and "(size): plausible" in shown
    assert "✓ sums passed when last run ✗ f fails: values, size ✗ never 2 of 2 not run" in shown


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
def test_the_rule_on_libraries(barred, code, hands_over):
    assert libraries.hands_over(["f"], [code], others={"earlier"}) == hands_over


@pytest.mark.parametrize(
    ("code", "kind"),
    [
        ("def f(x): raise NotImplementedError()", "not answered"),
        ("from scipy.special import expit as f", "handed over"),
        ("f = 1 / 0", "undefined"),
        ("def f(x): return x[99]", "raised"),
        ("def f(x): x.fill(0)", "changed argument"),
        ("def f(x): return -x", "wrong value"),
    ],
)
def test_a_failure_has_a_kind(barred, code, kind):
    names = {"checks": checks, "X": X, "In": [code]}
    with contextlib.suppress(ZeroDivisionError):
        exec(code, names)
    assert failing(eval("lambda check: check.call(f, X).equals(X)", names)).kind.value == kind
