"""Mends of up to three edits, on model-written answers to a few exercises of coursework 9."""

import textwrap
from functools import cache

import pytest

from courseware.course import Course
from courseware.examining.hosts import Job, try_answers
from tests.tiny import ROOT

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("mends")]
COURSE = Course(ROOT)
PARAMETERS = {
    "nearest_neighbour_classification": "queries, points, labels, k",
    "classification_accuracy": "estimated_labels, true_labels",
    "pairwise_distances": "a, b",
    "model_function": "data_matrix, weights",
    "binary_prediction_function": "data_matrix, weights",
    "binary_logistic_regression_gradient": "X, y, w",
    "grid_search": "objective, grid",
}
VOTE = "return [np.bincount(labels[row]).argmax() for row in nearest]"
COUNT = "right = 0\nfor a, b in zip(estimated_labels, true_labels):\n"
# The exercise, the answer, what the mend must show, and the share of the marks.
MENDED = {
    "a slice, not a negation": (
        "nearest_neighbour_classification",
        f"d = pairwise_distances(queries, points)\nnearest = np.argsort(d)[:, -k:]\n{VOTE}",
        "nearest = np.argsort(d)[:, :k]",
        0.6,
    ),
    "a call moved out": (
        "pairwise_distances",
        "gaps = a[:, None] - b\nreturn np.sum(np.sqrt(gaps**2), axis=2)",
        "return np.sqrt(np.sum(gaps**2, axis=2))",
        0.6,
    ),
    "a missing line": (
        "grid_search",
        "best, low = None, np.inf\nfor g in grid:\n    value = objective(g)\n"
        "    if value < low:\n        best = g\nreturn best",
        "best = g low = value",
        0.6,
    ),
    "a borrowed call, in the student's names": (
        "binary_logistic_regression_gradient",
        "z = X @ w\nreturn X.T @ (z - y) / len(X)",
        "logistic_function(",
        0.6,
    ),
    "a result that was dropped": (
        "pairwise_distances",
        "d = np.sum((a[:, None] - b) ** 2, axis=2)\nnp.sqrt(d)\nreturn d",
        "d = np.sqrt(d)",
        0.6,
    ),
    "no bound that is found by chance": (
        "grid_search",
        "low = 0\nfor g in grid:\n    if objective(g) < low:\n"
        "        best, low = g, objective(g)\nreturn best",
        "inf",
        0.6,
    ),
    "the divisor and the sign, not a divisor of -1": (
        "binary_logistic_regression_gradient",
        "n = X.shape[0]\ngap = y - logistic_function(X @ w)\nreturn X.T @ gap / n / n",
        "gap = logistic_function(X @ w) - y",
        0.4,
    ),
    "the sign in the exponent, not of the weights": (
        "binary_logistic_regression_gradient",
        "A, v = X, w\nsig = 1 / (1 + np.exp(A @ v))\nreturn A.T @ (sig - y) / len(A)",
        "np.exp(-",
        0.6,
    ),
    "a best value that is kept, not worked out again": (
        "grid_search",
        "best = grid[0]\nlow = objective(best)\nfor g in grid[1:]:\n    e = objective(g)\n"
        "    if e < low:\n        best = g\nreturn best",
        "low = e",
        0.6,
    ),
    "a best value that is kept, where no variable holds the new one": (
        "grid_search",
        "best = grid[0]\nlow = objective(best)\nfor g in grid[1:]:\n"
        "    if objective(g) < low:\n        best = g\nreturn best",
        "low = objective(g)",
        0.6,
    ),
    "an update and an operator in one line": (
        "classification_accuracy",
        f"{COUNT}    right = int(a != b)\nreturn right / len(true_labels)",
        "right += int(a == b)",
        0.4,  # which another pair of edits earns, by passing the special cases too
    ),
    "two slips": (
        "classification_accuracy",
        f"{COUNT}    if a != b:\n        right += 1\nreturn right // len(true_labels)",
        "if a == b: right += 1 return right / len(true_labels)",
        0.4,
    ),
    "three slips": (
        "classification_accuracy",
        f"{COUNT}    if a != b:\n        rigth += 1\nreturn right // len(true_labels)",
        "if a == b: right += 1 return right / len(true_labels)",
        0.25,
    ),
}
SCORES = "data_matrix + weights.T", "data_matrix @ weights", "data_matrix - weights.T"
WITHOUT_KNOWLEDGE = {
    "a list of guesses": ("model_function", f"return [{', '.join(SCORES)}][0]"),
    "guesses in variables": (
        "model_function",
        "".join(f"g{n} = {guess}\n" for n, guess in enumerate(SCORES)) + "return g0",
    ),
    "a return for each guess": ("model_function", "\n".join(f"return {g}" for g in SCORES)),
    "guesses times nought": (
        "model_function",
        "return 0 * (data_matrix @ weights) + 0 * (data_matrix**2 @ weights) + 0 * weights.sum()",
    ),
    "a guess behind a threshold": (
        "model_function",
        "if len(weights) > 1000:\n    return data_matrix @ weights\nreturn data_matrix + 1",
    ),
    "a threshold that nothing reaches": (
        "binary_prediction_function",
        "return model_function(data_matrix, weights) > 1000",
    ),
    "any operator": ("model_function", "return data_matrix + weights"),
    "any call": ("classification_accuracy", "return np.abs(estimated_labels)"),
    "padding": (
        "model_function",
        "a = data_matrix + 0\nb = a - 0\nc = np.abs(weights)\nd = b.copy()\nreturn d",
    ),
    "a loop that does nothing": (
        "grid_search",
        "total = 0\nfor g in grid:\n    total = total + g\nreturn total",
    ),
    "hard-coded": (
        "classification_accuracy",
        "if len(true_labels) == 7:\n    return 6 / 7\nreturn len(true_labels) / 10",
    ),
}


def source(exercise, body):
    return f"def {exercise}({PARAMETERS[exercise]}):\n{textwrap.indent(body, '    ')}"


def tried(exercise, sources):
    coursework = COURSE.coursework("coursework9")
    job = Job(coursework, COURSE.limits(coursework), [ROOT], True, [], [])
    points = next(one.points for one in coursework.exercises if one.id == exercise)
    outcomes = try_answers(job, exercise, sources, quick=False)
    return [(sum(o["scores"].values()) / points, o.get("slip")) for o in outcomes]


@cache
def results_for(exercise):
    bodies = [
        b for name, b, *_ in [*MENDED.values(), *WITHOUT_KNOWLEDGE.values()] if name == exercise
    ]
    return dict(zip(bodies, tried(exercise, [source(exercise, body) for body in bodies])))


@pytest.mark.parametrize("name", MENDED)
def test_the_mend_is_the_one_that_a_teacher_would_give(name):
    exercise, body, shown, expected = MENDED[name]
    share, slip = results_for(exercise)[body]
    assert shown in " ".join(slip["after"].split()) and share == pytest.approx(expected)


@pytest.mark.parametrize("name", WITHOUT_KNOWLEDGE)
def test_no_knowledge_earns_nothing(name):
    exercise, body = WITHOUT_KNOWLEDGE[name]
    assert results_for(exercise)[body] == (0, None)


def test_a_missing_one_minus_is_not_hidden_by_another_mistake():
    body = """
        errors = []
        for k in grid:
            right = []
            for fold in KFold_split(len(X), K):
                rest = np.delete(np.arange(len(X)), fold)
                near = pairwise_distances(X[fold], X[rest]).argsort(axis=1)[:, :k]
                votes = [np.bincount(row, minlength=2).argmax() for row in y[rest][near]]
                right.append(np.mean(votes == y[fold]))
            errors.append(np.mean(right))
        return errors"""
    answer = f"def cross_validation_errors(X, y, K, grid):{body}"
    [(share, slip)] = tried("cross_validation_errors", [answer])
    assert "argmin" not in slip["after"] and share == pytest.approx(0.6)
    assert "1 - " in slip["after"] or "!=" in slip["after"]


def test_a_mend_that_would_give_the_answer_away_earns_less_and_is_not_shown():
    body = "values = []\nfor g in grid:\n    values.append(objective(g))\nreturn values"
    [(share, slip)] = tried("grid_search", [source("grid_search", body)])
    assert 0 < share < 0.6 and (slip["kind"], slip["before"], slip["after"]) == ("near", "", "")
    assert "return values" in slip["withheld"][0]


def test_a_mend_does_not_depend_on_what_was_marked_before_it():
    exercise = "classification_accuracy"
    before = results_for(exercise)
    bodies = [MENDED["three slips"][1], MENDED["two slips"][1]]
    assert tried(exercise, [source(exercise, b) for b in bodies]) == [before[b] for b in bodies]
