"""A pytest plugin that tells nbval which cells must raise. Every other cell must not.

The notebooks tag cells `raises-exception` so that Run All goes on, and nbval would then accept any
error in them. So the tag is ignored here.
"""

import pytest
from nbval.plugin import IPyNbCell, NbCellError

# Cells that are neither tests nor stubs, but draw on a missing or wrong answer.
UNANSWERED = ["check-best-k"]
# A plain kernel has no follow-through, so here a slip also fails what depends on it.
MISTAKES = {
    "coursework9": """
        test_nearest_neighbour_classification-tied-votes
        test_binary_prediction_function-special-cases
        test_binary_logistic_regression_cost_function-large-scores
        test_binary_logistic_regression_gradient
        test_binary_logistic_regression_gradient-special-cases
        test_binary_logistic_regression_gradient-large-scores
        test_titanic_optimal_weights test_titanic_optimal_weights-training
        test_titanic_optimal_weights-predictions""",
    "coursework10": """
        test_softmax_function-large-scores test_gradient_descent-progress
        test_one_hot_vector_encoding-special-cases
        test_multinomial_logistic_regression_gradient-large-scores
        test_nn_forward_propagation-large-scores test_nn_back_propagation
        test_nn_back_propagation-special-cases test_nn_back_propagation-large-scores
        test_nn_cost_function-large-scores test_nn_prediction_function-large-scores
        test_nn_optimal_weights-functions test_nn_optimal_weights-training
        test_nn_optimal_weights test_nn_optimal_weights-accuracy""",
}
# Exercises, all of whose tests pass.
UNFINISHED_BUT_PASSING = {
    "coursework9": "test_classification_accuracy test_grid_search",
    "coursework10": """
        test_standardise test_de_standardise test_softmax_function test_model_function""",
}


def must_raise(folder, coursework, cell):
    if folder == "common-mistakes":
        return cell.id in MISTAKES[coursework].split()
    main_test = cell.id.partition("-")[0]
    if folder == "unfinished" and main_test in UNFINISHED_BUT_PASSING[coursework].split():
        return False
    return folder in ("release", "unfinished") and (
        cell.id.startswith("test_")
        or cell.id in UNANSWERED
        or "\nraise NotImplementedError()" in cell.source
    )


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if isinstance(item, IPyNbCell):
            item.options["check_exception"] = False
            folder, coursework = item.path.parts[-3], item.path.stem
            item.add_marker(pytest.mark.xdist_group(f"{folder}-{coursework}"))  # one kernel each
            if item.path.parts[-4] == "autograded":
                # nbval starts the kernel in this path's folder. The support files are not
                # committed again for each sample.
                beside = item.config.rootpath / "release" / coursework / item.path.name
                item.parent.fspath = item.parent.fspath.new(dirname=str(beside.parent))
            if must_raise(folder, coursework, item.cell):
                item.add_marker(
                    pytest.mark.xfail(raises=NbCellError, strict=True, reason="meant to")
                )


@pytest.hookimpl(wrapper=True)
def pytest_runtest_setup(item):
    """A marked notebook runs as in marking, or its last cell would check the release beside it."""
    with pytest.MonkeyPatch.context() as patch:
        if isinstance(item, IPyNbCell) and item.path.parts[-4] == "autograded":
            patch.setenv("NBGRADER_EXECUTION", "autograde")
        return (yield)
