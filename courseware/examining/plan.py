"""Decide which pass through the notebook comes next. Nothing here runs any code.

An exercise has up to three attempts, one at each `Stage`, and the best counts. Which stand-ins
each has depends only on which earlier exercises pass. A hurried pass may put an attempt off, but
it is made in the end unless another has full marks. So speed changes the order, and never a mark.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from itertools import dropwhile
from typing import NamedTuple

from courseware.examining.findings import Attempt, best_attempts
from courseware.model.coursework import Exercise


class Stage(IntEnum):
    OWN = 0  # only the student's code
    FAILED = 1  # stand-ins for the earlier answers that failed
    ALL = 2  # and for every earlier function, which may be right but too slow for the real data
    SEARCH = 3  # for mends, when every attempt is over


class Round(NamedTuple):
    stage: Stage
    is_patient: bool


# Stand-ins are quicker than waiting, so they come first.
ROUNDS = [
    Round(Stage.OWN, is_patient=False),
    Round(Stage.FAILED, is_patient=False),
    Round(Stage.ALL, is_patient=True),
    Round(Stage.OWN, is_patient=True),
    Round(Stage.FAILED, is_patient=True),
    Round(Stage.ALL, is_patient=True),
    Round(Stage.SEARCH, is_patient=True),
]
ATTEMPTED = (Stage.OWN, Stage.FAILED, Stage.ALL)


@dataclass(frozen=True)
class Plan:
    needs: Mapping[Exercise, Sequence[Exercise]]  # in order, each with the earlier ones it draws on
    blank: frozenset[Exercise] = frozenset()
    searches: bool = False


@dataclass(frozen=True)
class Pass:
    round: int
    exercises: tuple[Exercise, ...]

    @property
    def stage(self) -> Stage:
        return ROUNDS[self.round].stage

    @property
    def is_patient(self) -> bool:
        """Whether it waits for a costly statement, rather than put off what depends on it."""
        return ROUNDS[self.round].is_patient


def next_pass(plan: Plan, attempts: Sequence[Attempt], last: Pass | None = None) -> Pass | None:
    """The pass that follows `last`, or None when marking is over."""
    if not last:
        return Pass(0, tuple(plan.needs))
    known = Knowledge(plan, attempts)
    for number in range(last.round + 1, len(ROUNDS)):
        stage, is_patient = ROUNDS[number]
        due = _to_search(plan, attempts) if stage is Stage.SEARCH else known.due(stage, is_patient)
        if due:
            return Pass(number, tuple(due))
    return None


def _to_search(plan: Plan, attempts: Sequence[Attempt]) -> list[Exercise]:
    kept = best_attempts(attempts)
    answered = (e for e in plan.needs if e not in plan.blank and e.id in kept)
    failing = [exercise for exercise in answered if plan.searches and not kept[exercise.id].passed]
    # Below the first that may be mended, any that fails may gain from a helper's mend.
    return list(dropwhile(lambda exercise: not kept[exercise.id].may_be_mended, failing))


class Knowledge:
    """What the attempts so far have settled. Throughout, None means that it is not yet known."""

    def __init__(self, plan: Plan, attempts: Iterable[Attempt]) -> None:
        self._plan = plan
        self._tried: dict[tuple[Exercise, tuple[str, ...] | None], list[Attempt]] = {}
        for attempt in attempts:
            self._tried.setdefault((attempt.exercise, attempt.replaced), []).append(attempt)
        self._passes: dict[tuple[Exercise, Stage], bool | None] = {}
        for exercise in plan.needs:
            for stage in ATTEMPTED:
                self._passes[exercise, stage] = self._passes_by(exercise, stage)

    def is_replaced(self, exercise: Exercise, stage: Stage) -> bool | None:
        """Whether the exercises below it get the model's answer at this stage."""
        if stage is Stage.OWN or exercise.by_person:
            return False
        if stage >= Stage.ALL and exercise.is_function:
            return True
        passes = self._passes[exercise, min(stage, Stage.ALL)]
        return None if passes is None else not passes

    def stand_ins(self, exercise: Exercise, stage: Stage) -> tuple[str, ...] | None:
        replaced = {need.id: self.is_replaced(need, stage) for need in self._plan.needs[exercise]}
        return None if None in replaced.values() else tuple(filter(replaced.get, replaced))

    def is_ready(self, exercise: Exercise, stage: Stage) -> bool:
        """Whether its attempt at this stage can be made now, and would tell us something."""
        stand_ins = self.stand_ins(exercise, stage)
        is_new = stand_ins is not None and (exercise, stand_ins) not in self._tried
        is_distinct = stage is Stage.OWN or bool(stand_ins and exercise not in self._plan.blank)
        return is_new and is_distinct and self._passes[exercise, stage] is None

    def due(self, stage: Stage, is_patient: bool) -> list[Exercise]:
        """The exercises that are ready for an attempt, or may become so during the pass."""
        wanted = {e for e in self._plan.needs if self._passes[e, Stage.ALL] is None}
        for exercise, needs in reversed(list(self._plan.needs.items())):
            if exercise in wanted:  # its stand-ins cannot be chosen until these are settled
                wanted.update(need for need in needs if self._passes[need, Stage.FAILED] is None)
        due: list[Exercise] = []
        for exercise, needs in self._plan.needs.items():
            unsettled = {need for need in needs if self.is_replaced(need, stage) is None}
            will_be_ready = unsettled and unsettled <= set(due) and exercise not in self._plan.blank
            was_put_off = self._passes[exercise, Stage.OWN] is None
            if exercise in wanted and self._passes[exercise, stage] is None:
                if (will_be_ready or self.is_ready(exercise, stage)) and (
                    is_patient or not was_put_off
                ):
                    due.append(exercise)
        return due

    def _passes_by(self, exercise: Exercise, stage: Stage) -> bool | None:
        stages = ATTEMPTED[: 1 if exercise in self._plan.blank else stage + 1]
        if stages[1:] and self._may_mislead(exercise):
            stages = stages[1:]
        tried = [self._tried.get((exercise, self.stand_ins(exercise, one))) for one in stages]
        if any(attempt.passed for attempts in tried for attempt in attempts or ()):
            return True
        return None if None in tried else False

    def _may_mislead(self, exercise: Exercise) -> bool:
        """Whether it is a plot drawn from an answer that fails on typical inputs."""
        own = (self._tried.get((need, ())) for need in self._plan.needs[exercise])
        return exercise.by_person and any(
            attempts and not any(attempt.passed_main for attempt in attempts) for attempts in own
        )
