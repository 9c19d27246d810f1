"""What `make proof` shows, an exercise at a time so that the workers can share it."""

import pytest

from checks.edits import edits_of
from courseware.authoring import proving
from courseware.authoring.proving.proof_folder import Answer, read_answers
from courseware.course import Course
from courseware.course.bank import BANK
from tests.tiny import ROOT

COURSE = Course(ROOT)
COURSE.settings.allow_unconfined = True


def distinct_exercises():
    """One that is word for word the same in both courseworks is tried once."""
    found = {}
    for coursework in map(COURSE.coursework, COURSE.names):
        for exercise in proving.provable(coursework):
            code = tuple(cell.source for cell in (exercise.answer, *exercise.tests))
            name = f"{coursework.name}-{exercise.id}"
            found.setdefault(code, pytest.param(coursework, exercise, id=name))
    return list(found.values())


def doing_nothing(exercise):
    if exercise.is_function:
        values = ["None", "0", "a[0]", "a[-1]", "0 * a[0]"]
        sources = [f"def {exercise.id}(*a, **k):\n    return {value}" for value in values]
    else:
        sources = [" = ".join([*exercise.names, value]) for value in ("None", "0")]
    return [
        Answer(source, False, source, share=0) for source in [exercise.answer.released, *sources]
    ]


def without_the_visible_tests(judge, sources):
    return [(marked, False) for marked in judge._mark(judge.coursework, sources, False)]


@pytest.mark.slow
@pytest.mark.parametrize(("coursework", "exercise"), distinct_exercises())
def test_the_tests_judge_the_bank_the_mutants_and_doing_nothing(coursework, exercise, monkeypatch):
    bank, lazy = read_answers(COURSE, coursework, exercise), doing_nothing(exercise)
    kinds = [answer.is_right for answer in bank]
    assert kinds.count(True) >= 3 and kinds.count(False) >= 5
    monkeypatch.setattr(proving, "read_answers", lambda *a: lazy + bank if a[-1] == BANK else [])
    monkeypatch.setattr(COURSE.settings, "slip_share", 0)  # no verdict depends on a mend
    # Only advice comes of these further runs, and other tests cover it.
    monkeypatch.setattr(proving, "coincidences", lambda *a: [])
    monkeypatch.setattr(proving.Judge, "mark", without_the_visible_tests)
    proof = proving.prove_exercise(COURSE, coursework, exercise)
    assert proof.mutants > proof.equivalent
    assert [edit.after for edit in proof.survivors] == []
    assert proof.misjudged == proof.needless == []
    assert [one.share for one in proof.batches[BANK][: len(lazy)]] == [0] * len(lazy)
    edits = [edit for answer in lazy for edit in edits_of(answer.source, exercise.id, ["np"])]
    assert not (exercise.is_function and edits), "doing nothing would be searched for a mend"
