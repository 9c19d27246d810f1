"""The model answers, against other people's implementations and the module's known values."""

import contextlib
import io
import runpy
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_equal
from scipy import optimize, spatial, special
from sklearn import linear_model, metrics, model_selection, neighbors, preprocessing

from courseware.course import Course
from courseware.model.coursework import Role
from tests.tiny import ROOT

COURSE = Course(ROOT)
pytestmark = pytest.mark.slow


def model(name, exercise):
    """What the given cells, the model functions and this one exercise define."""
    coursework, names = COURSE.coursework(name), {}
    answers = [e.answer for e in coursework.exercises if e.is_function or e.id == exercise]
    # Each coursework has its own data beside its copy of the helpers.
    helpers = SimpleNamespace(**runpy.run_path(str(ROOT / "source" / name / "helpers.py")))
    helpers.plot_costs = helpers.plot_validation_errors = lambda *arguments: None
    for cell in coursework.cells:
        if cell.role is Role.GIVEN or cell in answers:
            exec(cell.source, names)
            names["helpers"] = helpers
    return SimpleNamespace(**names)


def slopes(function, point):
    flat = optimize.approx_fprime(point.ravel(), lambda w: function(w.reshape(point.shape)))
    return flat.reshape(point.shape)


def test_neighbours_and_cross_validation_agree_with_scikit_learn():
    m = model("coursework9", "optimal_no_of_neighbours")
    x, y = m.people_standardised, m.people_labels
    assert_allclose(m.pairwise_distances(x[:9], x[5:20]), spatial.distance.cdist(x[:9], x[5:20]))
    theirs = neighbors.KNeighborsClassifier(6).fit(x[::2], y[::2]).predict(x[1::20])
    assert_equal(m.nearest_neighbour_classification(x[1::20], x[::2], y[::2], 6), theirs)
    folds = [(np.setdiff1d(range(len(x)), fold), fold) for fold in m.KFold_split(len(x), 5)]
    errors = [
        1
        - model_selection.cross_val_score(neighbors.KNeighborsClassifier(k), x, y, cv=folds).mean()
        for k in range(1, 21)
    ]
    assert_allclose(m.validation_errors, errors)
    assert (m.optimal_no_of_neighbours, round(m.optimal_classification_error, 4)) == (19, 0.0888)
    assert round((sorted(errors)[1] - min(errors)) * len(x)) == 17
    classify, score = m.nearest_neighbour_classification, m.classification_accuracy
    slow = [m.KFold_cross_validation_knn(x[::49], y[::49], 4, classify, score, k) for k in (2, 5)]
    assert_allclose(m.cross_validation_errors(x[::49], y[::49], 4, [2, 5]), slow)


def test_logistic_regression_agrees_with_scikit_learn_and_finite_differences():
    m = model("coursework9", "titanic_optimal_weights")
    matrix, y, w = m.titanic_data_matrix, m.titanic_labels, m.titanic_optimal_weights
    fitted = linear_model.LogisticRegression(C=1e12, tol=1e-10).fit(matrix[:, 1:], y.ravel())
    probabilities = m.logistic_function(matrix @ w)
    assert_allclose(probabilities, special.expit(matrix @ w))
    assert_allclose(probabilities.ravel(), fitted.predict_proba(matrix[:, 1:])[:, 1], atol=1e-5)

    def cost(weights):
        return m.binary_logistic_regression_cost_function(matrix, y, weights)

    assert cost(w) == pytest.approx(metrics.log_loss(y, probabilities))
    gradient = m.binary_logistic_regression_gradient(matrix, y, w + 1)
    assert_allclose(gradient, slopes(cost, w + 1), atol=1e-6)
    assert m.titanic_accuracy_rate == pytest.approx(0.8024691358)
    assert np.linalg.matrix_rank(matrix) == 9


def test_softmax_regression_agrees_with_scipy_and_finite_differences():
    m = model("coursework10", "optimal_weights")
    assert_allclose(m.wine_matrix[:, 1:], preprocessing.scale(m.wine_inputs), atol=1e-9)
    assert_equal(m.wine_one_hot, preprocessing.label_binarize(m.wine_labels, classes=range(6)))
    scores = m.wine_matrix @ m.optimal_weights
    for axis in (None, 0, 1):
        assert_allclose(m.softmax_function(scores, axis), special.softmax(scores, axis))
    theirs = metrics.log_loss(m.wine_labels, special.softmax(scores, 1), normalize=False)
    assert_allclose([m.objective_values[-1], theirs], 1459.99948)
    assert round(m.accuracy_rate * 1599) == 970
    point = m.optimal_weights / 2
    assert_allclose(m.gradient(point), slopes(m.objective, point), atol=1e-3)


def test_the_network_and_its_extension():
    m = model("coursework10", "nn_optimal_weights")
    assert m.nn_objective_values[-1] == pytest.approx(1386.24157, abs=1e-5)
    assert round(m.nn_accuracy_rate * 1599) == 1015
    start = m.nn_initial_weights
    assert_allclose(m.nn_gradient(start), slopes(m.nn_objective, start), atol=1e-3)
    random = np.random.RandomState(0)
    drawn = [0.1 * random.standard_normal(shape) for shape in [(12, 11), (12, 6)]]
    assert_equal(start, m.pack_weights(drawn))

    extension = next(c for c in COURSE.coursework("coursework10").cells if c.id == "extension")
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        exec(extension.source.replace("if False:", "if True:"), vars(m))
    words = printed.getvalue().splitlines()[-1].split()
    assert (float(words[2]), int(words[-1])) == (pytest.approx(1243.875, abs=1e-4), 1096)
