"""How far the second marks agree with the first.

Only each answer's earliest second mark counts, so nothing that is done later alters a figure.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from statistics import mean
from typing import TypeVar

from courseware.marks.moderation.comparing import Comparison, Question

GroupKey = TypeVar("GroupKey", bound=Hashable)


@dataclass(frozen=True)
class Agreement:
    count: int
    agreed: int  # within the tolerance, or with no objection
    gap: float | None = None  # the mean size of the gaps; None for automatic marks
    lean: float | None = None  # the mean of the second mark less the first


class Agreements:
    def __init__(self, comparisons: list[Comparison]) -> None:
        by_people = [c for c in comparisons if c.marks[0]["entry"]]
        automatic = [c for c in comparisons if not c.marks[0]["entry"]]
        paired = [c for c in by_people if c.marks[0]["first"] is not None]
        self.without_first_mark = len(by_people) - len(paired)
        self.automatic: dict[Question, Agreement] = _grouped(automatic, lambda c: c.exercise)
        self.by_question: dict[Question, Agreement] = _grouped(paired, lambda c: c.exercise)
        self.by_marker = _grouped(paired, lambda c: c.marks[0]["marker"])
        self.by_question_and_marker = _grouped(paired, lambda c: (c.exercise, c.marks[0]["marker"]))


def _grouped(
    comparisons: list[Comparison], group_of: Callable[[Comparison], GroupKey]
) -> dict[GroupKey, Agreement]:
    groups = defaultdict(list)
    for comparison in comparisons:
        groups[group_of(comparison)].append(comparison)
    return {name: _agreement(group) for name, group in groups.items()}


def _agreement(group: list[Comparison]) -> Agreement:
    agreed = sum(not comparison.differed(comparison.marks[0]) for comparison in group)
    earliest = [comparison.marks[0] for comparison in group]
    gaps = [
        m["entry"]["score"] - m["first"] for m in earliest if m["entry"] and m["first"] is not None
    ]
    if not gaps:
        return Agreement(len(group), agreed)
    return Agreement(len(group), agreed, mean(map(abs, gaps)), mean(gaps))
