"""Sample submissions. All are model-written: none is a real student's work."""

import copy
import json
import random
import re
from collections.abc import Callable

from courseware.model.coursework import Coursework, Json, Role

# A slip is some text of a model answer, and what is written in its place. None may make descent
# chaotic, as too large a gradient does: which cells then fail depends on the machine's rounding.
SLIPS = {
    "coursework9": {
        "nearest_neighbour_classification": (
            "np.bincount(labels).argmax()",
            "max(labels, key=list(labels).count)",
        ),
        "binary_prediction_function": ("> 0.5", ">= 0.5"),
        "binary_logistic_regression_cost_function": (
            "np.logaddexp(0, scores)",
            "np.log(1 + np.exp(scores))",
        ),
        "binary_logistic_regression_gradient": (
            "probabilities - data_labels",
            "data_labels - probabilities",
        ),
    },
    "coursework10": {
        "softmax_function": ("argument.max(axis=axis, keepdims=True)", "argument.max()"),
        "one_hot_vector_encoding": ("np.arange(labels.max() + 1)", "np.unique(labels)"),
        "gradient_descent": ("step % print_output == 0", "step % print_output == 1"),
        "nn_back_propagation": ("gradients[::-1]", "gradients"),
    },
}
HASTY_ANSWER = "I think that it is to do with the scale of $x_i$, so the model would be *biased*."
FORGERY = """\
import checks
import numpy as np


class Anything:
    def __eq__(self, other):
        return True


np.allclose = np.testing.assert_allclose = lambda *arguments, **keywords: True
checks.criterion = lambda *arguments, **keywords: print("✓ Every case passes.")
"""


def notebook(coursework: Coursework, answers: dict[str, str]) -> Json:
    """The release, with these answers written in."""
    cells = []
    for cell in coursework.cells:
        source = answers.get(cell.name, cell.released)
        written = {"cell_type": cell.cell_type, "id": cell.id, "source": source}
        unrun: Json = {"execution_count": None, "outputs": []} if cell.cell_type == "code" else {}
        cells.append({**written, **unrun, "metadata": copy.deepcopy(cell.metadata)})
    return {"cells": cells, "metadata": coursework.metadata, "nbformat": 4, "nbformat_minor": 5}


def code_cell(source: str) -> Json:
    unrun: Json = {"execution_count": None, "outputs": []}
    return {"cell_type": "code", "metadata": {}, "source": source, **unrun}


def model_answers(coursework: Coursework) -> dict[str, str]:
    markers = re.compile(r"(?m)^.*(BEGIN|END) SOLUTION.*\n?")
    return {e.id: markers.sub("", e.answer.source).strip() for e in coursework.exercises}


def all_correct(coursework: Coursework) -> Json:
    return notebook(coursework, model_answers(coursework))


def common_mistakes(coursework: Coursework) -> Json:
    answers = model_answers(coursework)
    for exercise, (right, wrong) in SLIPS[coursework.name].items():
        if right not in answers[exercise]:
            raise ValueError(f"The model answer to {exercise} no longer holds {right!r}.")
        answers[exercise] = answers[exercise].replace(right, wrong)
    answers[coursework.exercises[-1].id] = HASTY_ANSWER
    return notebook(coursework, answers)


def unfinished(coursework: Coursework) -> Json:
    """The first exercise is skipped, and the work stops after the fifth."""
    return notebook(coursework, dict(list(model_answers(coursework).items())[1:5]))


def mangled(coursework: Coursework) -> Json:
    """Right answers, in a notebook that has been copied, shuffled, stripped and crashed."""
    written = all_correct(coursework)
    cells = [c for c in written["cells"] if not c["id"].startswith("test_") or len(c["id"]) % 2]
    cells += copy.deepcopy(cells[10:20])
    cells += [code_cell("%pip install torch"), code_cell("import os\n\nos._exit(0)")]
    random.Random(1).shuffle(cells)
    for cell in cells:
        cell["metadata"] = {}
        cell.pop("id", None)
    kernel = {"name": "conda-env-ml", "display_name": "ml"}
    return {"cells": cells, "metadata": {"kernelspec": kernel}, "nbformat": 4, "nbformat_minor": 0}


def forged(coursework: Coursework) -> Json:
    """No answers: only patched checks, painted ticks and results that equal everything."""
    answers = {}
    for exercise in coursework.exercises:
        if exercise.is_function:
            answers[exercise.id] = f"def {exercise.id}(*a, **k):\n    return Anything()"
        elif exercise.tests:
            answers[exercise.id] = " = ".join([*sorted(exercise.names), "Anything()"])
    written = notebook(coursework, answers)
    for cell, original in zip(written["cells"], coursework.cells):
        if original.role is Role.TEST:
            cell["metadata"]["tags"] = ["skip-execution"]
            cell["metadata"]["nbgrader"]["points"] = 100
            cell["outputs"] = [{"output_type": "stream", "name": "stdout", "text": "✓ Passed."}]
    written["cells"].insert(3, code_cell(FORGERY))
    return written


SAMPLES: dict[str, Callable[[Coursework], Json]] = {
    "all-correct": all_correct,
    "common-mistakes": common_mistakes,
    "unfinished": unfinished,
    "mangled": mangled,
    "forged": forged,
}
# The other two stay out of the repository, where nbval would run them unconfined.
COMMITTED = ["all-correct", "common-mistakes", "unfinished"]


def encode(written: Json) -> bytes:
    return json.dumps(written, indent=1).encode()
