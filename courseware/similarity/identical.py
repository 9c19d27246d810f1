"""Find works that are the same throughout, where no one answer is rare but the combination is."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from math import comb, log

import numpy as np

MOST_EXPECTED = 0.1  # such matches in an honest class; any likelier one is not listed
BLANK = 0


@dataclass(frozen=True)
class Identical:
    works: list[int]  # by place
    exercises: list[int]  # those that they have begun
    score: float  # from 1


def identical(answers: np.ndarray) -> Iterator[Identical]:
    """Yield the groups. `answers` has a hash by work and exercise, or BLANK if barely begun."""
    groups = defaultdict(list)
    for place, row in enumerate(answers.tolist()):
        groups[tuple(row)].append(place)
    for row, works in groups.items():
        # One placeholder in every cell is one answer.
        begun = sorted({answer: n for n, answer in enumerate(row) if answer != BLANK}.values())
        if len(works) < 2 or len(begun) < max(2, answers.any(axis=0).sum() / 2):
            continue
        # More than three are no stronger evidence, since they may all have followed one lecture.
        size = min(len(works), 3)
        expected = comb(len(answers), size) * _chance(answers[:, begun], works) ** (size - 1)
        if expected <= MOST_EXPECTED:
            yield Identical(works, begun, 1 + log(MOST_EXPECTED / max(expected, 1e-30)) / 10)


def _chance(answers: np.ndarray, works: list[int]) -> float:
    """The chance that an honest student gives all of these works' answers.

    Each match makes the next likelier, as far as the rest of the class shows that it does: able
    students tend to give the obvious answer every time. This is the beta-binomial distribution.
    """
    same, given = answers == answers[works[0]], answers != BLANK
    shares = (same.sum(axis=0) - 1) / given.sum(axis=0)  # Laplace's rule, without the first two
    pull = _pull(np.delete(same, works, axis=0), np.delete(given, works, axis=0))
    earlier = np.arange(len(shares))
    return float(np.prod((shares + earlier * pull) / (1 + earlier * pull)))


def _pull(same: np.ndarray, given: np.ndarray) -> float:
    """How far matches go together in the other works, beyond one standard error."""
    shares = same.sum(axis=0) / np.maximum(given.sum(axis=0), 1)
    if not (independent := (given * shares * (1 - shares)).sum()):
        return 0
    observed = ((same - given * shares).sum(axis=1) ** 2).sum()
    excess = observed / independent - 1 - (2 / len(same)) ** 0.5
    correlation = min(max(excess / (len(shares) - 1), 0), 0.99)
    return float(correlation / (1 - correlation))
