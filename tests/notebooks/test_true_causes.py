"""Wrong answers to the real courseworks that fit a known cause on one case, by chance."""

import contextlib
import io

import numpy as np
import pytest

import checks
from courseware.course import Course
from tests.notebooks.test_checks import no_earlier_checks  # noqa: F401
from tests.tiny import ROOT

COST, GRADIENT = "binary_logistic_regression_cost_function", "binary_logistic_regression_gradient"


def said_of(name, exercise, parameters, result):
    """Return all that an exercise's visible tests say, below the model answers to the others."""
    exercises = {e.id: e for e in Course(ROOT).coursework(name).exercises if e.is_function}
    names, said = {"np": np}, []
    for other in exercises.values():
        exec(other.answer.source, names)
    exec(f"def {exercise}({parameters}):\n    return {result}", names)
    for test in exercises[exercise].tests:
        try:
            with contextlib.redirect_stdout(io.StringIO()):
                exec(test.released, names)
        except checks.CheckFailed as failure:
            said.append(str(failure))
    return "\n".join(said)


@pytest.mark.parametrize(
    ("name", "exercise", "parameters", "cause", "true_of", "untrue_of"),
    [
        (
            "coursework9",
            COST,
            "X, y, w",
            "A mean for a sum?",
            "np.mean(np.logaddexp(0, X @ w) - y * (X @ w)) / len(X)",
            "-np.mean(y * np.log(logistic_function(X @ w)))",
        ),
        (
            "coursework9",
            GRADIENT,
            "X, y, w",
            "number of columns",
            "X.T @ (logistic_function(X @ w) - y) / X.shape[1]",
            "X.T @ (logistic_function(X @ w) - y) / 2",
        ),
        (
            "coursework9",
            "classification_accuracy",
            "e, t",
            "one minus",
            "np.mean(e != t)",
            "1 - np.mean(np.abs(e - t))",
        ),
        (
            "coursework9",
            "binary_prediction_function",
            "X, w",
            "score z with one half",
            "X @ w > 0.5",
            "logistic_function(X @ w) > 0.6",
        ),
        (
            "coursework10",
            "multinomial_prediction_function",
            "X, W",
            "Typical inputs pass",
            "W.shape[1] - 1 - np.argmax((X @ W)[:, ::-1], axis=1)",
            "softmax_function(X @ W, axis=0).argmax(axis=1)",
        ),
    ],
)
def test_a_cause_is_named_only_of_the_answer_that_has_it(
    name, exercise, parameters, cause, true_of, untrue_of
):
    assert cause in said_of(name, exercise, parameters, true_of)
    said = said_of(name, exercise, parameters, untrue_of)
    assert "✗" in said and cause not in said
