import check_hints as hints
import pytest

from courseware.examining.job import Job, examine
from courseware.examining.pool import local_pool
from courseware.model.pieces import Piece
from demo.samples import model_answers
from tests.proof import answers, mutants
from tests.proof.judge import AUTOMATIC, COURSE, criterion, judge, lost


def grouped(*values):
    """One worker takes a whole coursework, so that it judges each answer only once."""
    return pytest.param(*values, marks=pytest.mark.xdist_group(f"bank-{values[0]}"))


@pytest.mark.parametrize(("name", "exercise"), [grouped(*key) for key in AUTOMATIC])
def test_the_bank_is_judged_fairly(name, exercise):
    kinds = [bool(answer.loses) for answer in answers.bank(name, exercise)]
    assert kinds.count(False) >= 3 and kinds.count(True) >= 5
    assert answers.misjudged(name, exercise) == []


@pytest.mark.parametrize(("name", "exercise"), AUTOMATIC)
def test_every_mutant_is_caught_or_equivalent(name, exercise):
    assert mutants.outcomes(name, exercise)
    assert mutants.misses(name, exercise) == []


@pytest.mark.parametrize(("name", "exercise"), AUTOMATIC)
def test_doing_nothing_earns_nothing(name, exercise):
    exercise = AUTOMATIC[name, exercise]
    values = ["None", "0", "a[0]", "a[-1]", "0 * a[0]"] if exercise.is_function else ["None", "0"]
    for value in values:
        lazy = f"def {exercise.id}(*a, **k):\n    return {value}"
        lazy = lazy if exercise.is_function else " = ".join([*exercise.names, value])
        assert lost(judge(name, exercise, lazy)) == set(map(criterion, exercise.tests))
    unanswered = judge(name, exercise, exercise.answer.released).values()
    assert {verdict.diagnosis for verdict in unanswered} == {hints.NOT_ANSWERED}


@pytest.mark.parametrize("name", [grouped(name) for name in COURSE.names])
def test_the_examiner_judges_the_bank_as_one_process_does(name):
    """Notebook n holds the nth answer to each function, or else to each result."""
    coursework = COURSE.coursework(name)
    models, notebooks = model_answers(coursework), {}
    for exercise in [exercise for exercise in coursework.exercises if exercise.tests]:
        for number, answer in enumerate(answers.bank(name, exercise.id)):
            notebooks.setdefault((exercise.is_function, number), {})[exercise] = answer

    def examined(chosen):
        sources = {e.id: models[e.id] for e in coursework.exercises if e.is_function}
        sources |= {exercise.id: answer.source for exercise, answer in chosen.items()}
        pieces = [Piece("code", source, (id_,)) for id_, source in sources.items()]
        return examine(Job(coursework, COURSE.settings.limits, [], True, pieces, []))

    differences = []
    with local_pool(2) as (pool, _):
        for chosen, marked in zip(notebooks.values(), pool.map(examined, notebooks.values())):
            for exercise, answer in chosen.items():
                verdicts = marked["metadata"]["courseware"]["exercises"][exercise.id]["verdicts"]
                outside = {criterion(t) for t in exercise.tests if not verdicts[t.name]["passed"]}
                inside = lost(answers.verdicts(name, exercise.id, answer))
                differences += [(exercise.id, answer.name, inside, outside)] * (inside != outside)
    assert differences == []
