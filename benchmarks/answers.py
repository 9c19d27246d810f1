"""The model-written submissions that the benchmarks mark."""

import random

from courseware.model.coursework import Coursework
from demo import samples

TWO_LOOPS = """
def pairwise_distances(from_data, to_data):
    distances = np.zeros((len(from_data), len(to_data)))
    for i, a in enumerate(from_data):
        for j, b in enumerate(to_data):
            distances[i, j] = np.sqrt(np.sum((a - b) ** 2))
    return distances"""
ONCE_FOR_EACH_K = """
def cross_validation_errors(data_inputs, data_outputs, K, grid):
    steps = nearest_neighbour_classification, classification_accuracy
    return [KFold_cross_validation_knn(data_inputs, data_outputs, K, *steps, k) for k in grid]"""
ROW_BY_ROW = """
def softmax_function(argument, axis=None):
    if axis is None or argument.ndim == 1:
        exponentials = np.exp(argument - argument.max())
        return exponentials / exponentials.sum()
    if axis == 0:
        return softmax_function(argument.T, axis=1).T
    return np.array([softmax_function(row) for row in argument])"""
COUNTING = """
def double(x):
    sum(range(np.sum(np.abs(x))))
    return x + x"""

# Right answers whose functions are slow, by coursework and by a few words on each.
SLOW = {
    "coursework9": {
        "two loops": {"pairwise_distances": TWO_LOOPS},
        "a cross-validation for each k": {"cross_validation_errors": ONCE_FOR_EACH_K},
    },
    "coursework10": {"softmax row by row": {"softmax_function": ROW_BY_ROW}},
    "tiny": {"counting": {"double": COUNTING}},
}
SLIPS = samples.SLIPS | {"tiny": {"double": ("2 * x", "2 + x"), "double_sum": ("sum(d", "max(d")}}
KINDS = ("correct", "with mistakes", "mixed")


def answers_of(coursework: Coursework, kind: str, number: int) -> dict[str, str]:
    """With mistakes, two in three have a slip or two. Mixed, half do, and a quarter are slow."""
    answers, slow = samples.model_answers(coursework), list(SLOW[coursework.name].values())
    count = {"correct": 0, "with mistakes": number % 3, "mixed": (0, 1, 2, 0)[number % 4]}[kind]
    for exercise, slip in random.Random(number).sample(
        sorted(SLIPS[coursework.name].items()), count
    ):
        answers[exercise] = answers[exercise].replace(*slip)
    return answers | (slow[0] if kind == "mixed" and number % 4 == 0 else {})


def is_slow(name: str, answers: dict[str, str]) -> bool:
    return any(slow.items() <= answers.items() for slow in SLOW[name].values())


def notebook(coursework: Coursework, answers: dict[str, str], number: int = 0) -> bytes:
    """A comment makes each submission's code its own."""
    code = {
        e.id: f"{answers[e.id]}\n# Submission {number}" for e in coursework.exercises if e.tests
    }
    return samples.encode(samples.notebook(coursework, answers | code))
