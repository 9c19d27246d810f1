"""The choice of passes, played against made-up notebooks with no kernel."""

import random

import pytest

from courseware.examining.findings import Attempt, best_attempts
from courseware.examining.plan import Knowledge, Plan, Stage, next_pass
from courseware.examining.verdicts import Passed, WrongValue
from courseware.model.coursework import Cell, Exercise, Role

SEEDS = range(200)


def exercise(name, is_function=True):
    def cell(name, role, source="", points=0):
        tags = {"nbgrader": {"grade_id": name, "points": points, "grade": bool(points)}}
        return Cell(name, role, "code", source, source, source, tags)

    tests = (cell(f"test_{name}", Role.TEST, points=2), cell(f"test_{name}-x", Role.TEST, points=1))
    answer = cell(name, Role.ANSWER, f"def {name}(): 0" if is_function else f"{name} = 0")
    return Exercise(answer, tests, None, frozenset([name]), {tests[0].name: "values"})


def play(plan, passes_tests, is_cut=lambda one, exercise: False):
    """Return the passes and the attempts. `passes_tests` says which of an exercise's two pass."""
    passes, attempts, one = [], [], None
    while one := next_pass(plan, attempts, one):
        passes.append(one)
        for due in one.exercises if one.stage is not Stage.SEARCH else ():
            known = Knowledge(plan, attempts)
            if known.is_ready(due, one.stage) and (one.is_patient or not is_cut(one, due)):
                stand_ins = known.stand_ins(due, one.stage)
                verdicts = [
                    Passed() if ok else WrongValue("") for ok in passes_tests(due.id, stand_ins)
                ]
                by_test = {test.name: verdict for test, verdict in zip(due.tests, verdicts)}
                attempts.append(Attempt(due, "", by_test, replaced=stand_ins))
    return passes, attempts


def marks(attempts):
    return {name: attempt.marks for name, attempt in best_attempts(attempts).items()}


def searched(passes):
    return [e.id for one in passes if one.stage is Stage.SEARCH for e in one.exercises]


def random_notebook(seed):
    """Any stand-in may help or harm any answer, so no property can rest on their being kind."""
    rng = random.Random(seed)
    exercises = [exercise(f"e{n}", rng.random() < 0.6) for n in range(rng.randint(1, 7))]
    needs = {
        e: [need for need in exercises[:n] if rng.random() < 0.5] for n, e in enumerate(exercises)
    }
    blank = frozenset(e for e in exercises if rng.random() < 0.1)

    def passes_tests(name, stand_ins):
        luck = random.Random(f"{seed} {name} {stand_ins}")
        return luck.random() < 0.6, luck.random() < 0.7

    return Plan(needs, blank, searches=True), passes_tests


def at_random(seed, share):
    return lambda one, due: random.Random(f"{seed} {one.round} {due.id}").random() < share


@pytest.mark.parametrize("slowness", [0.2, 0.6, 1])
def test_speed_never_changes_a_mark_or_what_is_searched(slowness):
    for seed in SEEDS:
        plan, passes_tests = random_notebook(seed)
        fast, slow = (play(plan, passes_tests, at_random(seed, share)) for share in (0, slowness))
        assert marks(slow[1]) == marks(fast[1]), seed
        assert searched(slow[0]) == searched(fast[0]), seed


def test_a_stand_in_only_ever_adds_marks():
    for seed in SEEDS:
        plan, passes_tests = random_notebook(seed)
        given = marks(play(plan, passes_tests, at_random(seed, 0.5))[1])
        for e in plan.needs:
            main, special = passes_tests(e.id, ())
            assert given[e.id] >= 2 * main + special, seed


def test_no_attempt_is_made_twice_or_with_its_own_model_and_the_search_comes_last():
    for seed in SEEDS:
        plan, passes_tests = random_notebook(seed)
        passes, attempts = play(plan, passes_tests, at_random(seed, 0.3))
        made = [(attempt.exercise.id, attempt.replaced) for attempt in attempts]
        assert len(made) == len(set(made)), seed
        assert all(stand_in < name for name, stand_ins in made for stand_in in stand_ins), seed
        assert not any(a.replaced for a in attempts if a.exercise in plan.blank), seed
        assert not searched(passes[:-1]), seed


FIRST, SECOND, RESULT = exercise("first"), exercise("second"), exercise("result", False)
CHAIN = Plan({FIRST: [], SECOND: [FIRST], RESULT: [FIRST, SECOND]}, searches=True)


def stages(passes_tests, slow=()):
    passes, _ = play(CHAIN, lambda *a: [passes_tests(*a)] * 2, lambda one, due: due in slow)
    return [(one.stage, *(e.id for e in one.exercises)) for one in passes[1:]]


def test_right_answers_take_one_pass():
    assert stages(lambda name, stand_ins: True) == []


def test_one_pass_follows_an_early_fault_through_the_whole_chain():
    assert stages(lambda name, stand_ins: "first" in stand_ins) == [
        (Stage.FAILED, "second", "result"),
        (Stage.SEARCH, "first"),
    ]


def test_slow_code_is_waited_for_only_if_stand_ins_do_not_settle_it():
    assert stages(lambda name, stand_ins: True, slow=[RESULT]) == [(Stage.ALL, "result")]
    assert stages(lambda name, stand_ins: not stand_ins, slow=[RESULT]) == [
        (Stage.ALL, "result"),
        (Stage.OWN, "result"),
    ]
