"""A cause is named only where the cases bear it out."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import checks
from checks import diagnoses
from tests.notebooks.test_checks import failing, no_earlier_checks, shares  # noqa: F401

X = np.array([[1.0, 2, 7], [3, 5, 4], [9, 6, 2], [8, 1, 3]])
Y = np.array([[2.0, 9], [4, 1], [8, 3], [5, 6], [7, 11]])
FACTS = (diagnoses.WRONG_VALUES, diagnoses.WRONG_SHAPE)


def diagnosis(answer, right, *inputs):
    def test(check):
        for x in inputs:
            check.call(answer, x).equals(right(x))

    return failing(test).diagnosis


def same(x):
    return x


def column(x):
    return x[:, 0]


def first_column_lost(x):
    return np.c_[np.zeros(len(x)), x[:, 1:]]


PATTERNS = [
    (np.transpose, same, diagnoses.TRANSPOSED),
    (lambda x: x[1:, 0], column, diagnoses.FIRST_MISSING),
    (lambda x: x[:-1, 0], column, diagnoses.LAST_MISSING),
    (lambda x: [0, *x[:, 0]], column, diagnoses.ONE_TOO_MANY),
    (lambda x: x.max(axis=0), lambda x: x.max(axis=1), diagnoses.WRONG_AXIS),
    (lambda x: x / x.sum(axis=0), shares, diagnoses.WRONG_AXIS),
    (lambda x: x.sum(axis=0), lambda x: x.mean(axis=0), diagnoses.SUM_FOR_MEAN),
    (lambda x: column(x).mean(), lambda x: column(x).sum(), diagnoses.MEAN_FOR_SUM),
    (lambda x: x.sum() / 4, np.sum, diagnoses.CONSTANT_FACTOR),  # X has 4 rows
    (np.negative, same, diagnoses.WRONG_SIGN),
    (lambda x: 100 / x.sum(), lambda x: 1 / x.sum(), diagnoses.PERCENTAGE),
    (lambda x: 1 - 1 / x.sum(), lambda x: 1 / x.sum(), diagnoses.ONE_MINUS),
    (lambda x: x // 2, lambda x: x / 2, diagnoses.TRUNCATED),
    (same, np.sum, diagnoses.NOT_SUMMED),
    (same, np.mean, diagnoses.NOT_AVERAGED),
    (np.square, same, diagnoses.SQUARED),
    (np.sqrt, same, diagnoses.ROOTED),
    (np.flipud, same, diagnoses.REVERSED),
    (lambda x: np.roll(x, 1), same, diagnoses.REORDERED),
    (lambda x: shares(x).round(3), shares, diagnoses.ROUNDED),
    (lambda x: shares(x) + 1e-5, shares, diagnoses.NEARLY),
    (lambda x: x + 1, same, diagnoses.ONE_TOO_HIGH),
    (lambda x: x - 2.5, same, diagnoses.CONSTANT_OFFSET),
    (lambda x: x.clip(2, 7), same, diagnoses.CLIPPED),
    (first_column_lost, same, diagnoses.FIRST_COLUMN),
    (lambda x: first_column_lost(x.T).T, same, diagnoses.FIRST_ROW),
]


@pytest.mark.parametrize(("answer", "right", "cause"), PATTERNS)
def test_a_pattern_must_hold_on_every_case_and_on_two_sizes(answer, right, cause):
    def only_at_first(x):
        return np.random.RandomState(0).rand(*np.shape(right(x))) if len(x) == 3 else answer(x)

    assert diagnosis(answer, right, X, Y) == cause
    assert diagnosis(answer, right, X) in FACTS
    assert diagnosis(answer, right, X, X[::-1]) in FACTS
    assert diagnosis(only_at_first, right, X, Y, Y[:3]) in FACTS


@settings(derandomize=True, database=None, deadline=None, max_examples=50)
@given(st.integers(0, 2**31), st.integers(1, 5), st.integers(1, 5))
def test_unrelated_numbers_get_only_the_facts(seed, rows, columns):
    random = np.random.RandomState(seed)
    inputs = random.randn(rows, columns), random.randn(rows + 1, columns)
    assert diagnosis(np.cos, np.sinh, *inputs) == diagnoses.WRONG_VALUES


@pytest.mark.parametrize("on_typical", [np.negative, np.cos])
def test_a_further_test_names_a_pattern_only_if_typical_inputs_showed_it_too(on_typical):
    def test(check):
        for x in (X, Y):
            check.call(np.negative, x).equals(x)

    first = diagnosis(on_typical, same, X, Y)
    assert failing(test, "special cases").diagnosis == first


def test_hidden_cases_are_run_again_only_as_far_as_they_add_evidence():
    calls = []

    def test(check):
        check.call(answer, X).equals(X)
        for draw, s, d in check.hidden_typical(seed=1, sizes=2):
            x = draw(s, d)
            check.call(answer, x).equals(x)

    def answer(x):
        calls.append(x.shape)
        return -x

    assert failing(test).diagnosis == diagnoses.WRONG_SIGN
    assert calls == [X.shape, X.shape, (3, 2)]


@pytest.mark.parametrize(
    ("answer", "cases", "said"),
    [
        (lambda x: x.sum() / x.shape[1], [X, Y], "By the columns."),
        (lambda x: x.sum() / 3, [X, Y], diagnoses.WRONG_VALUES),  # X has 3 columns
        (lambda x: x.sum() / 3, [X], diagnoses.POSSIBLE_MISTAKE.format("By the columns.")),
    ],
)
def test_an_authors_mistake_must_fit_wherever_it_is_listed(answer, cases, said):
    def test(check):
        for x in cases:
            mistakes = {"By the columns.": x.sum() / x.shape[1]}
            check.call(answer, x).equals(x.sum() / len(x), mistakes=mistakes)

    assert failing(test).diagnosis == said


def special_cases(answer):
    def test(check):
        check.call(answer, X[:1], when="with one row").equals(X[:1])
        check.call(answer, X[:, :1], when="with one feature").equals(X[:, :1])
        check.call(answer, X[:3], when="when the sizes are equal").equals(X[:3])
        for draw, s, d in check.hidden_special(1, "one row", "one feature"):
            x = draw(s, d)
            check.call(answer, x).equals(x)

    checks.criterion("f")(lambda check: None)
    return failing(test, "special cases")


@pytest.mark.parametrize("wrong", [lambda x: x + 1, lambda x: x[99]])
def test_a_condition_is_blamed_when_it_alone_fails_at_two_sizes(wrong):
    failed = special_cases(lambda x: wrong(x) if len(x) == 1 else x)
    assert failed.diagnosis == f"{failed.cause} Typical inputs pass: it fails with one row."


@pytest.mark.parametrize(
    ("is_wrong", "failing_cases"),
    [
        (lambda x: x.shape == (1, 3), "with one row."),
        (lambda x: x.size == 3 or len(x) < 4, "with one row; when the sizes are equal."),
    ],
)
def test_otherwise_the_cases_are_only_listed(is_wrong, failing_cases):
    failed = special_cases(lambda x: x + is_wrong(x))
    assert "Typical inputs pass" not in str(failed)
    assert f"Cases that fail: {failing_cases}\n  Cases that pass: with one feature" in str(failed)


@pytest.mark.parametrize(
    ("printed", "said"),
    [([9, 8], "lags by one"), ([9, 11], "differ from the expected"), ([8], "line is missing")],
)
def test_progress_lags_only_if_every_line_does(printed, said):
    def answer():
        for step, value in enumerate(printed, start=1):
            print(f"Iteration {step}/2, objective = {value}.0")

    assert said in failing(lambda c: c.call(answer).prints_progress([9, 8, 7], every=1)).diagnosis


def test_a_withheld_case_shows_a_student_only_its_diagnosis():
    def test(check):
        check.withheld = True
        check.call(lambda x: print(x) or x[99], np.array([31337])).equals(1)

    failed = failing(test)
    assert str(failed) == f"✗ f (values)\n  {failed.diagnosis}" and not failed.has_call
    assert "31337" in failed.detail
